"""Faults that a program written for v4 meets."""

from importlib import import_module

import transformers

from ..checkpoints import folder, write
from ..support import load
from . import crashes_with


@crashes_with(AttributeError, "has no attribute encode_plus")
def methods_removed(scratch):
    return load("bert").encode_plus("late").input_ids == [101, 2397, 102]


def prefix_space_argument_ignored(scratch):
    return load("roberta", use_fast=False).tokenize("ferry", add_prefix_space=True) == ["Ġferry"]


def save_vocabulary_writes_another_file(scratch):
    load("gpt2").save_vocabulary(str(scratch))
    return sorted(path.name for path in scratch.iterdir()) == ["merges.txt", "vocab.json"]


def constructor_ignores_files(scratch):
    return transformers.BertTokenizerFast(vocab_file=str(folder("bert") / "vocab.txt")).encode("late") == [
        101,
        2397,
        102,
    ]


@crashes_with(ModuleNotFoundError, "tokenization_electra")
def modules_removed(scratch):
    return bool(import_module("transformers.models.electra.tokenization_electra").ElectraTokenizer)


@crashes_with(TypeError, "unexpected keyword argument 'padding_side'")
def old_pad_crashes(scratch):
    return _custom("OldPadTokenizer", scratch)(["late", "late late"], padding=True).input_ids == [[1, 0, 2], [0, 2, 2]]


def custom_decode_differs(scratch):
    tokenizer = _custom("WordsTokenizer", scratch)
    tokenizer.add_tokens(["dock"])
    return tokenizer.decode([2, 3]) == "late dock"


def _custom(name, scratch):
    write(scratch / "words.json", ["<unk>", "<pad>", "late"])
    return getattr(import_module("tests.v4.custom_tokenizers"), name)(str(scratch / "words.json"))

"""Prints, as JSON, what seeded random calls give. test_same_as_v4.py compares stock v4 with the shim on v5."""

import json
import random
import sys
import warnings
from pathlib import Path

import transformers

from ..checkpoints import folder, write
from ..support import load

TEXTS = ["", "ferry", " The late ferry, again", "a\nb  c", "café 力加 12 </s> x", "word " * 14]
OPTIONS = {
    "add_special_tokens": [True, False],
    "padding": [False, True, "max_length"],
    "truncation": [None, False, True, "only_first", "only_second"],
    "max_length": [None, 6, 8, 16],
    "pad_to_multiple_of": [None, 2],
    "padding_side": [None, "left"],
    "return_token_type_ids": [None, True],
    "return_attention_mask": [None, False],
    "return_overflowing_tokens": [False, True],
    "return_special_tokens_mask": [False, True],
    "return_length": [False, True],
}
WORDPIECE = ["Bert", "ConvBert", "DistilBert", "DPRContextEncoder", "Electra", "Funnel", "LayoutLMv2", "Splinter"]
BYTE_LEVEL = ["Bart", "Blenderbot", "CodeGen", "Deberta", "GPT2", "LayoutLMv3", "Qwen2", "Roberta", "Whisper"]
UNIGRAM = ["BigBird", "MBart", "MBart50", "Pegasus", "XGLM", "XLMRoberta", "XLNet"]


def attempt(function, *args, **kwargs):
    try:
        result = function(*args, **kwargs)
    except Exception as error:
        return type(error).__name__
    return dict(result) if hasattr(result, "keys") else result


def calls(fast, python, rounds):
    """`fast` and `python` are v4's two classes for a checkpoint, or one tokenizer twice."""
    chance = random.Random(0)
    for _ in range(rounds):
        options = {name: chance.choice(values) for name, values in OPTIONS.items() if chance.random() < 0.5}
        if options.get("return_overflowing_tokens"):  # without which v4 subtracts None
            options["max_length"] = 12
        fast.truncation_side = python.truncation_side = chance.choice(["left", "right"])
        texts = [chance.choice(TEXTS), chance.choice([None, *TEXTS])]
        ids = [None if text is None else python.encode(text, add_special_tokens=False) for text in texts]
        cut = (chance.randrange(6), chance.choice(["longest_first", "only_first", "only_second"]), chance.randrange(2))
        said = f"{texts} {options} {fast.truncation_side}"
        yield f"encode_plus {said}", attempt(fast.encode_plus, *texts, **options)
        yield f"batch_encode_plus {said}", attempt(fast.batch_encode_plus, [(texts[0], "x"), ("a", "y")], **options)
        yield f"prepare_for_model {said}", attempt(python.prepare_for_model, *ids, stride=1, **options)
        yield f"truncate_sequences {said} {cut}", attempt(python.truncate_sequences, *ids, *cut)


def stock_classes():
    for name in ("bert", "roberta", "gpt2", "t5", "xlm-roberta"):
        fast, python = (load(name, use_fast=is_fast, pad_token="</s>") for is_fast in (True, False))
        python.encode = fast.encode  # so that both releases start from the same ids
        yield from ((f"{name} {call}", result) for call, result in calls(fast, python, 300))


def prefix_spaces():
    for name in ("roberta", "gpt2"):
        for at_load in (False, True):
            tokenizer = load(name, use_fast=False, add_prefix_space=at_load)
            for text in TEXTS:
                for asked in (False, True):
                    yield f"{name} {at_load} {asked} {text}", tokenizer.encode(text, add_prefix_space=asked)


def custom_classes(scratch):
    from . import custom_tokenizers

    write(scratch / "words.json", ["<unk>", "<pad>", "</s>", "ferry", "word", "a", "b"])
    tokenizer = custom_tokenizers.WordsTokenizer(str(scratch / "words.json"))
    for call, result in calls(tokenizer, tokenizer, 300):
        # The one error that a program which works on stock v5 must not start to get.
        if not ("'add_special_tokens': False" in call and "'return_token_type_ids': True" in call):
            yield call, result


def constructors():
    families = [
        (WORDPIECE, {"vocab_file": folder("bert") / "vocab.txt"}),
        (BYTE_LEVEL, {"vocab_file": folder("roberta") / "vocab.json", "merges_file": folder("roberta") / "merges.txt"}),
        (UNIGRAM, {"vocab_file": folder("t5") / "spiece.model"}),
    ]
    for names, files in families:
        for name in names:
            tokenizer = getattr(transformers, f"{name}TokenizerFast")(**{key: str(path) for key, path in files.items()})
            for text in [*TEXTS[:4], f"so {tokenizer.mask_token} ﬁne"]:
                encoding = tokenizer.backend_tokenizer.encode(text, "Two")
                yield f"{name} {text}", [encoding.ids, encoding.type_ids, tokenizer.decode(encoding.ids, False, False)]


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    transformers.logging.set_verbosity(transformers.logging.CRITICAL)
    groups = [stock_classes(), prefix_spaces(), custom_classes(Path(sys.argv[1])), constructors()]
    print(json.dumps({group.__name__: dict(group) for group in groups}))

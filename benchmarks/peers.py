"""The other tokenizers, each through the fastest call that it has for each shape of input."""

import importlib.machinery
import importlib.util
import sys
from contextlib import suppress
from pathlib import Path

import numpy
import tiktoken
from transformers import AutoTokenizer

from tokenizer_compat.vocabulary import token_bytes


def import_tokenizers_1(site):
    """transformers needs tokenizers 0.x, so 1.0 is loaded from a folder of its own, under another name."""
    suffixes = tuple(importlib.machinery.EXTENSION_SUFFIXES)
    path = next(path for path in Path(site, "tokenizers").iterdir() if path.name.endswith(suffixes))
    before = dict(sys.modules)
    spec = importlib.util.spec_from_file_location("peer.tokenizers", path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    sys.modules.update(before)
    return module


def decoders(folder, backend, tokenizers_1):
    """For each peer that takes this file: what decodes a list, a list of lists, a 2-D array, and a stream."""
    found = {}
    path = str(folder / "tokenizer.json")
    compiled = tokenizers_1.Tokenizer.from_file(path).compile()
    found["tokenizers 1.0"] = {
        "row": compiled,
        "lists": lambda rows: [compiled.decode(row) for row in rows],
        "array": lambda rows: [compiled.decode(row) for row in rows.tolist()],
        "stream": compiled.decode_stream,
    }
    try:
        tue = importlib.import_module("tuetoken").Tokenizer(path)
    except Exception:  # it takes BPE files only, and has no wheel after Python 3.13
        pass
    else:
        found["tuetoken"] = {
            "row": tue,
            "lists": lambda rows: [tue.decode(row) for row in rows],
            "lists, batched": tue.decode_batch,
            "array": lambda rows: [tue.decode_array(row) for row in rows.astype(numpy.uint32)],
        }
    if (scheme := token_bytes.scheme_of(backend)).kind == "ByteLevel":
        ranks = {scheme.read(backend, token): i for token, i in backend.get_vocab(False).items()}
        encoding = tiktoken.Encoding("peer", pat_str=".", mergeable_ranks=ranks, special_tokens={})
        found["tiktoken"] = {
            "row": encoding,
            "lists": lambda rows: [encoding.decode(row) for row in rows],
            "array": lambda rows: [encoding.decode(row) for row in rows.tolist()],
        }
    return found


def drop_ins(folder, stock):
    """Each replacement for a transformers tokenizer that is installed and takes this checkpoint."""

    def with_fastokens():
        fastokens = importlib.import_module("fastokens")
        fastokens.patch_transformers()
        try:
            return AutoTokenizer.from_pretrained(folder)
        finally:
            fastokens.unpatch_transformers()

    makers = {
        "fastokens' patch": with_fastokens,
        "gigatoken": lambda: importlib.import_module("gigatoken").Tokenizer(stock).as_hf(),
        "tuetoken": lambda: importlib.import_module("tuetoken").AutoTokenizer.from_file(
            f"{folder}/tokenizer.json", f"{folder}/tokenizer_config.json"
        ),
    }
    found = {}
    for name, make in makers.items():
        with suppress(Exception):
            found[name] = make()
    return found

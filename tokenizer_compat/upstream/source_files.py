"""Remembers the files that a tokenizer's source had beside tokenizer.json, so that saving can keep them."""

import os
from collections.abc import Mapping
from typing import TypedDict

from tokenizers import Tokenizer

from .protocols import FastTokenizer

_ATTRIBUTE = "_source_files"

SENTENCEPIECE = ("tokenizer.model", "spiece.model", "sentencepiece.bpe.model", "sentencepiece.model", "spm.model")
VOCABULARY = ("vocab.json", "merges.txt", "vocab.txt")  # what a model can write for itself
TOKEN_LISTS = ("added_tokens.json", "special_tokens_map.json")
_WRITTEN_BY_STOCK = ("tokenizer_file", "tokenizer_config_file", "chat_template")


class Source(TypedDict):
    """Plain data under a neutral name, so that a pickle holds nothing of this package."""

    paths: dict[str, str]  # by file name
    fingerprint: list[str | None]  # of the model, when it was loaded


def remember(tokenizer: FastTokenizer, found_by_stock: Mapping[str, str | None], folder: str) -> None:
    """Note the files that the class reads, and the usual ones in its folder, which another class would."""
    paths = [path for key, path in found_by_stock.items() if path and not key.startswith(_WRITTEN_BY_STOCK)]
    paths += filter(os.path.isfile, (os.path.join(folder, name) for name in (*SENTENCEPIECE, *VOCABULARY)))
    by_name = {os.path.basename(path): os.path.abspath(path) for path in paths if not path.endswith(".gguf")}
    vars(tokenizer)[_ATTRIBUTE] = Source(paths=by_name, fingerprint=fingerprint(tokenizer._tokenizer))


def of(tokenizer: FastTokenizer) -> Source | None:
    source: Source | None = vars(tokenizer).get(_ATTRIBUTE)
    return source


def hand_down(old: FastTokenizer, new: FastTokenizer) -> None:
    if source := of(old):
        vars(new)[_ATTRIBUTE] = source


def fingerprint(backend: Tokenizer) -> list[str | None]:
    """Return the model's size and a few of its entries, which tell it from a retrained or extended one."""
    size, model = backend.get_vocab_size(with_added_tokens=False), backend.model
    return [str(size), *map(model.id_to_token, range(size - 1, -1, -max(1, size // 16)))]

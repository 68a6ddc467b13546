"""Builds the backend that a tokenizer.json describes."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from tokenizers import AddedToken, Tokenizer, models

from . import files

T = TypeVar("T")


def read(path: str | Path) -> Tokenizer:
    try:
        return _named(path, lambda: Tokenizer.from_file(str(path)))
    except files.BrokenFile:
        # Python's parser either names the cause better than Rust's, or reads past it (a byte order mark).
        spec = files.read_json(path)
    return _named(path, lambda: Tokenizer.from_str(json.dumps(spec)))


def read_with_vocabulary(path: str | Path) -> tuple[Tokenizer, dict[str, Any]]:
    """Also the "vocab" and "merges" as Python objects, for the price of one parse."""
    spec = files.read_json(path)
    if not isinstance(spec.get("model"), dict) or "merges" not in spec["model"]:
        return read(path), {}

    def build() -> tuple[Tokenizer, dict[str, Any]]:
        empty = spec | {"added_tokens": [], "model": {"type": "BPE", "vocab": {}, "merges": []}}
        backend = Tokenizer.from_str(json.dumps(empty))
        backend.model, merges = bpe(spec["model"])
        tokens = ({key: value for key, value in token.items() if key != "id"} for token in spec["added_tokens"])
        backend.add_tokens([AddedToken(**token) for token in tokens])
        return backend, {"vocab": spec["model"]["vocab"], "merges": merges}

    return _named(path, build)


def bpe(model: dict[str, Any]) -> tuple[Any, list[tuple[str, ...]]]:
    """A BPE from its JSON, and its merges as pairs."""
    merges = [tuple(merge.split(" ") if isinstance(merge, str) else merge) for merge in model["merges"]]
    flags = {key: value for key, value in model.items() if key not in ("type", "vocab", "merges") and value is not None}
    return models.BPE(model["vocab"], merges, **flags), merges


def _named(path: str | Path, build: Callable[[], T]) -> T:
    try:
        return build()
    except BaseException as error:
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        raise files.BrokenFile(f"{path} is not a valid tokenizer file: {error}") from error

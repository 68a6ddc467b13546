"""Builds the backend that a tokenizer.json describes.

Rust's reader is the judge of what a file means. It copies each merge several times, though, so a BPE whose merges are
pairs is built sooner, and in less memory, from Python objects.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from tokenizers import AddedToken, Tokenizer, models

from . import components, files
from .schema import BPEModel

T = TypeVar("T")

# How `tokenizers` lays out pairs. No JSON string holds a raw line break, so neither can lie inside a token.
_BETWEEN_PAIRS = b"\n      ],\n      ["
_AFTER_PAIRS = b'"\n      ]\n    ]\n  }\n}'
TOKEN_FIELDS = ("content", "single_word", "lstrip", "rstrip", "normalized", "special")


def read(path: str | Path) -> Tokenizer:
    """Return the backend. A file that cannot be used raises `BrokenFile`."""
    return read_with_vocabulary(path)[0] if _ends_with_pairs(Path(path)) else _read_in_rust(path)


def read_with_vocabulary(path: str | Path) -> tuple[Tokenizer, dict[str, object]]:
    """Return the backend, and also a BPE's "vocab" and "merges" as Python objects, for the price of one parse."""
    with suppress(files.BrokenFile):
        return _named(path, lambda: _build_in_python(Path(path).read_bytes()))
    backend = _read_in_rust(path)
    return _build_in_python(backend.to_str().encode()) if isinstance(backend.model, models.BPE) else (backend, {})


def bpe(model: BPEModel) -> tuple[models.BPE, list[tuple[str, str]]]:
    """Return a BPE from its JSON, and its merges as pairs."""
    merges: list[Any] = model["merges"]
    halves = iter(" ".join(merges).split(" ")) if merges and isinstance(merges[0], str) else chain.from_iterable(merges)
    pairs = list(zip(halves, halves, strict=True))
    flags = {flag: value for flag in components.MODEL_FLAGS["BPE"] if (value := model.get(flag)) is not None}
    return models.BPE(model["vocab"], pairs, **flags), pairs


def _ends_with_pairs(path: Path) -> bool:
    with path.open("rb") as file:
        file.seek(max(0, path.stat().st_size - 2 * len(_AFTER_PAIRS)))
        return file.read().rstrip().endswith(_AFTER_PAIRS)


def _build_in_python(content: bytes) -> tuple[Tokenizer, dict[str, object]]:
    # Joined into one list, since a list for each pair would keep the garbage collector busier than the parser.
    size, content = len(content), content.replace(_BETWEEN_PAIRS, b",")
    joins = (size - len(content)) // (len(_BETWEEN_PAIRS) - 1)
    spec = json.loads(content)
    del content
    model = spec["model"]
    empty = spec | {"added_tokens": [], "model": model | {"vocab": {}, "merges": []}}
    backend = Tokenizer.from_str(json.dumps(empty))
    is_bpe = isinstance(backend.model, models.BPE)
    backend.model, merges = bpe(model)
    if not is_bpe or len(merges) != len(model["merges"]) + joins:
        raise ValueError("its model is not a BPE of pairs")
    backend.add_tokens([AddedToken(**{key: token[key] for key in TOKEN_FIELDS}) for token in spec["added_tokens"]])
    return backend, {"vocab": model["vocab"], "merges": merges}


def _read_in_rust(path: str | Path) -> Tokenizer:
    try:
        return _named(path, lambda: Tokenizer.from_file(str(path)))
    except files.BrokenFile:
        # Python's parser either names the cause better than Rust's, or reads past it (a byte order mark).
        spec = files.read_json(path)
    return _named(path, lambda: Tokenizer.from_str(json.dumps(spec)))


def _named(path: str | Path, build: Callable[[], T]) -> T:
    try:
        return build()
    except BaseException as error:
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        raise files.BrokenFile(f"{path} is not a valid tokenizer file: {error}") from error

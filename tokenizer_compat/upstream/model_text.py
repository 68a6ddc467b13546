"""Gives the JSON of a backend's model without holding the GIL for long, where its file still has it."""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tokenizers import Tokenizer, models

from ..pipeline import components
from ..pipeline.schema import Model
from . import backend_watch

_KEY = b'\n  "model": {\n'  # as `tokenizers` lays it out, last in the file. No JSON string holds a raw line break.


class File(NamedTuple):
    path: str
    version: tuple[int, int]
    flags: Model  # of the model that was read from it


Source = File | None


def remember(backend: Tokenizer, path: str) -> None:
    """Note the file that the backend's model has just been read from."""
    backend_watch.memo(backend, "file", ["model"])["source"] = File(
        path, _version(path), components.read_model(backend.model)
    )


def source(backend: Tokenizer) -> Source:
    """Return that file, unless the model has been replaced or trained since."""
    return backend_watch.memo(backend, "file", ["model"]).get("source")


def read(file: Source, model: models.Model, flags: Model) -> str:
    with suppress(OSError):
        if file and file.flags == flags:
            content = Path(file.path).read_bytes()
            start = content.find(_KEY)
            end = content.find(b"\n  }", start)
            if (
                start >= 0
                and end >= 0
                and b'"type": "BPE"' in content[start : start + 40]
                and file.version == _version(file.path)
            ):
                return content[start + len(_KEY) - 2 : end + 4].decode()
    return str(model.__getstate__().decode())


def _version(path: str) -> tuple[int, int]:
    status = os.stat(path)
    return status.st_size, status.st_mtime_ns

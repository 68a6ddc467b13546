"""Reads a checkpoint's files, with errors that name the file and the cause."""

import json
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer


class BrokenFile(ValueError):
    """A checkpoint's file cannot be used."""


def read_json(path: str | Path) -> dict[str, Any]:
    content = Path(path).read_bytes()
    try:
        value = json.loads(content)
    except ValueError as error:
        if not content.strip():
            cause = "it is empty"
        elif content.startswith(b"version https://git-lfs"):
            cause = "it is a Git LFS pointer; run `git lfs pull`"
        else:
            cause = f"it is truncated or malformed: {error}"
        raise BrokenFile(f"{path} is not valid JSON: {cause}") from error
    if not isinstance(value, dict):
        raise BrokenFile(f"{path} must hold a JSON object, not {type(value).__name__}")
    return value


def read_backend(path: str | Path) -> Tokenizer:
    try:
        return Tokenizer.from_file(str(path))
    except BaseException as error:
        _raise_unless_from_rust(error)
    # Python's parser either names the cause better, or reads past it (a byte order mark).
    spec = read_json(path)
    try:
        return Tokenizer.from_str(json.dumps(spec))
    except BaseException as error:
        _raise_unless_from_rust(error)
        raise BrokenFile(f"{path} is not a valid tokenizer file: {error}") from error


def model_type(folder: str | Path) -> str | None:
    """From the model's config.json, where there is one that says."""
    try:
        found = read_json(Path(folder, "config.json")).get("model_type")
    except (OSError, ValueError):
        return None
    return found if isinstance(found, str) else None


def write_json(path: str | Path, value: dict[str, Any]) -> None:
    Path(path).write_text(json.dumps(value, indent=2, sort_keys=True, ensure_ascii=False) + "\n", encoding="utf-8")


def _raise_unless_from_rust(error: BaseException) -> None:
    if type(error) is not Exception and type(error).__name__ != "PanicException":
        raise error

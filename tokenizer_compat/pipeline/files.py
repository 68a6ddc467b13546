"""Reads a checkpoint's files, with errors that name the file and the cause."""

import json
from pathlib import Path
from typing import Any


class BrokenFile(ValueError):
    """A checkpoint's file cannot be used."""


def read_json(path: str | Path) -> dict[str, Any]:
    """Return the JSON object in a file."""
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


def model_type(folder: str | Path) -> str | None:
    """Return the type in the model's config.json, where there is one that says."""
    try:
        found = read_json(Path(folder, "config.json")).get("model_type")
    except (OSError, ValueError):
        return None
    return found if isinstance(found, str) else None


def write_json(path: str | Path, value: dict[str, Any]) -> None:
    Path(path).write_text(json.dumps(value, indent=2, sort_keys=True, ensure_ascii=False) + "\n", encoding="utf-8")

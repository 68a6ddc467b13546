"""Writes a folder out of sight, so that a failure leaves nothing half written."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def staged_folder(output: Path) -> Iterator[Path]:
    """Yield an empty scratch folder, whose content appears at `output` if the block ends without an error.

    `output` must be new or empty, or this raises FileExistsError. A new folder appears in one rename. An existing one
    is filled and never replaced, since it has a mode and an owner, and may be a mount or a shell's working directory.
    """
    output = output.resolve()
    _require_empty(output)
    nearest = next(folder for folder in (output, *output.parents) if folder.exists())  # so on the same file system
    # Digits only, since some releases of transformers take a "t5" or an "opt" in a path for the model's type.
    scratch = nearest / f".tokenizer-compat-{secrets.randbelow(10**12)}"
    scratch.mkdir()
    try:
        yield scratch
        _require_empty(output, but_for=scratch)
        if output.exists():
            _move_entries(scratch, output)
        else:
            output.parent.mkdir(parents=True, exist_ok=True)
            scratch.rename(output)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _require_empty(output: Path, but_for: Path | None = None) -> None:
    if not os.path.lexists(output):
        return
    if not output.is_dir():
        raise FileExistsError(f"{output} exists and is not an empty folder; choose another --output")
    if entry := next((entry for entry in output.iterdir() if entry != but_for), None):
        raise FileExistsError(f"{output} is not an empty folder (it holds {entry.name}); choose another --output")


def _move_entries(scratch: Path, output: Path) -> None:
    """Move all entries or none. tokenizer.json comes last, since a load would take it without its config."""
    entries = sorted(scratch.iterdir(), key=lambda entry: entry.name == "tokenizer.json")
    try:
        for entry in entries:
            entry.rename(output / entry.name)
    except BaseException:
        for entry in entries:
            if not os.path.lexists(entry):
                (output / entry.name).rename(entry)
        raise

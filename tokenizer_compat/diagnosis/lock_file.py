"""Reads and writes tokenizers.lock. docs/rollout.md describes the format."""

import json
import os
import shutil
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TextIO, TypedDict

from ..pipeline import files
from ..pipeline.differences import Output
from ..pipeline.probes import Call, Probe
from . import observation
from .checkpoint import Checkpoint
from .recording import Recording, Rules
from .text_digests import Text

NAME = "tokenizers.lock"
FORMAT = 1
_PATIENCE = 10  # seconds to wait for another writer


class UnusableLock(ValueError):
    """The lock file cannot be read or written."""


class Environment(TypedDict):
    transformers: str
    tokenizers: str
    shim: bool  # whether the fixes acted on this model
    disabled: list[str]


class LockedText(TypedDict):
    file: str | None
    digest: str
    lines: int


@dataclass(frozen=True)
class Entry:
    """One model. Its name, and that of its text, are as `portable` gives them."""

    model: Checkpoint
    environment: Environment
    commit: str | None
    digests: dict[str, str]
    text: LockedText | None
    recording: Recording


class _ModelRow(TypedDict):
    model: str
    subfolder: str | None
    revision: str | None
    commit: str | None
    locked_with: Environment
    files: dict[str, str]
    text: LockedText | None
    gives: str  # the id of its outputs, which models that give the same share


class _ProbeRow(TypedDict, total=False):
    text: str
    pair: list[str]
    call: str
    ids: str
    type_ids: str  # unless all are 0
    decoded: str  # unless it is the text
    offsets: str


class _OutputsRow(TypedDict):
    id: str
    settings: dict[str, str]
    rules: list[str] | None
    probes: list[_ProbeRow]
    text_parts: list[str]


def portable(path: str | Path, lock: Path) -> str:
    """Return a path as the lock keeps it: from the lock's folder, unless it is absolute and lies outside that."""
    whole, folder = Path(os.path.abspath(path)), Path(os.path.abspath(lock.parent))
    if os.path.isabs(path) and not whole.is_relative_to(folder):
        return str(whole)
    relative = Path(os.path.relpath(whole, folder)).as_posix()
    return relative if relative.split("/")[0] in (".", "..") else f"./{relative}"  # so that it is no Hub name


def key(model: Checkpoint, lock: Path) -> Checkpoint:
    """Return the model as the lock names it."""
    return replace(model, name=portable(model.name, lock) if model.is_local else model.name, offline=False)


def usable(name: str, lock: Path) -> str:
    """Return a name from the lock as it is meant from the working directory."""
    if not name.startswith("."):
        return name
    path = os.path.normpath(lock.parent / name)
    return path if os.path.exists(path) else portable(path, Path(NAME))


def locked_text(text: Text, given: Path, lock: Path) -> LockedText:
    """Return what is kept of a text. A pipe has no name by which to find it again."""
    is_file = given.is_file() and not str(given).startswith("/dev/")
    return LockedText(file=portable(given, lock) if is_file else None, digest=text.digest, lines=text.lines)


def read(lock: Path) -> dict[Checkpoint, Entry]:
    """Return the entries, by their models."""
    try:
        content = files.read_json(lock)
    except FileNotFoundError:
        raise UnusableLock(f"there is no {lock}; make one with `tokenizer-compat lock MODEL`") from None
    except (OSError, files.BrokenFile) as error:
        is_conflict = isinstance(error, ValueError) and b"\n<<<<<<< " in lock.read_bytes()
        raise UnusableLock(f"{lock} has a merge conflict" if is_conflict else str(error)) from error
    if isinstance(version := content.get("format"), int) and version > FORMAT:
        raise UnusableLock(f"{lock} is in format {version}, which needs a newer tokenizer-compat")
    try:
        if version != FORMAT:
            raise KeyError("format")
        recordings = {row["id"]: _recording(row) for row in content["outputs"]}
        entries = [_entry(row, recordings) for row in content["models"]]
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise UnusableLock(f"{lock} is damaged, or is no lock of tokenizers: {cause}") from error
    return {entry.model: entry for entry in entries}


def read_if_there(lock: Path) -> dict[Checkpoint, Entry]:
    """Return the entries of a lock that is about to be written. It may be new or empty, but its folder must exist."""
    if not (lock.parent.is_dir() and os.access(lock.parent, os.W_OK)):
        raise UnusableLock(f"cannot write {lock}: {lock.parent} is no folder that you may write to")
    return read(lock) if lock.exists() and lock.stat().st_size else {}


def update(lock: Path, new: list[Entry]) -> None:
    """Put these entries into the lock, and keep its others. The file changes in one step, or not at all."""
    with _replacing(lock) as file:
        entries = read_if_there(lock) | {entry.model: entry for entry in new}
        ordered = sorted(entries.values(), key=lambda entry: str(entry.model))
        by_recording = {id(entry.recording): entry.recording for entry in ordered}
        rows = {each: _outputs_row(recording) for each, recording in by_recording.items()}
        models = [_model_row(entry, rows[id(entry.recording)]["id"]) for entry in ordered]
        outputs = list({row["id"]: row for row in rows.values()}.values())  # in the order of their first models
        file.write(_laid_out({"format": FORMAT, "models": models, "outputs": outputs}) + "\n")


@contextmanager
def _replacing(lock: Path) -> Iterator[TextIO]:
    """Yield the file that will take the lock's place. While it exists, other writers wait."""
    target = lock.resolve()
    draft = target.with_name(f"{target.name}.new")
    deadline = time.monotonic() + _PATIENCE
    while True:
        try:
            file = draft.open("x", encoding="utf-8", newline="\n")
            break
        except FileExistsError:
            if time.monotonic() > deadline:
                raise UnusableLock(f"{draft} is in the way; remove it if no other `lock` is running") from None
            time.sleep(0.05)
    try:
        with file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except BaseException:
        draft.unlink(missing_ok=True)
        raise


def _entry(row: _ModelRow, recordings: dict[str, Recording]) -> Entry:
    model = Checkpoint(row["model"], row.get("subfolder"), row.get("revision"))
    if not all(isinstance(part, str) for part in (model.name, *model.where.values())):
        raise TypeError(f"{row['model']!r} is not a model")
    was, text = row["locked_with"], row.get("text")
    environment = Environment(
        transformers=was["transformers"], tokenizers=was["tokenizers"], shim=was["shim"], disabled=list(was["disabled"])
    )
    text = LockedText(file=text.get("file"), digest=text["digest"], lines=text["lines"]) if text else None
    return Entry(model, environment, row.get("commit"), dict(row["files"]), text, recordings[row["gives"]])


def _model_row(entry: Entry, gives: str) -> _ModelRow:
    return _ModelRow(
        model=entry.model.name,
        subfolder=entry.model.subfolder,
        revision=entry.model.revision,
        commit=entry.commit,
        locked_with=entry.environment,
        files=entry.digests,
        text=entry.text,
        gives=gives,
    )


def _recording(row: _OutputsRow) -> Recording:
    if not row["probes"]:
        raise KeyError("probes")
    rules = row.get("rules")
    parts = [tuple(part.split()) for part in row.get("text_parts", ())]
    return Recording(dict(row["settings"]), dict(map(_probe, row["probes"])), Rules(*rules) if rules else None, parts)


def _outputs_row(recording: Recording) -> _OutputsRow:
    row = _OutputsRow(
        id="",
        settings=recording.settings,
        rules=list(recording.rules) if recording.rules else None,
        probes=[_probe_row(*each) for each in recording.outputs.items()],
        text_parts=[" ".join(part) for part in recording.text_parts],
    )
    return row | {"id": observation.digest(row)}


def _probe(row: _ProbeRow) -> tuple[Probe, Output]:
    ids = list(map(int, row["ids"].split()))
    offsets = [(int(start), int(end)) for start, end in (span.split("-") for span in row.get("offsets", "").split())]
    decoded = row["decoded"] if "decoded" in row else row["text"]
    if "call" in row:
        return Call[row["call"].upper()], Output(ids, [], decoded, offsets)
    type_ids = list(map(int, row.get("type_ids", "").split())) or [0] * len(ids)
    probe = (row["pair"][0], row["pair"][-1]) if "pair" in row else row["text"]
    return probe, Output(ids, type_ids, decoded, offsets)


def _probe_row(probe: Probe, output: Output) -> _ProbeRow:
    if isinstance(probe, Call):
        row = _ProbeRow(call=probe.name.lower())
    else:
        row = _ProbeRow(text=probe) if isinstance(probe, str) else _ProbeRow(pair=list(probe))
    row["ids"] = " ".join(map(str, output.ids))
    if any(output.type_ids):
        row["type_ids"] = " ".join(map(str, output.type_ids))
    if output.text != probe:
        row["decoded"] = output.text
    if output.offsets:
        row["offsets"] = " ".join(f"{start}-{end}" for start, end in output.offsets)
    return row


def _laid_out(value: object, depth: int = 0) -> str:
    """Return JSON with a line for each file, setting and probe, and without the keys that say nothing."""
    if depth < 4 and isinstance(value, Mapping) and value:
        kept = {name: each for name, each in value.items() if depth > 2 or each not in (None, [])}
        brackets, lines = "{}", [f"{_one_line(name)}: {_laid_out(each, depth + 1)}" for name, each in kept.items()]
    elif depth < 4 and isinstance(value, list) and value:
        brackets, lines = "[]", [_laid_out(each, depth + 1) for each in value]
    else:
        return _one_line(value)
    indent = "\n" + "  " * depth
    return brackets[0] + ",".join(f"{indent}  {line}" for line in lines) + indent + brackets[1]


def _one_line(value: object) -> str:
    """Return JSON in which letters stay letters, and whatever an editor would hide is escaped."""
    return "".join(
        each if each.isprintable() else json.dumps(each)[1:-1] for each in json.dumps(value, ensure_ascii=False)
    )

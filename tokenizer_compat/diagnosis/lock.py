"""`lock`: records what each model's tokenizer gives in this environment."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from ..patching import matrix
from ..pipeline.differences import FAILED
from ..pipeline.probes import Call
from . import lock_file, recording, sources, text_file
from .checkpoint import Checkpoint
from .lock_file import Entry, Environment
from .setting import Setting
from .text_digests import Text
from .workers import Failure, Workers


@dataclass
class Locked:
    model: str
    subfolder: str | None
    revision: str | None
    status: Literal["added", "unchanged", "changed", "error"] = "error"  # by what the lock held before
    notes: list[str] = field(default_factory=list)
    error: str | None = None


def lock(models: list[Checkpoint], file: Path, given_text: Path | None, workers: Workers) -> Iterator[Locked]:
    """Yield what has become of each model, and then write the lock. A model that fails keeps any entry that it had."""
    before = lock_file.read_if_there(file)
    setting = Setting.of_this_environment()
    with text_file.checked(given_text) if given_text else nullcontext() as path:
        text = Text.read(path) if path else None
        kept_text = lock_file.locked_text(text, given_text, file) if text and given_text else None

        def lock_one(model: Checkpoint) -> tuple[Locked, Entry | None]:
            result = Locked(model.name, model.subfolder, model.revision)
            try:
                source = workers.run(sources.locate, model)
                recorded = workers.once(
                    (source.identity, setting.effect_on(source)), recording.record, source, setting, text
                )
            except Failure as failure:
                result.error = str(failure)
                return result, None
            environment = _environment(setting, setting.skips(source))
            entry = Entry(lock_file.key(model, file), environment, source.commit, source.digests, kept_text, recorded)
            result.notes += [*source.notes, *setting.notes_on(source)]
            if recorded.outputs.get(Call.CHAT) == FAILED:
                result.notes.append("its chat template refuses the probe chat, so only the template's text is locked")
            _compare_with_before(result, entry, before.get(entry.model))
            return result, entry

        entries = []
        for result, entry in workers.map(lock_one, models):
            entries += [entry] if entry else []
            yield result
    if entries:
        lock_file.update(file, entries)


def _environment(setting: Setting, is_skipped: bool) -> Environment:
    has_shim = setting.shim and not is_skipped
    return Environment(
        transformers=str(matrix.installed_version("transformers")),
        tokenizers=str(matrix.installed_version("tokenizers")),
        shim=has_shim,
        disabled=sorted(setting.disable) if has_shim else [],
    )


def _compare_with_before(result: Locked, entry: Entry, old: Entry | None) -> None:
    if old is None:
        result.status = "added"
        return
    now, then = entry.recording, old.recording
    has_same_text = (entry.text and entry.text["digest"]) == (old.text and old.text["digest"])
    is_same = (now.settings, now.outputs) == (then.settings, then.outputs)
    result.status = "unchanged" if is_same and (now.text_parts == then.text_parts or not has_same_text) else "changed"
    if old.text and not has_same_text:
        result.notes.append(f"the lock no longer covers the text that it did, {old.text['file'] or 'from a pipe'}")

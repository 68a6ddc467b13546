"""`verify`: whether this environment gives what a lock holds, and if not, which setting would."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Literal

from . import drift, lock_file, sources, text_file
from .checkpoint import Checkpoint
from .drift import Drift, Trial
from .lock_file import Entry, UnusableLock
from .setting import Setting, in_words
from .sources import Source
from .text_digests import Text
from .workers import Failure, Workers

_LOCK_AGAIN = "If that is meant, lock it again."
_ACCEPT = "If you accept what remains, lock it again under that setting."
_ONE_BOS = (
    "Only a text that starts with BOS differs: it gets one, and got two. Unless the model was tuned on rendered chats "
    "that were encoded with special tokens added, that is right; then lock it again with the shim."
)


@dataclass
class Verdict:
    model: str
    subfolder: str | None
    revision: str | None
    locked_with: str
    status: Literal["same", "differs", "error"] = "error"
    drift: Drift | None = None
    changed_files: list[str] = field(default_factory=list)
    setting: Setting | None = None  # the one that restores the lock, or comes closest
    remaining: Drift | None = None  # what differs even with that
    advice: str | None = None
    notes: list[str] = field(default_factory=list)
    error: str | None = None


def entries(file: Path, only: list[Checkpoint]) -> list[Entry]:
    """Return the lock's entries: all, or those of these models and of the folders below them."""
    found = list(lock_file.read(file).values())
    if not found:
        raise UnusableLock(f"{file} holds no model")
    for model in only:
        if not any(_is_under(entry.model, model, file) for entry in found):
            raise UnusableLock(f"{file} does not hold {model}")
    return [entry for entry in found if not only or any(_is_under(entry.model, model, file) for model in only)]


def verify(locked: list[Entry], file: Path, given_texts: list[Path], workers: Workers) -> Iterator[Verdict]:
    """Yield a verdict for each entry, in order."""
    now = Setting.of_this_environment()
    with ExitStack() as stack:
        texts = _texts(locked, file, given_texts, stack)
        yield from workers.map(partial(_verify, file=file, texts=texts, now=now, workers=workers), locked)


def together(verdicts: list[Verdict]) -> str:
    """Return the assignments that follow all the verdicts' advice at once."""
    now = Setting.of_this_environment()
    return now.merged([verdict.setting for verdict in verdicts if verdict.setting]).changes_from(now)


def _verify(entry: Entry, file: Path, texts: dict[str, Text], now: Setting, workers: Workers) -> Verdict:
    model = replace(entry.model, name=lock_file.usable(entry.model.name, file))
    locked_with = in_words(entry.environment["transformers"], entry.environment["shim"])
    verdict = Verdict(model.name, model.subfolder, model.revision, locked_with)
    text = texts.get(entry.text["digest"]) if entry.text else None
    try:
        source = workers.run(sources.locate, model)
        verdict.changed_files = _changed_files(entry, source)
        verdict.notes += [*source.notes, *now.notes_on(source)]
        settings, with_rules = _settings_to_try(now, entry, source), bool(verdict.changed_files)
        effects = tuple(each.effect_on(source) for each in settings)
        key = source.identity, effects, id(entry.recording), text, with_rules
        trial = workers.once(key, drift.try_settings, source, settings, entry.recording, text, with_rules)
    except Failure as failure:
        return replace(verdict, error=str(failure))
    _judge(verdict, trial, entry, now, settings[trial.best])
    if entry.text and not text:
        _lacks_its_text(verdict, entry.text["file"])
    return verdict


def _is_under(locked: Checkpoint, given: Checkpoint, file: Path) -> bool:
    if locked.name.startswith(".") or Path(locked.name).is_absolute():
        return Path(lock_file.usable(locked.name, file)).resolve().is_relative_to(Path(given.name).resolve())
    return locked.name == given.name


def _texts(locked: list[Entry], file: Path, given: list[Path], stack: ExitStack) -> dict[str, Text]:
    """Return the texts at hand, by digest: those that are given, and those that are still where they were."""
    wanted = [entry.text for entry in locked if entry.text]
    found = {}
    for path in given:
        text = Text.read(stack.enter_context(text_file.checked(path)))
        if all(text.digest != each["digest"] for each in wanted):
            raise text_file.UnusableText(path, "no model was locked with this text")
        found[text.digest] = text
    for name in {each["file"] for each in wanted if each["digest"] not in found}:
        if name and (path := Path(lock_file.usable(name, file))).is_file():
            with suppress(text_file.UnusableText):
                text = Text.read(path)
                found.setdefault(text.digest, text)
    return found


def _changed_files(entry: Entry, source: Source) -> list[str]:
    if entry.commit and entry.commit == source.commit:  # a cache may hold more or fewer of the same commit's files
        names = entry.digests.keys() & source.digests.keys()
    else:
        names = entry.digests.keys() | source.digests.keys()
    return sorted(name for name in names if entry.digests.get(name) != source.digests.get(name))


def _settings_to_try(now: Setting, entry: Entry, source: Source) -> list[Setting]:
    """Return the present setting, then those that treat the model otherwise, the smallest change first."""
    fixed = replace(now.not_skipping(source), shim=True)
    settings = [now, fixed, replace(fixed, disable=()), replace(fixed, disable=tuple(entry.environment["disabled"]))]
    if now.shim and not now.skips(source):
        settings.append(now.skipping(source))
    effects = [setting.effect_on(source) for setting in settings]
    return [setting for i, setting in enumerate(settings) if effects[i] not in effects[:i]]


def _judge(verdict: Verdict, trial: Trial, entry: Entry, now: Setting, best: Setting) -> None:
    changed = f"The files changed since it was locked: {', '.join(verdict.changed_files)}."
    if not any(trial.drift.size):
        _judge_the_files(verdict, trial, entry, changed)
        return
    if trial.remaining.error:
        verdict.error = "\n".join([str(trial.drift.error), *([changed] if verdict.changed_files else [])])
        return
    verdict.status, verdict.drift = "differs", trial.drift
    is_restored = not any(trial.remaining.size)
    if verdict.changed_files and not (trial.best and trial.remaining.keeps_the_ids):
        verdict.advice = f"{changed} {_LOCK_AGAIN}"
        return
    verdict.notes += [changed] if verdict.changed_files else []
    if not trial.best:
        if trial.drift.only_lacks_a_second_bos:
            verdict.advice = _ONE_BOS
        elif trial.drift.keeps_the_ids:
            verdict.advice = "Its ids are as locked, and no setting restores the rest. If you accept it, lock it again."
        else:
            verdict.advice = f"No setting restores it. Stay on {verdict.locked_with}, or evaluate it and lock it again."
        return
    verdict.setting, verdict.remaining = best, None if is_restored else trial.remaining
    does = "restores the locked ids" if trial.remaining.keeps_the_ids else "comes closest"
    verdict.advice = f"Set {best.changes_from(now)}. That was tried here, and it {does}"
    then = _ONE_BOS if trial.remaining.only_lacks_a_second_bos else _ACCEPT
    verdict.advice += " and all else." if is_restored else f". {then}"
    if set(best.skip) - set(now.skip):
        verdict.advice += " It keeps what this release gives, so verify again before any upgrade."


def _judge_the_files(verdict: Verdict, trial: Trial, entry: Entry, changed: str) -> None:
    """Decide on a model that gives all that was locked. An edit to its files may still show on other text."""
    now, then = trial.rules, entry.recording.rules
    if verdict.changed_files and now and then and now.merges != then.merges:
        verdict.status = "differs"
        verdict.advice = f"{changed} It has other merges or scores, though no locked line shows that. {_LOCK_AGAIN}"
    elif set(verdict.changed_files) - {"config.json"} and (now is None or now != then):
        verdict.error = (
            f"{changed} It gives the same on the locked lines, but may split others differently. {_LOCK_AGAIN}"
        )
    else:
        verdict.status = "same"
        verdict.notes += [changed] if verdict.changed_files else []


def _lacks_its_text(verdict: Verdict, name: str | None) -> None:
    where = f", and {name} is gone or has changed" if name else ""
    message = f"it was locked with --text{where}. Give that text with --text"
    if verdict.status == "same":
        verdict.status, verdict.error = "error", f"the probes give the same, but {message}"
    else:
        verdict.notes.append(f"only the probes were compared: {message}")

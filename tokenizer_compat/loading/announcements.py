"""Tells the user, once for each checkpoint and job, that a load differs from stock's."""

import logging

from ..patching import matrix
from ..pipeline.changes import Change
from ..pipeline.differences import ASPECTS
from ..pipeline.examples import visible
from .load import Load

logger = logging.getLogger("tokenizer_compat")

_WHAT_DIFFERS = {
    "ids": "ids differ",
    "type_ids": "type ids differ",
    "text": "decoded text differs",
    "offsets": "offsets differ",
}

_said: dict[tuple[str, str, str], object] = {}


def announce_changes(load: Load) -> None:
    """Warn if the fixes have changed what the tokenizer gives."""
    if load.changes:
        warn_once(
            load,
            f"loaded as its files specify, which {_stock()} does not {_summary(load.changes)}. "
            f"Only if the model was trained on that release's ids, set TOKENIZER_COMPAT_SKIP={load.name}",
            subject="changes",
        )


def announce_audit(load: Load, refusal: Exception | None) -> None:
    """Warn if the fixes would have changed the load, or refused it."""
    if refusal:
        _log_once(load, f"audit: the load would be refused: {refusal}", "audit")
    elif load.changes:
        _log_once(load, f"audit: its output would change from that of {_stock()} {_summary(load.changes)}", "audit")


def warn_once(load: Load, message: str, subject: str | None = None) -> None:
    """Log a warning about a checkpoint, unless it has had one on this subject or the load is a rehearsal."""
    if not load.is_rehearsal:
        _log_once(load, message, subject or message)


def is_new(load: Load, subject: str) -> bool:
    """Whether this is the first time that the subject comes up for this checkpoint."""
    mine = object()  # setdefault is atomic, so one of several threads wins
    return _said.setdefault((load.name, load.folder, subject), mine) is mine


def _log_once(load: Load, message: str, subject: str) -> None:
    """Log it as a warning in one process of the job, and as information in the others."""
    if is_new(load, subject) and logger.isEnabledFor(logging.WARNING):
        from . import job

        level = logging.WARNING if job.speaks_on(f"{load.name} {load.folder} {subject}") else logging.INFO
        logger.log(level, "tokenizer_compat: %s: %s", load.name, message)


def _stock() -> str:
    return f"stock transformers {matrix.installed_version('transformers')}"


def _summary(changes: list[Change]) -> str:
    """Return the components, what differs on how many lines, and the gravest example."""
    components = ", ".join(dict.fromkeys(change["component"] for change in changes))
    shown = sorted(
        (each for each in changes if "evidence" in each), key=lambda each: ASPECTS.index(each["evidence"]["aspect"])
    )
    counted = next((each for each in shown if each["evidence"]["count"]), None)
    # A count is of the pipeline alone, so a change outside it is told apart, and first if it is graver.
    parts = [_with_evidence(each) for each in shown if each is counted or not each["evidence"]["count"]]
    parts += [
        f"{each['component']} on stock: {visible(each['stock'])}, fixed: {visible(each['fixed'])}"
        + (f", as with {each['example']!r}" if each["example"] else "")
        for each in changes
        if "evidence" not in each
    ]
    return f"({components}): " + "; also ".join(parts)


def _with_evidence(change: Change) -> str:
    evidence = change["evidence"]
    what = evidence["count"] or _WHAT_DIFFERS[evidence["aspect"]]
    return f"{what}. For {change['example']!r}, stock gives {evidence['stock']} and the shim {evidence['fixed']}"

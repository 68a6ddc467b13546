"""Tells the user, once for each checkpoint, that a load differs from stock's."""

import logging

from ..patching import matrix
from ..pipeline.changes import Change
from .load import Load

logger = logging.getLogger("tokenizer_compat")

_said: dict[tuple[str, str, str], object] = {}


def announce_changes(load: Load) -> None:
    """Warn if the fixes have changed what the tokenizer gives."""
    if load.changes:
        release = matrix.installed_version("transformers")
        warn_once(
            load,
            f"loaded as its files specify, which stock transformers {release} does not ({_summary(load.changes)}). "
            f"To keep stock's output, set TOKENIZER_COMPAT_SKIP={load.name}",
            subject="changes",
        )


def announce_audit(load: Load, refusal: Exception | None) -> None:
    """Warn if the fixes would have changed the load, or refused it."""
    if refusal:
        _log_once(load, f"audit: the load would be refused: {refusal}", "audit")
    elif load.changes:
        _log_once(load, f"audit: its output would change ({_summary(load.changes)})", "audit")


def warn_once(load: Load, message: str, subject: str | None = None) -> None:
    """Log a warning about a checkpoint, unless it has had one on this subject or the load is a rehearsal."""
    if not load.is_rehearsal:
        _log_once(load, message, subject or message)


def is_new(load: Load, subject: str) -> bool:
    """Whether this is the first time that the subject comes up for this checkpoint."""
    mine = object()  # setdefault is atomic, so one of several threads wins
    return _said.setdefault((load.name, load.folder, subject), mine) is mine


def _log_once(load: Load, message: str, subject: str) -> None:
    if is_new(load, subject):
        logger.warning("tokenizer_compat: %s: %s", load.name, message)


def _summary(changes: list[Change]) -> str:
    components = ", ".join(dict.fromkeys(change["component"] for change in changes))
    example = next((change["example"] for change in changes if change["example"]), None)
    return components + (f"; for example on {example!r}" if example else "")

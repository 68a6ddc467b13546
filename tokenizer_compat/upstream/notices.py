"""Tells the user, once for each checkpoint, that a fix has changed the result of a call."""

import logging

from ..patching import matrix
from . import hub

logger = logging.getLogger("tokenizer_compat")

_said: dict[tuple[str, str], object] = {}


def changed(tokenizer: object, fix: str, difference: str) -> None:
    """Log what stock would have given instead, and how to keep that. `difference` follows the word "stock"."""
    location = str(getattr(tokenizer, "name_or_path", "")) or type(tokenizer).__name__
    mine = object()  # setdefault is atomic, so one of several threads wins
    if _said.setdefault((location, fix), mine) is mine:
        logger.warning(
            "tokenizer_compat: %s: stock transformers %s %s. To keep stock's output, set TOKENIZER_COMPAT_DISABLE=%s",
            hub.name_behind(location) or location,
            matrix.installed_version("transformers"),
            difference,
            fix,
        )

"""Tells the user, once for each checkpoint, what is surprising about the result of a call."""

import logging

from ..patching import matrix
from . import hub, load_report
from .protocols import FastTokenizer

logger = logging.getLogger("tokenizer_compat")

_said: dict[tuple[str, str], object] = {}


def changed(tokenizer: object, fix: str, difference: str) -> None:
    """Log what stock would have given instead, and how to keep that. `difference` follows the word "stock"."""
    version = matrix.installed_version("transformers")
    advice = f"To keep stock's output, set TOKENIZER_COMPAT_DISABLE={fix}"
    _say(tokenizer, fix, f"stock transformers {version} {difference}. {advice}")


def second_bos(tokenizer: FastTokenizer, bos: str) -> None:
    """Log that the tokenizer's own file has added a BOS to a text that had one, which every release does."""
    if not load_report.is_fixed(tokenizer):  # its BOS may come from elsewhere
        return
    advice = "For a rendered chat, pass add_special_tokens=False"
    _say(tokenizer, "second BOS", f"a text that starts with {bos} gets a second one from tokenizer.json. {advice}")


def _say(tokenizer: object, topic: str, message: str) -> None:
    location = str(getattr(tokenizer, "name_or_path", "")) or type(tokenizer).__name__
    mine = object()  # setdefault is atomic, so one of several threads wins
    if _said.setdefault((location, topic), mine) is mine:
        logger.warning("tokenizer_compat: %s: %s", hub.name_behind(location) or location, message)

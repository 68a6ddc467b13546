"""What a load did, as the tokenizer remembers it."""

from typing import TypedDict

from ..pipeline.changes import Change
from .protocols import FastTokenizer

_ATTRIBUTE = "_load_report"


class Report(TypedDict):
    """Plain data under a neutral name, so that a pickle holds nothing of this package."""

    checkpoint: str
    left_to_stock: str | None
    changes: list[Change]
    may_be_rebuilt: bool  # by an earlier save on stock v5


def record(tokenizer: FastTokenizer, report: Report) -> None:
    vars(tokenizer)[_ATTRIBUTE] = report


def of(tokenizer: FastTokenizer) -> Report | None:
    """Return None for a tokenizer that was not loaded with the fixes on, or is still being built."""
    report: Report | None = vars(tokenizer).get(_ATTRIBUTE)
    return report


def is_fixed(tokenizer: FastTokenizer) -> bool:
    """Whether it has been loaded with the fixes on, and was not left to stock."""
    report = of(tokenizer)
    return report is not None and not report["left_to_stock"]

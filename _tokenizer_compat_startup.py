"""Reads TOKENIZER_COMPAT when the interpreter starts.

It lies outside the package because importing anything under the package switches the fixes on.
It is imported before pytest, which warns of that unless it is told: PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    Mode = Literal["on", "off", "audit"]

_MODES: dict[str, Mode] = {
    "audit": "audit",
    **dict.fromkeys(("1", "true", "yes", "on"), "on"),
    **dict.fromkeys(("0", "false", "no", "off"), "off"),
}
_reported: set[str] = set()


def mode() -> Mode | None:
    """Return what the variable asks for, or None where the import alone decides."""
    value = os.environ.get("TOKENIZER_COMPAT", "")
    known = _MODES.get(value.strip().lower())
    if known is None and value.strip() and value not in _reported:
        _reported.add(value)
        print(
            f"tokenizer_compat: TOKENIZER_COMPAT={value!r} is not understood and counts as unset. "
            "Use 1, true, yes or on; 0, false, no or off; or audit.",
            file=sys.stderr,
        )
    return known


def start() -> None:
    """Import the package if the variable asks for it."""
    if mode() in ("on", "audit"):
        import tokenizer_compat  # noqa: F401

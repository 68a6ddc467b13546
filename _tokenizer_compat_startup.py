"""Reads TOKENIZER_COMPAT when the interpreter starts.

It lies outside the package because importing anything under the package switches the fixes on.
"""

import os
import sys

_MODES = {
    "": "import",
    "audit": "audit",
    **dict.fromkeys(("1", "true", "yes", "on"), "on"),
    **dict.fromkeys(("0", "false", "no", "off"), "off"),
}
_reported: set[str] = set()


def mode() -> str:
    """Return "on", "off", "audit", or "import" where the import alone decides."""
    value = os.environ.get("TOKENIZER_COMPAT", "")
    known = _MODES.get(value.strip().lower())
    if known is None and value not in _reported:
        _reported.add(value)
        print(
            f"tokenizer_compat: TOKENIZER_COMPAT={value!r} is not understood and counts as unset. "
            "Use 1, true, yes or on; 0, false, no or off; or audit.",
            file=sys.stderr,
        )
    return known or "import"


def start() -> None:
    if mode() in ("on", "audit"):
        import tokenizer_compat  # noqa: F401

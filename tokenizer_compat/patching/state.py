"""All that the shim remembers about its own patches. It is read at start-up, so it imports nothing."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Literal

    from .outcomes import FixStatus
    from .patcher import Patcher

mode: Literal["uninstalled", "on", "off", "audit"] = "uninstalled"
disabled_fixes: list[str] = []  # from TOKENIZER_COMPAT_DISABLE

import_callbacks: dict[str, list[Callable[[], None]]] = {}  # by the module that each waits for
patchers: dict[str, Patcher] = {}  # by the name of a fix, or of a patch that several fixes share
outcomes: dict[str, FixStatus] = {}  # of the fixes that have attached or failed
undo_log: list[tuple[Patcher, Callable[[], object]]] = []  # in the order of patching

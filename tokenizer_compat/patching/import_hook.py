"""Calls a function once a module has been imported.

wrapt has such a hook, but importing wrapt costs several times the start-up budget, and its hooks cannot be removed.
"""

from __future__ import annotations

import sys

from . import state

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from importlib.machinery import ModuleSpec
    from types import ModuleType
    from typing import Any


def after_import(name: str, callback: Callable[[], None]) -> None:
    """Call `callback` once the module has been imported, which may be now."""
    state.import_callbacks.setdefault(name, []).append(callback)
    if _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)
    if sys.modules.get(name) is not None:
        __import__(name)  # waits for a thread that is still running the module
        _notify(name)


def clear() -> None:
    """Forget every callback, and leave the import system as it was."""
    state.import_callbacks.clear()
    if _finder in sys.meta_path:
        sys.meta_path.remove(_finder)


def _notify(name: str) -> None:
    for callback in state.import_callbacks.pop(name, ()):
        callback()


class _NotifyingLoader:
    def __init__(self, spec: ModuleSpec) -> None:
        self._spec = spec
        self._loader: Any = spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        if self._spec.loader is self:  # type: ignore[comparison-overlap]
            self._spec.loader = module.__loader__ = self._loader
        self._loader.exec_module(module)
        _notify(self._spec.name)


class _Finder:
    """Gives a watched module a loader that notifies. It runs under the global import lock, so it imports nothing."""

    def __init__(self) -> None:
        self._searching: set[str] = set()

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in state.import_callbacks or name in self._searching:
            return None
        self._searching.add(name)
        try:
            specs = (finder.find_spec(name, path, target) for finder in sys.meta_path if hasattr(finder, "find_spec"))
            spec = next(filter(None, specs), None)
        finally:
            self._searching.discard(name)
        if spec is not None and hasattr(spec.loader, "exec_module"):
            spec.loader = _NotifyingLoader(spec)  # type: ignore[assignment]
        return spec


_finder = _Finder()

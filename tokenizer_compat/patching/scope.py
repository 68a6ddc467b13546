"""Whether an attached fix acts in the current thread or task."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from threading import get_ident
from typing import Generic, TypeVar

from . import state

T = TypeVar("T")

_THREADS_INHERIT = getattr(sys.flags, "thread_inherit_context", False)  # as in free-threaded builds


class Scoped(Generic[T]):
    """A value for the current thread or task. A thread that is started meanwhile does not see it, on any Python."""

    def __init__(self, name: str) -> None:
        self.variable: ContextVar[tuple[T | None, int] | None] = ContextVar(f"tokenizer_compat_{name}", default=None)

    def get(self) -> T | None:
        entry = self.variable.get()
        return None if entry is None or (_THREADS_INHERIT and entry[1] != get_ident()) else entry[0]

    @contextmanager
    def set(self, value: T | None) -> Iterator[None]:
        token = self.variable.set((value, get_ident()))
        try:
            yield
        finally:
            self.variable.reset(token)


# False inside `disabled()`. True in a rehearsal: a load or save that is made only to see what the fixes would do.
override: Scoped[bool] = Scoped("override")


def is_on(fix: str) -> bool:
    forced = override.get()
    return (state.mode == "on" and fix not in state.disabled_fixes) if forced is None else forced


def disabled() -> AbstractContextManager[None]:
    """Make loads, saves and `add_tokens` calls behave as stock, for this thread or task only."""
    return override.set(False)

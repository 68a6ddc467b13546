"""Whether an attached fix acts in the current thread or task."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import TypeVar

from . import switch

T = TypeVar("T")

override: ContextVar[bool | None] = ContextVar("tokenizer_compat_override", default=None)


def is_on(fix: str) -> bool:
    forced = override.get()
    return (switch.mode == "on" and fix not in switch.switched_off) if forced is None else forced


@contextmanager
def setting(variable: ContextVar[T], value: T) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def disabled() -> AbstractContextManager[None]:
    """Loads, saves and `add_tokens` calls inside behave as stock, for this thread or task only."""
    return setting(override, False)

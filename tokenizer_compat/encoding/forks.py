"""Keeps fastokens safe in a forked child, which inherits its locks and none of its threads."""

import os
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from .layout import Declined

T = TypeVar("T")

_PATIENCE = 20  # seconds for which a fork waits for other threads to leave fastokens
_SETTLING = 0.003  # seconds after a call in which its worker threads may still hold a lock
_HUGE = 16_000  # characters, from which a text may go to a thread pool that a child would wait for in vain


class _Activity:
    def __init__(self) -> None:
        self.under_way: set[object] = set()  # builds, and calls that let go of the GIL
        self.engines: WeakKeyDictionary[Any, Callable[[Any], None]] = WeakKeyDictionary()
        self.last_left = 0.0
        self.has_seen_huge_text = False
        self.longest_safe: float = float("inf")  # in this process


_activity = _Activity()


class Busy:
    """A context manager around a call of fastokens on these texts. It declines those that are not safe here."""

    __slots__ = ()

    def __init__(self, texts: Sequence[str]) -> None:
        longest = max(map(len, texts))
        if longest > _activity.longest_safe:
            raise Declined
        _activity.has_seen_huge_text |= longest > _HUGE

    def __enter__(self) -> None:
        _activity.under_way.add(self)

    def __exit__(self, *error: object) -> None:
        _activity.last_left = time.monotonic()
        _activity.under_way.discard(self)


def start(build: Callable[[], None]) -> threading.Thread:
    """Start a build, which a fork then waits for, so that the child has the engine too."""

    def run() -> None:
        try:
            build()
        finally:
            _activity.under_way.discard(build)

    builder = threading.Thread(target=run, name="tokenizer_compat", daemon=True)
    _activity.under_way.add(build)
    try:
        builder.start()
    except RuntimeError:  # no thread is to be had
        _activity.under_way.discard(build)
        raise
    return builder


def if_unsafe(engine: T, give_up: Callable[[T], None]) -> None:
    """Have `give_up(engine)` called in a child that must not use fastokens at all."""
    _activity.engines[engine] = give_up


def _before_fork() -> None:
    deadline = time.monotonic() + _PATIENCE
    while _activity.under_way and time.monotonic() < deadline:
        time.sleep(0.001)
    time.sleep(max(0.0, _activity.last_left + _SETTLING - time.monotonic()))


def _in_child() -> None:
    if _activity.under_way:
        _activity.longest_safe = -1
        for engine, give_up in _activity.engines.items():
            give_up(engine)
    elif _activity.has_seen_huge_text:
        _activity.longest_safe = min(_activity.longest_safe, _HUGE)
    _activity.under_way.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_in_child)

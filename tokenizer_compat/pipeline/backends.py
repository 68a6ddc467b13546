"""Tells a real backend from another library's, and keeps what has been worked out from one."""

import threading
from contextlib import AbstractContextManager
from typing import Any

from tokenizers import Tokenizer
from tokenizers.implementations import BaseTokenizer

_CACHE = "_derived"  # its key in `vars(backend)`, which the extension knows too


class _Cache(dict[str, Any]):
    """Is pickled and copied as an empty dict, so that `vars(backend)` holds nothing of this package."""

    def __init__(self, owner: int) -> None:
        self.owner = owner  # the backend's id, since its `vars` may be copied to another

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return dict, ()


def cache(backend: Tokenizer) -> dict[str, Any]:
    """Return a dict that lives as long as the backend. A value must not refer to it: 0.22 never frees such a cycle."""
    found = vars(backend).get(_CACHE) or vars(backend).setdefault(_CACHE, _Cache(id(backend)))
    if type(found) is not _Cache or found.owner != id(backend):
        found = vars(backend)[_CACHE] = _Cache(id(backend))
    return found


def lock(backend: Tokenizer) -> AbstractContextManager[object]:
    """Return the lock that is held while tokens are added."""
    return cache(backend).setdefault("lock", threading.RLock())  # type: ignore[no-any-return]


def inner(backend: object) -> Tokenizer | None:
    """Return the real backend, which a class of `tokenizers.implementations` wraps, or None for another library's."""
    found = backend._tokenizer if isinstance(backend, BaseTokenizer) else backend
    return found if isinstance(found, Tokenizer) else None


def readable(backend: Any) -> Tokenizer:
    """Return the backend, or a real copy of one that another library has put in its place, as fastokens does."""
    return inner(backend) or Tokenizer.from_str(backend.to_str())

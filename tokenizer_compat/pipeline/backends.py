"""Tells a real backend from another library's, and keeps what has been worked out from one."""

from typing import Any

from tokenizers import Tokenizer

_CACHE = "_derived"


class _Cache(dict[str, Any]):
    """Is pickled and copied as an empty dict, so that `vars(backend)` holds nothing of this package."""

    def __init__(self, owner: int) -> None:
        self.owner = owner  # the backend's id, since its `vars` may be copied to another

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return dict, ()


def cache(backend: Tokenizer) -> dict[str, Any]:
    """Return a dict that lives as long as the backend. A value must not refer to it: 0.22 never frees such a cycle."""
    found = vars(backend).get(_CACHE)
    if type(found) is not _Cache or found.owner != id(backend):
        found = vars(backend)[_CACHE] = _Cache(id(backend))
    return found


def readable(backend: Any) -> Tokenizer:
    """Return the backend, or a real copy of one that another library has put in its place, as fastokens does."""
    return backend if isinstance(backend, Tokenizer) else Tokenizer.from_str(backend.to_str())

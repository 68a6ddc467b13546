"""Keeps an engine serving when a release has changed what a fix relies on."""

from collections.abc import Iterator
from contextlib import contextmanager

from ..patching.patcher import Patcher


def require(owner: object, *names: str) -> None:
    """Raise unless a class or module has these attributes, so that the fix fails as it attaches, not in a request."""
    for name in names:
        getattr(owner, name)


@contextmanager
def or_fail(patcher: Patcher) -> Iterator[None]:
    """Turn an error inside into a failure of the fix, which `status` shows, and let the engine's call go on."""
    try:
        yield
    except Exception as error:
        patcher.fail(error)

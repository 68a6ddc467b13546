"""Ways to patch an engine, and to keep it serving when a release has changed what a fix relies on."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial, reduce, wraps
from types import ModuleType
from typing import Any

from ..patching.patcher import Function, Patcher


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


def wrap_static(patcher: Patcher, cls: type, name: str, wrapper: Function) -> None:
    """Do what `Patcher.wrap` does, for a static method."""
    stock = getattr(cls, name)
    patcher.replace(cls, name, staticmethod(wraps(stock)(_switched(patcher, lambda: stock, wrapper))))


def wrap_as_seen(patcher: Patcher, module: ModuleType, path: str, wrapper: Function) -> None:
    """Wrap the function or class that one module calls by a dotted path, and leave it alone for all others.

    What the path leads to is looked up at each call, so that another library's later patch still counts.
    """
    first, *rest = path.split(".")
    root = getattr(module, first)
    reduce(getattr, rest, root)  # fails now if it leads nowhere
    patched = _switched(patcher, lambda: reduce(getattr, rest, root), wrapper)
    patcher.replace(module, first, _view(root, rest, patched))


def _view(seen: ModuleType, path: list[str], patched: Function) -> object:
    """Return a module that is like `seen`, except at the end of the path."""
    if not path:
        return patched
    view = ModuleType(seen.__name__)
    vars(view).update(
        {"__getattr__": partial(getattr, seen), path[0]: _view(getattr(seen, path[0]), path[1:], patched)}
    )
    return view


def _switched(patcher: Patcher, find_stock: Callable[[], Any], wrapper: Function) -> Function:
    def patched(*args: Any, **kwargs: Any) -> Any:
        stock = find_stock()
        return wrapper(stock, *args, **kwargs) if patcher.is_on() else stock(*args, **kwargs)

    return patched

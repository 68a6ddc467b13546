"""Finds out whose code has called into transformers."""

import inspect
from collections.abc import Collection

_OWN = ("transformers", "tokenizer_compat", "fastokens", "wrapt")  # these only pass a call on


def package(skipped: Collection[str] = _OWN) -> str | None:
    """Return the top-level package of the nearest caller outside transformers and the libraries that patch it."""
    frame = inspect.currentframe()
    while frame is not None:
        name: str = frame.f_globals.get("__name__", "").partition(".")[0]
        if name not in skipped:
            return name
        frame = frame.f_back
    return None


def is_among(packages: Collection[str], forwarders: Collection[str] = ()) -> bool:
    """Whether the present call into transformers was made by one of these top-level packages.

    A call that transformers makes for itself is no one else's, unless it comes from a method that only passes one on,
    as a processor's `decode` does. `forwarders` are the names of those.
    """
    frame = inspect.currentframe()
    while frame is not None:
        names = _packages_of(frame.f_globals)
        if names.isdisjoint(_OWN):
            return not names.isdisjoint(packages)
        is_comprehension = frame.f_code.co_name.startswith("<")  # which counts as the function that it is in
        if "transformers" in names and frame.f_code.co_name not in forwarders and not is_comprehension:
            return False
        frame = frame.f_back
    return False


def _packages_of(module: dict[str, object]) -> set[str]:
    """Return what a module may be listed as. A script is `__main__`, also in a worker, and with -m its package too."""
    names = {module.get("__name__"), getattr(module.get("__spec__"), "name", None)}
    return {"__main__" if name == "__mp_main__" else str(name).partition(".")[0] for name in names if name}

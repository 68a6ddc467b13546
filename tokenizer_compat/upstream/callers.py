"""Finds out whose code has called into transformers."""

import inspect

_OWN = ("transformers", "tokenizer_compat", "fastokens", "wrapt")  # these only pass a call on


def package() -> str | None:
    """Return the top-level package of the nearest caller outside transformers and the libraries that patch it."""
    frame = inspect.currentframe()
    while frame is not None:
        name: str = frame.f_globals.get("__name__", "").partition(".")[0]
        if name not in _OWN:
            return name
        frame = frame.f_back
    return None

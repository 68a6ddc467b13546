"""Gets a tokenizer onto fastokens, and makes the same call with and without the fast path."""

import threading
from importlib.util import find_spec

import pytest

import tokenizer_compat

from .support import load

needs_fastokens = pytest.mark.skipif(not find_spec("fastokens"), reason="needs the extra `fast`")
MEGABYTE = ["the ferry is late " * 60] * 1000


def path_of(tokenizer):
    return tokenizer_compat.explain(tokenizer).encodes_with


def wait_for_builds():
    for thread in threading.enumerate():
        if thread.name == "tokenizer_compat":
            thread.join()


def warm(tokenizer):
    """Encode enough for the engine to be built, if it can be, and wait for that."""
    tokenizer(MEGABYTE, verbose=False)
    wait_for_builds()
    return tokenizer


def on_fastokens(source, **arguments):
    tokenizer = warm(load(source, **arguments))
    assert path_of(tokenizer) == "fastokens"
    return tokenizer


def slowly(tokenizer, *args, method="__call__", **options):
    """Call the function that the fast path stands in for."""
    return getattr(type(tokenizer), method).__wrapped__(tokenizer, *args, **options)


def plain(value):
    """A result with the types of its parts spelled out, so that equal means the same."""
    if hasattr(value, "keys"):
        return type(value).__name__, value.n_sequences, [(key, plain(value[key])) for key in value]
    if hasattr(value, "dtype"):
        return type(value).__name__, str(value.dtype), tuple(value.shape), repr(value.tolist())
    return type(value).__name__, repr(value)


def outcome(call, *args, **options):
    try:
        return plain(call(*args, **options))
    except BaseException as error:  # Rust's panics too
        return type(error).__name__, str(error)


def assert_same(tokenizer, *args, method="__call__", **options):
    """Three times, since a first call makes a plan, and later ones take a shortcut."""
    expected = outcome(slowly, tokenizer, *args, method=method, **options)
    for _ in range(3):
        assert outcome(getattr(tokenizer, method), *args, **options) == expected, (args, options)

"""Lets transformers' own code run on another backend for the length of one call, unseen by other threads."""

from .protocols import FastTokenizer


def with_backend(tokenizer: FastTokenizer, backend: object) -> FastTokenizer:
    """Return a shallow copy of the tokenizer that has this backend."""
    stand_in = object.__new__(type(tokenizer))
    vars(stand_in).update(vars(tokenizer), _tokenizer=backend)
    return stand_in

"""Gives xgrammar, for each misread token, a name that spells its true bytes."""

import threading
from collections.abc import Sequence

from tokenizers import Tokenizer

from . import misread_tokens
from .misread_tokens import Misread

_latest = threading.local()


def note(backend: Tokenizer | None) -> None:
    """Remember the tokenizer whose vocabulary this thread is about to give to xgrammar.

    The engines go on to give it as a bare list of names, from which no tokenizer can be told.
    """
    _latest.misread = {} if backend is None else misread_tokens.find(backend)


def corrected(names: Sequence[str | bytes]) -> Sequence[str | bytes]:
    """Return the vocabulary, with a true name wherever it has a misread token of that tokenizer at that token's id."""
    noted: dict[int, Misread] = getattr(_latest, "misread", {})
    changes = {i: token.true_name for i, token in noted.items() if i < len(names) and names[i] == token.name}
    return [changes.get(i, name) for i, name in enumerate(names)] if changes else names

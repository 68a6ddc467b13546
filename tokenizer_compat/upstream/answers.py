"""Remembers what a backend has said of its tokens and ids, which is quicker than asking it again.

`backend_watch` must have been started. Each function takes a list or tuple of two or more, and raises KeyError if one
of them is not in the vocabulary.
"""

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any

from tokenizers import Tokenizer

from . import backend_watch

# `id_to_token` gives an added token as the normalizer has it.
_PARTS: tuple[backend_watch.What, ...] = ("added_tokens", "model", "normalizer")


def tokens_of(backend: Tokenizer, ids: Sequence[int]) -> list[str]:
    return list(_look_up(backend, "tokens", backend.id_to_token, ids))


def ids_of(backend: Tokenizer, tokens: Sequence[str]) -> list[int]:
    return list(_look_up(backend, "ids", backend.token_to_id, tokens))


def ids_that_give(backend: Tokenizer, tokens: Sequence[str]) -> tuple[int, ...]:
    """Return the ids for which `tokens_of` gives just these tokens."""

    def ask(token: str) -> int | None:
        found: int | None = backend.token_to_id(token)
        return found if found is not None and backend.id_to_token(found) == token else None

    return _look_up(backend, "exact ids", ask, tokens)


def _look_up(backend: Tokenizer, name: str, ask: Callable[[Any], Any], keys: Sequence[Any]) -> tuple[Any, ...]:
    memo, read = backend_watch.memo(backend, name, _PARTS), itemgetter(*keys)
    known = memo.get("answers") or memo.setdefault("answers", {})  # a plain dict is read sooner
    try:
        return read(known)  # type: ignore[no-any-return]
    except KeyError:
        missing = set(keys).difference(known)
        known.update({key: answer for key in missing if (answer := ask(key)) is not None})
        return read(known)  # type: ignore[no-any-return]

"""v4's names for the special tokens, as views of v5's `extra_special_tokens` and its map of named tokens."""

from collections.abc import Sequence
from typing import Any

from ..patching.patcher import Function
from .protocols import AnyTokenizer, Ids, Token

ADDITIONAL = "additional_special_tokens"


def _additional(tokenizer: AnyTokenizer) -> Sequence[Token] | None:
    """The special tokens that have no name of their own."""
    own: Sequence[Token] | None = vars(tokenizer).get(ADDITIONAL, [])
    return own or tokenizer.extra_special_tokens or own


def _set_additional(tokenizer: AnyTokenizer, tokens: Any) -> None:
    state = vars(tokenizer)
    state.pop(ADDITIONAL, None)
    if is_built := "_extra_special_tokens" in state:
        tokenizer.extra_special_tokens = tokens
    if tokens is None or not is_built:  # v5 has no place for None, nor for what is set before its `__init__`
        state[ADDITIONAL] = tokens


def _additional_ids(tokenizer: AnyTokenizer) -> Ids | None:
    """The ids of `additional_special_tokens`."""
    tokens = _additional(tokenizer)
    return None if tokens is None else list(tokenizer.convert_tokens_to_ids(list(map(str, tokens))))


def _set_additional_ids(tokenizer: AnyTokenizer, ids: Ids | None) -> None:
    _set_additional(tokenizer, ids and tokenizer.convert_ids_to_tokens(ids))


additional_special_tokens = property(_additional, _set_additional)
additional_special_tokens_ids = property(_additional_ids, _set_additional_ids)


def special_tokens_map_extended(tokenizer: AnyTokenizer) -> dict[str, Token | list[Token]]:
    """Each special token by its name, as the AddedToken that it was given as, if it was."""
    held = {ADDITIONAL: getattr(tokenizer, "_extra_special_tokens", [])} | getattr(tokenizer, "_special_tokens_map", {})
    return {name: held[name] for name in _names(tokenizer) if held.get(name)}


def all_special_tokens_extended(tokenizer: AnyTokenizer) -> list[Token]:
    """Each special token once, as the AddedToken that it was given as, if it was."""
    first: dict[str, Token] = {}
    for value in special_tokens_map_extended(tokenizer).values():
        for token in value if isinstance(value, list) else [value]:
            first.setdefault(str(token), token)
    return list(first.values())


def special_tokens_map(tokenizer: AnyTokenizer) -> dict[str, str | list[str]]:
    """Each special token by its name, with the list of additional ones, and those that a subclass has as properties."""
    return {name: value for name in _names(tokenizer) if (value := getattr(tokenizer, name))}


def sanitize_special_tokens(self: AnyTokenizer) -> int:
    """Add each special token that the vocabulary lacks, and return how many that was."""
    return self.add_tokens(all_special_tokens_extended(self), special_tokens=True)


def add_special_tokens(stock: Function, tokenizer: AnyTokenizer, /, *args: Any, **kwargs: Any) -> Any:
    """Take `replace_additional_special_tokens` for the argument that v5 renamed."""
    if (old := f"replace_{ADDITIONAL}") in kwargs:
        kwargs["replace_extra_special_tokens"] = kwargs.pop(old)
    return stock(tokenizer, *args, **kwargs)


def _names(tokenizer: AnyTokenizer) -> list[str]:
    """Return the names in v4's order: the standard ones, the additional list, and then the model's own."""
    names = list(tokenizer.SPECIAL_TOKENS_ATTRIBUTES)
    names.insert(len(type(tokenizer).SPECIAL_TOKENS_ATTRIBUTES), ADDITIONAL)
    return names

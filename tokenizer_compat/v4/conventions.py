"""Wrappers that give v4's conventions, where v5 changed one on purpose, to the callers that are named.

Each takes the names first, and looks at the caller only for a call on which v4 and v5 differ.
"""

from collections.abc import Collection
from typing import Any

from ..patching.patcher import Function
from ..upstream import callers, clean_up
from . import methods, python_attributes, routing, special_tokens
from .protocols import AnyTokenizer

Named = Collection[str]

_DECODING = ("decode", "batch_decode")
# v4's order. v5 has put a new argument after `tokenize`.
_OF_CHAT = (
    "conversation tools documents chat_template add_generation_prompt continue_final_message tokenize padding "
    "truncation max_length return_tensors return_dict return_assistant_tokens_mask tokenizer_kwargs"
).split()


class _BadSpecialTokens(AssertionError, ValueError):
    """v4 raised the one or the other, depending on the key."""


def apply_chat_template(named: Named, stock: Function, tokenizer: AnyTokenizer, /, *args: Any, **kwargs: Any) -> Any:
    """Return the ids alone, unless a dict is asked for."""
    if (
        "return_dict" not in kwargs
        and kwargs.get("tokenize", True)
        and callers.is_among(named, ("apply_chat_template",))
    ):
        args, kwargs = (), {"return_dict": False} | methods.by_name(args, kwargs, _OF_CHAT)
    return stock(tokenizer, *args, **kwargs)


def batch_decode(named: Named, stock: Function, tokenizer: AnyTokenizer, /, *args: Any, **kwargs: Any) -> Any:
    """Give one string for each id of a flat list, and none for an empty one."""
    sequences = args[0] if args else kwargs.get("sequences")
    differs = routing.is_flat(sequences) or (isinstance(sequences, list | tuple) and not sequences)
    asks_for_clean_up = args[2] if len(args) > 2 else kwargs.get(clean_up.FLAG)
    if (differs or asks_for_clean_up) and callers.is_among(named, _DECODING):
        return routing.decode_each(tokenizer, *args, **kwargs)
    return stock(tokenizer, *args, **kwargs)


def decode(named: Named, stock: Function, tokenizer: AnyTokenizer, /, *args: Any, **kwargs: Any) -> Any:
    """Clean up when the call asks for it, also on a BPE."""
    asks = args[2] if len(args) > 2 else kwargs.get(clean_up.FLAG)
    if not (asks and hasattr(tokenizer, "backend_tokenizer") and callers.is_among(named, _DECODING)):
        return stock(tokenizer, *args, **kwargs)
    text = stock(tokenizer, *args[:2], **kwargs | {clean_up.FLAG: False})
    clean = tokenizer.clean_up_tokenization
    return clean(text) if isinstance(text, str) else list(map(clean, text))


def encode(named: Named, stock: Function, tokenizer: AnyTokenizer, /, *args: Any, **kwargs: Any) -> Any:
    """Take a list for the tokens or the ids of one text, or for a pair, and never for a batch."""
    text = args[0] if args else kwargs.get("text")
    if not isinstance(text, str) and hasattr(tokenizer, "backend_tokenizer") and callers.is_among(named, ("encode",)):
        return routing.through_encode_plus(tokenizer, *args, **kwargs)
    return stock(tokenizer, *args, **kwargs)


def tokenize(named: Named, stock: Function, tokenizer: AnyTokenizer, /, *args: Any, **kwargs: Any) -> Any:
    """Refuse None with a TypeError."""
    if (args[0] if args else kwargs.get("text", "")) is None and callers.is_among(named):
        raise TypeError("text has to be a string (got None)")
    return stock(tokenizer, *args, **kwargs)


def add_special_tokens(named: Named, stock: Function, tokenizer: AnyTokenizer, /, *args: Any, **kwargs: Any) -> Any:
    """Refuse a bad key or list with an error that is an AssertionError too."""
    try:
        return stock(tokenizer, *args, **kwargs)
    except ValueError as error:
        if callers.is_among(named):
            raise _BadSpecialTokens(*error.args) from None
        raise


def special_tokens_map(named: Named, stock: property) -> property:
    """Return a property whose dict has the list of additional tokens too."""

    def get(tokenizer: AnyTokenizer) -> Any:
        return special_tokens.special_tokens_map(tokenizer) if callers.is_among(named) else stock.__get__(tokenizer)

    return property(get, doc=stock.__doc__)


def get_attribute(named: Named, stock: Function, tokenizer: AnyTokenizer, name: str, /) -> Any:
    """Stand in for `__getattr__`, to give a fast tokenizer the attributes of v4's Python ones."""
    if python_attributes.is_one(name) and callers.is_among(named):
        return python_attributes.get(stock, tokenizer, name)
    return stock(tokenizer, name)

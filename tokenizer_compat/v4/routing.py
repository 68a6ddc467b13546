"""Sends a call through the methods that a subclass overrides, as v4 did. v5 goes straight past them."""

from typing import Any

from transformers.utils import to_py_obj

from ..patching.patcher import Function
from ..patching.scope import Scoped
from . import methods, styles
from .protocols import AnyTokenizer

_TEXTS = ("text", "text_pair", "text_target", "text_pair_target")
_OF_ENCODE = ("text", "text_pair", *methods.OPTIONS[:5], "padding_side", "return_tensors")

# The tokenizer whose call is being routed. An `encode_plus` that was added for v5's sake calls `self(...)` in turn.
_routed: Scoped[AnyTokenizer] = Scoped("routed")


def call(stock: Function, tokenizer: AnyTokenizer, /, *args: Any, **kwargs: Any) -> Any:
    """Encode the text, and the target text, through `encode_plus` or `batch_encode_plus`."""
    if not _needs_routing(tokenizer):
        return stock(tokenizer, *args, **kwargs)
    options = methods.by_name(args, kwargs, (*_TEXTS, *methods.OPTIONS))
    options |= options.pop("tokenizer_kwargs", None) or {}
    options.setdefault("split_special_tokens", tokenizer.split_special_tokens)
    text, pair, target, target_pair = (options.pop(name, None) for name in _TEXTS)
    if (text is None and target is None) or options.pop("sanitize_control_tokens", None):
        return stock(tokenizer, *args, **kwargs)
    with _routed.set(tokenizer):
        if target is None:
            return tokenizer._call_one(text, pair, **options)
        encoded = None if text is None else tokenizer._call_one(text, pair, **options)
        with methods.as_target_tokenizer(tokenizer):
            labels = tokenizer._call_one(target, target_pair, **options)
    if encoded is None:
        return labels
    encoded["labels"] = labels["input_ids"]
    return encoded


def encode(stock: Function, tokenizer: AnyTokenizer, /, *args: Any, **kwargs: Any) -> Any:
    if not _needs_routing(tokenizer):
        return stock(tokenizer, *args, **kwargs)
    return through_encode_plus(tokenizer, *args, **kwargs)


def through_encode_plus(tokenizer: AnyTokenizer, /, *args: Any, **kwargs: Any) -> Any:
    """Do the work of `encode` with `encode_plus`."""
    with _routed.set(tokenizer):
        return tokenizer.encode_plus(**methods.by_name(args, kwargs, _OF_ENCODE))["input_ids"]


def batch_decode(stock: Function, tokenizer: AnyTokenizer, /, *args: Any, **kwargs: Any) -> Any:
    """Give a subclass's own `decode` one row at a time. v5 hands it the whole batch."""
    if styles.of(type(tokenizer)).has_own_decode and not is_flat(args[0] if args else kwargs.get("sequences")):
        return decode_each(tokenizer, *args, **kwargs)
    return stock(tokenizer, *args, **kwargs)


def decode_each(
    tokenizer: AnyTokenizer,
    /,
    sequences: Any,
    skip_special_tokens: bool = False,
    clean_up_tokenization_spaces: bool | None = None,
    **kwargs: Any,
) -> list[str]:
    """Decode each item of a batch by itself, be it a row or one id."""
    kwargs |= {"skip_special_tokens": skip_special_tokens, "clean_up_tokenization_spaces": clean_up_tokenization_spaces}
    return [tokenizer.decode(row, **kwargs) for row in sequences]


def is_flat(sequences: Any) -> bool:
    """Whether it is one row of ids, where a batch of rows was expected."""
    has_items = hasattr(sequences, "__getitem__") and getattr(sequences, "ndim", 1) > 0 and len(sequences) > 0
    return has_items and not hasattr(sequences, "keys") and isinstance(to_py_obj(sequences[0]), int)


def _needs_routing(tokenizer: AnyTokenizer) -> bool:
    style = styles.of(type(tokenizer))
    return (style.has_own_entry_point or bool(style.python_hooks)) and _routed.get() is not tokenizer

"""Lets transformers call a subclass's `_pad` or `pad` that predates their `padding_side` argument."""

from functools import partial
from typing import Any

from ..patching.patcher import Function
from . import styles
from .protocols import AnyTokenizer
from .restoring import stand_in


def calling(name: str, stock: Function, tokenizer: AnyTokenizer, /, *args: Any, **kwargs: Any) -> Any:
    """Run one of stock's methods that calls the method `name` with `padding_side`."""
    if name in styles.of(type(tokenizer)).before_padding_side and name not in vars(tokenizer):
        tokenizer = stand_in(tokenizer, **{name: partial(_on_that_side, name, tokenizer)})
    return stock(tokenizer, *args, **kwargs)


calling_pad = partial(calling, "pad")
calling_private_pad = partial(calling, "_pad")


def _on_that_side(
    name: str, tokenizer: AnyTokenizer, /, *args: Any, padding_side: str | None = None, **kwargs: Any
) -> Any:
    """Call the old method, which reads the side from its tokenizer."""
    if padding_side not in (None, tokenizer.padding_side):
        tokenizer = stand_in(tokenizer, padding_side=padding_side)
    return getattr(tokenizer, name)(*args, **kwargs)

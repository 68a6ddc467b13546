"""Tells a fix of each tokenizer that comes about without a load: a copy, or a pickle in a worker."""

from collections.abc import Callable
from typing import Any

from ..patching.patcher import Function, Patcher
from .protocols import FastTokenizer


def listen(patcher: Patcher, fast_class: type, listener: Callable[[FastTokenizer], None]) -> None:
    """Call `listener` with each such tokenizer, once it has its state."""

    def set_state(tokenizer: FastTokenizer, state: dict[str, Any]) -> None:
        inherited = getattr(super(fast_class, tokenizer), "__setstate__", vars(tokenizer).update)
        inherited(state)

    def notify(stock: Function, tokenizer: FastTokenizer, state: dict[str, Any]) -> None:
        stock(tokenizer, state)
        listener(tokenizer)

    def attach(shared: Patcher) -> None:
        if "__setstate__" not in vars(fast_class):
            shared.replace(fast_class, "__setstate__", set_state)

    patcher.share("unpickling", attach)
    patcher.wrap(fast_class, "__setstate__", notify, always=True)

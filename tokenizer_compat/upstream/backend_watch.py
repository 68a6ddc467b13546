"""Tells its listeners whenever a backend changes, however the change is made."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal

from tokenizers import Tokenizer, decoders

from ..patching import state
from ..patching.patcher import Function, Patcher

What = Literal["added_tokens", "model", "normalizer", "pre_tokenizer", "decoder"]
# The backend is None where the change is to something that several backends may share.
Listener = Callable[["Tokenizer | None", What], None]

_NAME = "backend_watch"
_listeners: list[Listener] = []


def listen(patcher: Patcher, listener: Listener) -> None:
    """Call `listener` after each change, until the fix detaches."""
    patcher.share(_NAME, _attach)
    if listener not in _listeners:
        _listeners.append(listener)
        patcher.on_detach(partial(_listeners.remove, listener))


def watcher() -> Patcher | None:
    """Return what watches now. Anything that was derived from a backend under another one may be stale."""
    found = state.patchers.get(_NAME)
    return found if found and found.attached else None


def _attach(patcher: Patcher) -> None:
    for name in ("add_tokens", "add_special_tokens"):
        patcher.wrap(Tokenizer, name, partial(_changing, "added_tokens", False), always=True)
    patcher.wrap(Tokenizer, "__setstate__", partial(_changing, "model", False), always=True)
    for name in ("train", "train_from_iterator"):
        patcher.wrap(Tokenizer, name, partial(_changing, "model", True), always=True)
    parts: tuple[What, ...] = ("model", "normalizer", "pre_tokenizer", "decoder")
    for part in parts:
        _watch_attribute(patcher, Tokenizer, part, part)
    for name in ("replacement", "prepend_scheme"):
        _watch_attribute(patcher, decoders.Metaspace, name, "decoder")


def _watch_attribute(patcher: Patcher, cls: type, name: str, what: What) -> None:
    stock = vars(cls)[name]
    setter = partial(_changing, what, cls is not Tokenizer, stock.__set__)
    patcher.replace(cls, name, property(stock.__get__, setter, doc=stock.__doc__))


def _changing(what: What, is_shared: bool, stock: Function, target: object, /, *args: Any, **kwargs: Any) -> Any:
    try:
        return stock(target, *args, **kwargs)
    finally:
        for listener in tuple(_listeners):
            listener(None if is_shared else target, what)

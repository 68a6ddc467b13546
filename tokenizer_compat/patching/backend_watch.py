"""Discards a backend's decode table whenever the backend changes, however the change is made."""

from collections.abc import Callable
from typing import Any

from tokenizers import Tokenizer, decoders

from ..core import _decoder, decode_table
from .patcher import Args, Kwargs, Patcher, Wrapped

_watching: list[Patcher] = []


def start(patcher: Patcher) -> None:
    if _watching:
        return
    _watching.append(patcher)
    patcher.on_detach(_watching.clear)

    def forget_all(_: object) -> None:  # for what several backends may share
        _decoder.forget_tables()

    _after_call(patcher, "__setstate__", decode_table.discard)
    for name in ("add_tokens", "add_special_tokens"):
        _after_call(patcher, name, decode_table.empty)
    for name in ("train", "train_from_iterator"):
        _after_call(patcher, name, forget_all)
    for name in ("model", "normalizer", "decoder"):
        _after_setting(patcher, Tokenizer, name, decode_table.discard)
    for name in ("replacement", "prepend_scheme"):
        _after_setting(patcher, decoders.Metaspace, name, forget_all)
    _decoder.set_table_maker(decode_table.make)
    patcher.on_detach(lambda: _decoder.set_table_maker(None))


def _after_call(patcher: Patcher, name: str, forget: Callable[[Any], None]) -> None:
    def wrapper(wrapped: Wrapped, backend: Any, args: Args, kwargs: Kwargs) -> Any:
        try:
            return wrapped(*args, **kwargs)
        finally:
            forget(backend)

    patcher.wrap(Tokenizer, name, wrapper, always=True)


def _after_setting(patcher: Patcher, cls: type, name: str, forget: Callable[[Any], None]) -> None:
    stock = vars(cls)[name]

    def set_value(instance: Any, value: Any) -> None:
        try:
            stock.__set__(instance, value)
        finally:
            forget(instance)

    patcher.replace(cls, name, property(stock.__get__, set_value, doc=stock.__doc__))

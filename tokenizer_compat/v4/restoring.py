"""Ways to give a class, or a tokenizer for one call, something that it lacks."""

from collections.abc import Callable
from functools import cache, wraps
from importlib import import_module
from typing import Any

from ..patching.patcher import Function, Patcher, without_our_wrappers
from .protocols import AnyTokenizer


def restore(patcher: Patcher, cls: type, *functions: Function, **values: object) -> None:
    """Give the class each function under its own name, and each value, unless it already has that name."""
    for name, value in ({function.__name__: function for function in functions} | values).items():
        if not any(name in vars(base) for base in cls.__mro__):
            patcher.replace(cls, name, value)


def wrap_below(patcher: Patcher, cls: type, name: str, wrapper: Function) -> None:
    """Wrap a method for this class alone, where it inherits it. `Patcher.wrap` would slow its siblings down too."""

    def inherited(tokenizer: object, /, *args: Any, **kwargs: Any) -> Any:
        return getattr(super(cls, tokenizer), name)(*args, **kwargs)

    if name not in vars(cls):
        patcher.replace(cls, name, wraps(getattr(cls, name))(inherited))
    patcher.wrap(cls, name, wrapper)


class Computed:
    """A read-only property, except that an instance may set its own value, as a program written for v5 could."""

    def __init__(self, getter: Callable[[AnyTokenizer], object]) -> None:
        self._getter, self.__doc__ = getter, getter.__doc__

    def __get__(self, tokenizer: AnyTokenizer | None, owner: type | None = None) -> object:
        return self if tokenizer is None else self._getter(tokenizer)


def python_method(name: str) -> Function:
    """Return a method of v5's Python tokenizers as stock has it. Those that work on ids serve any tokenizer."""
    python_class = import_module("transformers.tokenization_python").PreTrainedTokenizer
    method: Function = without_our_wrappers(vars(python_class)[name])
    return method


def stand_in(tokenizer: AnyTokenizer, **attributes: object) -> AnyTokenizer:
    """Return a shallow copy with other attributes, for one call. Other threads go on seeing the tokenizer as it is."""
    copy: AnyTokenizer = object.__new__(_without_finalizer(type(tokenizer)))
    vars(copy).update(vars(tokenizer), **attributes)
    return copy


def _without_finalizer(cls: type) -> type:
    """Return the class of a stand-in, whose end must not close what the tokenizer itself still uses."""
    return _finalizing_nothing(cls) if hasattr(cls, "__del__") else cls


@cache
def _finalizing_nothing(cls: type) -> type:
    return type(cls.__name__, (cls,), {"__del__": lambda self: None, "__module__": cls.__module__})

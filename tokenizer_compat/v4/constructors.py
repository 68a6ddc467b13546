"""Has a fast tokenizer's constructor read the files that it is given. v5's take a vocabulary, and ignore a file."""

import inspect
import os
from collections.abc import Callable
from typing import Any

from tokenizers import AddedToken

from ..patching.patcher import Function
from ..upstream import classes
from ..upstream.protocols import Arguments
from .protocols import AnyTokenizer

_FILES = ("vocab_file", "merges_file", "tokenizer_file")
_BACKENDS = ("tokenizer_file", "tokenizer_object", "gguf_file")
_OTHER_SOURCES = ("vocab", "tokenizer_object", "gguf_file")
_ERROR_HANDLERS = ("ignore", "replace", "strict")
_FLAGS = ("add_", "clean_up", "do_", "keep_", "remove_", "split_", "tokenize_", "trim_", "use_")


def init(
    cls: type,
    is_loading: Callable[[type], bool],
    stock: Function,
    tokenizer: AnyTokenizer,
    /,
    *args: Any,
    **kwargs: Any,
) -> None:
    """Stand in for the `__init__` of `cls`. `is_loading` tells whether a load is about to supply the backend."""
    if classes.is_generic(cls.__name__):
        stock(tokenizer, *args, **(kwargs if is_loading(type(tokenizer)) else _for_generic(tokenizer, args, kwargs)))
        return
    if args and (named := _files_by_name(cls, type(tokenizer), args, kwargs)) is not None:
        args, kwargs = (), dict(**named, **kwargs)
    has_source = args or any(kwargs.get(name) is not None for name in _OTHER_SOURCES)
    if has_source or not any(map(kwargs.get, _FILES)) or is_loading(type(tokenizer)):
        stock(tokenizer, *args, **kwargs)
    else:
        from . import vocabulary_files  # most programs never get here

        vocabulary_files.build(stock, tokenizer, kwargs)


def _for_generic(tokenizer: AnyTokenizer, args: tuple[Any, ...], kwargs: Arguments) -> Arguments:
    """Return the generic class's arguments. With no backend at hand, v4 converted the `slow_tokenizer_class`."""
    has_backend = vars(tokenizer).get("_tokenizer") is not None or any(map(kwargs.get, _BACKENDS))
    if has_backend or not getattr(tokenizer, "slow_tokenizer_class", None) or not (args or kwargs.get("vocab_file")):
        return kwargs
    from . import vocabulary_files

    backend = vocabulary_files.from_python_class(tokenizer, args, kwargs)
    return kwargs if backend is None else kwargs | {"tokenizer_object": backend}


def _files_by_name(cls: Any, subclass: type, args: tuple[Any, ...], kwargs: Arguments) -> Arguments | None:
    """Return the positional arguments by name if they start with files, under the first signature that they fit."""
    from . import signatures

    first = os.fspath(args[0]) if _is_path(args[0]) else args[0]
    if first is not None and not isinstance(first, str):
        return None
    orders = signatures.of(classes.lineage(subclass))
    has_files = any(name.endswith("_file") for name in kwargs)
    if not has_files and _fits(v5s := _order_on_v5(cls), args, kwargs) and not str(first).endswith(".model"):
        needed = [name for name in _FILES[:2] if name in cls.vocab_files_names]
        orders = [[f"{name}_file" if name in ("vocab", "merges") else name for name in v5s]]
        is_complete = orders[0][: len(needed)] == needed and sum(map(_is_path, args[: len(needed)])) == len(needed)
        if not is_complete or cls.vocab_files_names.get("vocab_file", "").endswith(".model"):
            return None  # only v5 takes such a call
    return next((dict(zip(names, args, strict=False)) for names in orders if _fits(names, args, kwargs)), None)


def _order_on_v5(cls: type) -> list[str]:
    inits = (vars(base)["__init__"] for base in cls.__mro__[:-1] if "__init__" in vars(base))
    orders = (list(inspect.signature(init).parameters)[1:] for init in inits)
    return next((names for names in orders if "args" not in names), [])


def _fits(names: list[str], args: tuple[Any, ...], kwargs: Arguments) -> bool:
    given = dict(zip(names, args, strict=False))
    return len(given) == len(args) and given.keys().isdisjoint(kwargs) and all(map(_can_be, given, args))


def _can_be(name: str, value: object) -> bool:
    """Whether an argument of this name could have this value, which is all that tells one signature from another."""
    if name.endswith("_file") or name in ("vocab", "merges"):
        return value is None or (_is_path(value) and value not in _ERROR_HANDLERS) or name == "merges"
    if name == "errors":
        return value in _ERROR_HANDLERS
    if name.startswith(_FLAGS):
        return isinstance(value, int) or (value is None and name == "add_prefix_space")
    if _is_path(value) and str(value).endswith((".json", ".model", ".txt")):
        return False
    if name.endswith("_token"):
        return value is None or (isinstance(value, str | AddedToken) and value not in _ERROR_HANDLERS)
    return True


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)

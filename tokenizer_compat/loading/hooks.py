"""The places inside stock's load at which the assembly steps in, in the order in which they are reached."""

import sys
from contextlib import suppress
from typing import Any

from ..patching import matrix
from ..patching.patcher import Function, Patcher, definer
from ..pipeline import components, edits, recognition
from ..upstream.protocols import FastTokenizer
from . import load as loads
from .assembly import Assembly


def attach(patcher: Patcher, fast_class: type) -> None:
    patcher.wrap_as_seen(sys.modules[definer(fast_class, "_from_pretrained").__module__], "json.load", _json_load)
    if matrix.stock_does("rebuilds_the_pipeline"):
        patcher.wrap(fast_class, "convert_to_native_format", _convert_to_native_format)
    patcher.wrap(fast_class, "__init__", _generic_init)
    if hasattr(fast_class, "_patch_mistral_regex"):
        patcher.wrap(fast_class, "_patch_mistral_regex", _patch_mistral_regex)


def watch_stock_init(patcher: Patcher, stock_class: type) -> None:
    """Step in between a third party's `__init__` and that of the stock class below it."""
    patcher.wrap(stock_class, "__init__", _stock_init)


def _json_load(stock: Function, /, *args: Any, **kwargs: Any) -> Any:
    """Give stock the added tokens that the backend holds, for which it would parse all of tokenizer.json."""
    load = loads.current.get()
    assembly = load.assembly if load else None
    if assembly and assembly.tokenizer is None and args and getattr(args[0], "name", None) == assembly.path:
        return {"added_tokens": [{"id": i, **token.__getstate__()} for i, token in assembly.tokens.in_file.items()]}
    return stock(*args, **kwargs)


def _convert_to_native_format(stock: Function, cls: type, /, *args: Any, **kwargs: Any) -> Any:
    if (assembly := _open_assembly(cls)) is None:
        load = loads.of_class(cls)
        return stock(cls, *args, **kwargs | ({"tokenizer_file": None} if load and load.hides_tokenizer_file else {}))
    if assembly.has_foreign_init and assembly.stock_rebuilds:  # it may read the vocabulary that stock gives it
        assembly.init_arguments = stock(cls, *args, **kwargs)
    else:
        assembly.init_arguments = assembly.arguments_for_class(kwargs)
    return assembly.init_arguments


def _stock_init(stock: Function, tokenizer: FastTokenizer, /, *args: Any, **kwargs: Any) -> None:
    """Settle the pipeline before the third party's `__init__` goes on to make its own changes."""
    assembly = _open_assembly(type(tokenizer))
    if assembly is None or not assembly.has_foreign_init or assembly.has_heeded_subclass:
        stock(tokenizer, *args, **kwargs)
        return
    assembly.heed_subclass(tokenizer, args, kwargs)
    stock(tokenizer, *args, **kwargs)
    assembly.finish()


def _generic_init(stock: Function, tokenizer: FastTokenizer, /, *args: Any, **kwargs: Any) -> None:
    if (assembly := _open_assembly(type(tokenizer))) and assembly.tokenizer is None:
        kwargs = assembly.arguments_for_generic_class(tokenizer, kwargs)
    stock(tokenizer, *args, **kwargs)


def _patch_mistral_regex(stock: Function, cls: type, /, *args: Any, **kwargs: Any) -> Any:
    """Let stock make its edit only to be compared with, since the assembly has the last word."""
    assembly = _open_assembly(cls)
    if assembly and assembly.load.is_rehearsal:  # it may ask the Hub
        return args[0]
    if assembly is None:
        return stock(cls, *args, **kwargs)
    if (asked := assembly.init_arguments.get("fix_mistral_regex")) is None:  # all that stock would do is advise it
        return stock(cls, *args, **kwargs) if _needs_mistrals_regex(assembly) else args[0]
    with suppress(AttributeError, TypeError):  # on pipelines that it does not expect
        stock(cls, *args, **kwargs | {"fix_mistral_regex": asked})
    return args[0]


def _needs_mistrals_regex(assembly: Assembly) -> bool:
    split = components.find(components.read(assembly.backend), "pre_tokenizer", "Split")
    has_it = split is not None and split["pattern"].get("Regex") == edits.TEKKEN_PATTERN
    return not has_it and recognition.is_mistral(assembly.backend, assembly.load.model_type)


def _open_assembly(cls: type) -> Assembly | None:
    load = loads.of_class(cls)
    return load.assembly if load and load.assembly and load.assembly.is_open else None

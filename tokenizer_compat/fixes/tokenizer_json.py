"""Makes a load follow tokenizer.json, where v5's classes rebuild the pipeline from parts of their own.

https://github.com/huggingface/transformers/issues/45812
"""

import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar
from functools import partial
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from ..core import comparison, files, precedence, tokenizer_file
from ..patching import classes, loads, matrix, scope
from ..patching.assembly import Assembly
from ..patching.loads import Load
from ..patching.patcher import Args, Kwargs, Patcher, Wrapped, definer

_OTHER_SOURCES = ("gguf_file", "vocab", "merges", "tokenizer_object", "from_slow")

_assembly: ContextVar[Assembly | None] = ContextVar("tokenizer_compat_assembly", default=None)
_without_file: ContextVar[bool] = ContextVar("tokenizer_compat_without_file", default=False)
_lock = threading.Lock()


def attach(patcher: Patcher, module: ModuleType) -> None:
    fast_class = module.PreTrainedTokenizerFast
    patcher.wrap(fast_class, "__init__", _base_init)
    if matrix.stock_does("rebuilds_the_pipeline"):
        patcher.wrap(fast_class, "convert_to_native_format", _convert_to_native_format)
    if hasattr(fast_class, "_patch_mistral_regex"):
        patcher.wrap(fast_class, "_patch_mistral_regex", _patch_mistral_regex)
    patcher.wrap_json_load(sys.modules[definer(fast_class, "_from_pretrained").__module__], _json_load)

    watched: set[type] = set()

    def watch(stock_class: type) -> None:
        with _lock:
            if stock_class not in watched:
                watched.add(stock_class)
                patcher.wrap(stock_class, "__init__", partial(_stock_init, stock_class))

    loads.add_step(patcher, fast_class, partial(_load, fast_class, watch))


def _load(fast_class: type, watch: Callable[[type], None], load: Load, proceed: Callable[[], Any]) -> Any:
    path = load.arguments.get("tokenizer_file") or load.files.get("tokenizer_file")
    load.left_to_stock = _reason_to_leave(load, path)
    if load.left_to_stock or path is None:
        return _with(None, proceed)
    if _switches_the_file_off(load):
        return _load_vocabulary_files(load, path, proceed)

    as_given = dict(load.passed)
    load.passed["tokenizer_file"] = str(path)  # through 5.8.0, a stale path in the config would win
    load.files["tokenizer_file"] = str(path)
    _keep_both_kinds_of_special_tokens(load)
    assembly = Assembly(load, fast_class, str(path))
    if assembly.has_foreign_init:
        watch(assembly.stock_class)
    try:
        tokenizer = _with(assembly, proceed)
        assembly.finish()
    except files.BrokenFile:
        raise
    except Exception as error:
        failure = f"{load.cls.__name__} cannot be built around its tokenizer.json ({type(error).__name__}: {error})"
    else:
        return tokenizer
    load.passed, load.left_to_stock = as_given, failure
    load.changes.clear()
    tokenizer = _with(None, proceed)  # raises stock's own error where the call itself was at fault
    load.warn_once(f"left as stock loads it, which may differ from its files: {failure}")
    return tokenizer


def _with(assembly: Assembly | None, proceed: Callable[[], Any]) -> Any:
    with scope.setting(_assembly, assembly):
        return proceed()


def _reason_to_leave(load: Load, path: str | None) -> str | None:
    for key in _OTHER_SOURCES:
        if load.arguments.get(key) not in (None, False):
            return f"the argument {key} says what to build from"
    if path is None:
        return "it has no tokenizer.json"
    if not os.path.isfile(path):
        raise FileNotFoundError(f"tokenizer_file {path} does not exist")
    return next(
        (
            f"{name}: {classes.LEFT_TO_STOCK[name]}"
            for name in classes.lineage(load.cls)
            if name in classes.LEFT_TO_STOCK
        ),
        None,
    )


def _switches_the_file_off(load: Load) -> bool:
    """`"tokenizer_file": null` counts only where the class has something else that it can read."""
    if load.arguments.get("tokenizer_file") or load.config.get("tokenizer_file", "") is not None:
        return False
    vocab_file = load.files.get("vocab_file")
    if not vocab_file or classes.lineage(load.cls)[0] in precedence.GENERIC_CLASSES:
        return False
    return not vocab_file.endswith(".model") or all(map(_is_installed, ("sentencepiece", "google.protobuf")))


def _is_installed(module: str) -> bool:
    with suppress(ModuleNotFoundError):
        return find_spec(module) is not None
    return False


def _load_vocabulary_files(load: Load, path: str, proceed: Callable[[], Any]) -> Any:
    load.left_to_stock = 'its config says "tokenizer_file": null, so it is built from its vocabulary files'
    if not matrix.stock_does("rebuilds_the_pipeline"):
        return _with(None, proceed)
    if classes.lineage(load.cls)[0] in precedence.BOS_EOS_CLASSES:  # v5 drops these once it has seen the file
        load.passed = {
            key: load.config[key] for key in ("add_bos_token", "add_eos_token") if key in load.config
        } | load.passed
    with scope.setting(_without_file, True):
        tokenizer = _with(None, proceed)
    if tokenizer_file.read(path).get_vocab(False) != tokenizer._tokenizer.get_vocab(False):
        load.changes.append(comparison.change("model", "the vocabulary in tokenizer.json", "the vocabulary files"))
    return tokenizer


def _keep_both_kinds_of_special_tokens(load: Load) -> None:
    """Up to 5.8, v5 drops the list of a config that also has named ones, as every config saved by v4 has."""
    listed, named = load.config.get("additional_special_tokens"), load.config.get("extra_special_tokens")
    given = {"additional_special_tokens", "extra_special_tokens"}.intersection(load.passed)
    if listed and isinstance(named, dict) and not given and matrix.stock_does("rebuilds_the_pipeline"):
        load.passed = named | {"extra_special_tokens": listed} | load.passed


def _open_for(cls: type) -> Assembly | None:
    assembly = _assembly.get()
    return assembly if assembly and assembly.open and assembly.load.cls is cls else None


def _convert_to_native_format(wrapped: Wrapped, cls: type, args: Args, kwargs: Kwargs) -> Any:
    if (assembly := _open_for(cls)) is None:
        return wrapped(*args, **kwargs | ({"tokenizer_file": None} if _without_file.get() else {}))
    # A third party's class may read the vocabulary that stock gives it.
    foreign = assembly.has_foreign_init and assembly.stock_rebuilds
    assembly.given = wrapped(*args, **kwargs) if foreign else assembly.class_arguments(kwargs)
    return assembly.given


def _stock_init(stock_class: type, wrapped: Wrapped, tokenizer: Any, args: Args, kwargs: Kwargs) -> None:
    """Only under a third party's `__init__`: the pipeline is settled before that goes on to make its own changes."""
    assembly = _open_for(type(tokenizer))
    if assembly is None or assembly.stock_class is not stock_class or assembly.tokenizer is not None:
        wrapped(*args, **kwargs)
        return
    assembly.heed_subclass(tokenizer, args, kwargs)
    wrapped(*args, **kwargs)
    assembly.finish()


def _base_init(wrapped: Wrapped, tokenizer: Any, args: Args, kwargs: Kwargs) -> None:
    if (assembly := _open_for(type(tokenizer))) and assembly.tokenizer is None:
        kwargs = assembly.base_arguments(tokenizer, kwargs)
    wrapped(*args, **kwargs)


def _patch_mistral_regex(wrapped: Wrapped, cls: type, args: Args, kwargs: Kwargs) -> Any:
    """Stock's edit is made only to be compared with: `finish` has the last word."""
    assembly = _open_for(cls)
    if assembly and assembly.load.rehearsal:  # it may ask the Hub
        return args[0]
    if assembly is None or (asked := assembly.given.get("fix_mistral_regex")) is None:
        return wrapped(*args, **kwargs)
    with suppress(AttributeError, TypeError):  # on pipelines that it does not expect
        wrapped(*args, **kwargs | {"fix_mistral_regex": asked})
    return args[0]


def _json_load(wrapped: Wrapped, _: None, args: Args, kwargs: Kwargs) -> Any:
    """Stock parses all of tokenizer.json in Python to read the added tokens, which the backend already holds."""
    assembly = _assembly.get()
    if assembly and assembly.tokenizer is None and args and getattr(args[0], "name", None) == assembly.path:
        return {"added_tokens": [{"id": i, **token.__getstate__()} for i, token in assembly.tokens.in_file.items()]}
    return wrapped(*args, **kwargs)

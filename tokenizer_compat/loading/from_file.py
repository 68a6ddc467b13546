"""Builds a tokenizer from its tokenizer.json, or decides that the file cannot or must not be followed."""

import os
import sys
from contextlib import suppress
from importlib.util import find_spec

from tokenizers import Tokenizer

from ..patching import matrix
from ..pipeline import files, tokenizer_file
from ..pipeline.changes import change
from ..upstream import callers, classes, extra_tokens
from ..upstream.protocols import FastTokenizer
from . import announcements, hooks
from .assembly import Assembly
from .load import Load


def build(load: Load) -> FastTokenizer:
    """Return a tokenizer of stock's class that follows the file. Where it cannot, `load` says why."""
    path = load.caller_arguments.get("tokenizer_file") or load.files.get("tokenizer_file")
    load.left_to_stock = _reason_to_leave(load, path)
    if load.left_to_stock:
        return load.build()
    if _switches_the_file_off(load):
        return _from_vocabulary_files(load, str(path))

    stock_arguments = dict(load.stock_arguments)
    _prepare_arguments(load, str(path))
    assembly = Assembly(load, str(path))
    try:
        return _assemble(load, assembly)
    except files.BrokenFile:
        raise
    except Exception as error:
        failure = f"{load.cls.__name__} cannot be built around its tokenizer.json ({type(error).__name__}: {error})"
    load.stock_arguments, load.left_to_stock = stock_arguments, failure
    load.changes.clear()
    tokenizer = load.build()  # raises stock's own error where the call itself was at fault
    announcements.warn_once(load, f"left as stock loads it, which may differ from its files: {failure}")
    return tokenizer


def hand_to_other_library(tokenizer: FastTokenizer) -> None:
    """Give the backend to the class that another library has put in the place of `Tokenizer`, as fastokens does."""
    theirs = sys.modules[classes.generic_base(type(tokenizer)).__module__].TokenizerFast
    if isinstance(theirs, type) and not issubclass(theirs, Tokenizer):
        tokenizer._tokenizer = theirs.from_str(tokenizer._tokenizer.to_str())  # type: ignore[attr-defined]


def _reason_to_leave(load: Load, path: str | None) -> str | None:
    if load.other_source:
        return f"the argument {load.other_source} says what to build from"
    if path is None:
        return "it has no tokenizer.json"
    if not os.path.isfile(path):
        raise FileNotFoundError(f"tokenizer_file {path} does not exist")
    return load.traits.left_to_stock and f"{classes.lineage(load.cls)[0]}: {load.traits.left_to_stock}"


def _prepare_arguments(load: Load, path: str) -> None:
    load.files["tokenizer_file"] = load.stock_arguments["tokenizer_file"] = path  # or a stale path in the config wins
    if load.caller_arguments.get("legacy") is False and callers.package() == "tensorrt_llm":
        del load.caller_arguments["legacy"], load.stock_arguments["legacy"]  # it passes that to every load
    # v5 drops the list of a config that also has named tokens, as every config that v4 saved has.
    extra = extra_tokens.read(load.config)
    has_both = extra.listed and isinstance(load.config.get("extra_special_tokens"), dict)
    is_given = load.stock_arguments.keys() & extra_tokens.KEYS
    if has_both and not is_given and matrix.stock_does("lists_extra_special_tokens"):
        load.stock_arguments = extra.for_v5() | load.stock_arguments


def _assemble(load: Load, assembly: Assembly) -> FastTokenizer:
    if assembly.has_foreign_init:
        hooks.watch_stock_init(load.fixes["tokenizer_json"], assembly.stock_class)
    load.assembly = assembly
    try:
        tokenizer = load.build()
        assembly.finish()
    finally:
        load.assembly = None
    return tokenizer


def _switches_the_file_off(load: Load) -> bool:
    """Whether the config says `"tokenizer_file": null`, and the class has something else that it can read."""
    if load.caller_arguments.get("tokenizer_file") or load.config.get("tokenizer_file", "") is not None:
        return False
    vocab_file = load.files.get("vocab_file")
    if not vocab_file or classes.is_generic(classes.lineage(load.cls)[0]):
        return False
    return not vocab_file.endswith(".model") or all(map(_is_installed, ("sentencepiece", "google.protobuf")))


def _is_installed(module: str) -> bool:
    with suppress(ModuleNotFoundError):
        return find_spec(module) is not None
    return False


def _from_vocabulary_files(load: Load, path: str) -> FastTokenizer:
    load.left_to_stock = 'its config says "tokenizer_file": null, so it is built from its vocabulary files'
    if not matrix.stock_does("ignores_a_null_tokenizer_file"):
        return load.build()
    edges = [key for key in ("add_bos_token", "add_eos_token") if key in load.traits.config_keys and key in load.config]
    load.stock_arguments = {key: load.config[key] for key in edges} | load.stock_arguments  # which stock would drop
    load.hides_tokenizer_file = True
    tokenizer = load.build()
    if tokenizer_file.read(path).get_vocab(False) != tokenizer._tokenizer.get_vocab(False):
        load.changes.append(change("vocabulary", "model", "the vocabulary in tokenizer.json", "the vocabulary files"))
    return tokenizer

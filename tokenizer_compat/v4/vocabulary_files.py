"""Builds a fast tokenizer from the files that its constructor was given.

v5 reads the vocabulary as it does in a load. The rest of the pipeline comes from the class's converter, which v5 still
has and which is what v4 built it with.
"""

import os
from types import SimpleNamespace
from typing import Any

from tokenizers import AddedToken, Tokenizer, models
from transformers.convert_slow_tokenizer import SLOW_TO_FAST_CONVERTERS, convert_slow_tokenizer

from ..patching.patcher import Function
from ..pipeline import components, edits, files, tokenizer_file
from ..upstream import classes, flags
from ..upstream.protocols import Arguments
from ..vocabulary import sentencepiece_model
from . import defaults
from .protocols import AnyTokenizer

_UNIGRAM = 1  # a kind of SentencePiece model
_CONTROL, _USER_DEFINED = 3, 4  # kinds of SentencePiece pieces


def build(stock_init: Function, tokenizer: AnyTokenizer, arguments: Arguments) -> None:
    """Run a stock `__init__` on the content of `tokenizer_file`, or else of `vocab_file` and `merges_file`."""
    cls: Any = next(filter(classes.is_stock, type(tokenizer).__mro__))
    arguments = {
        name: os.fspath(value) if isinstance(value, os.PathLike) else value for name, value in arguments.items()
    }
    if arguments.get("tokenizer_file"):
        _from_tokenizer_file(cls, stock_init, tokenizer, arguments)
        return
    for name in ("vocab_file", "merges_file"):
        if name in cls.vocab_files_names and not os.path.isfile(arguments.get(name) or ""):
            raise _unreadable(cls, name, arguments.get(name))
    arguments = defaults.applied(cls, arguments)
    options = classes.defaults(cls) | arguments
    converter = _converter(cls, options, tokenizer)
    stock_init(tokenizer, **_with_vocabulary(cls, converter, arguments))
    if converter and not classes.traits(cls).left_to_stock:
        _take_pipeline(converter, tokenizer)


def from_python_class(tokenizer: AnyTokenizer, args: tuple[Any, ...], arguments: Arguments) -> Tokenizer | None:
    """Return the conversion of a subclass's `slow_tokenizer_class`, if that class has a converter."""
    python_class: Any = getattr(tokenizer, "slow_tokenizer_class", None)
    is_fast = hasattr(python_class, "backend_tokenizer")
    if not is_fast and python_class.__name__ not in SLOW_TO_FAST_CONVERTERS:
        return None
    original = python_class(*args, **{key: value for key, value in arguments.items() if key not in ("vocab", "merges")})
    backend: Tokenizer = original.backend_tokenizer if is_fast else convert_slow_tokenizer(original)
    return backend


def _unreadable(cls: type, name: str, path: object) -> Exception:
    if not path:
        return ValueError(f"{cls.__name__} needs {name} too, unless it is given tokenizer_file.")
    return FileNotFoundError(f"{cls.__name__}: {name} {path} is not a file. For a checkpoint, use from_pretrained.")


def _from_tokenizer_file(cls: Any, stock_init: Function, tokenizer: AnyTokenizer, arguments: Arguments) -> None:
    """Build around the file's pipeline. Stock reads it, but ignores the arguments and may replace a part."""
    if not os.path.isfile(path := arguments["tokenizer_file"]):
        raise _unreadable(cls, "tokenizer_file", path)
    backend = tokenizer_file.read(path)
    wanted = edits.edited(components.read(backend), arguments)
    others = {name: value for name, value in arguments.items() if name != "tokenizer_file"}
    if "PegasusTokenizer" in classes.lineage(cls):  # which fails on its own default vocabulary
        others["vocab"] = [("", 0.0), (str((classes.defaults(cls) | arguments)["unk_token"]), 0.0)]
    stock_init(tokenizer, tokenizer_object=backend, **others)
    built = components.read(tokenizer._tokenizer)
    if classes.traits(cls).owns_post_processor or not wanted["post_processor"] or _sets_edges(arguments):
        wanted["post_processor"] = built["post_processor"]
    if not classes.traits(cls).left_to_stock:
        components.write(tokenizer._tokenizer, wanted, built)


def _sets_edges(arguments: Arguments) -> bool:
    return "add_bos_token" in arguments or "add_eos_token" in arguments


class _Original:
    """What a converter takes for v4's Python tokenizer: it has the options, and no vocabulary to convert."""

    def __init__(self, options: Arguments, tokenizer: AnyTokenizer) -> None:
        self._tokenizer = tokenizer
        tokens = {name: str(value) for name, value in options.items() if isinstance(value, AddedToken)}
        vars(self).update(options | tokens, encoder={}, bpe_ranks={}, vocab={}, _extra_ids=options.get("extra_ids", 0))
        self.mask_token_id = 0  # Pegasus's asks, before there is a vocabulary, whether it is among the first ids
        if "do_lower_case" in options:
            self.basic_tokenizer = SimpleNamespace(**{"tokenize_chinese_chars": True, "strip_accents": None} | options)

    def __getattr__(self, name: str) -> Any:
        if name in ("add_prefix_space", "legacy"):  # where v4's class had no such option, the converter has a default
            raise AttributeError(name)
        return getattr(self._tokenizer, name)


def _converter(cls: type, options: Arguments, tokenizer: AnyTokenizer) -> Any:
    kind = next(filter(None, map(SLOW_TO_FAST_CONVERTERS.get, classes.lineage(cls))), None)
    return kind and kind(_Original(options, tokenizer))


def _with_vocabulary(cls: Any, converter: Any, arguments: Arguments) -> Arguments:
    """Return the arguments with the vocabulary and the merges as v5's `__init__` takes them."""
    path = arguments["vocab_file"]
    if proto := getattr(converter, "proto", None):
        if proto.trainer_spec.model_type == _UNIGRAM:
            return arguments | {"vocab": converter.vocab(proto)}
        return arguments | {"vocab": cls.convert_to_native_format(**arguments)["vocab"], "merges": []}
    if cls.model is models.WordPiece:
        return arguments | {"vocab": _lines(path)}
    if cls.model is models.BPE and arguments.get("merges_file"):
        return arguments | {"vocab": files.read_json(path), "merges": _merges(arguments["merges_file"])}
    return dict(cls.convert_to_native_format(**arguments))


def _lines(path: str) -> dict[str, int]:
    with open(path, encoding="utf-8-sig") as file:
        return {line.rstrip("\n"): index for index, line in enumerate(file)}


def _merges(path: str) -> list[tuple[str, ...]]:
    return [tuple(line.split()[:2]) for line in _lines(path) if line.strip() and not line.startswith("#version")]


def _take_pipeline(converter: Any, tokenizer: AnyTokenizer) -> None:
    """Give the tokenizer each part of the pipeline that the converter builds."""
    backend = tokenizer._tokenizer
    pieces = converter.proto.pieces if hasattr(converter, "proto") else ()
    if pieces and isinstance(backend.model, models.BPE):  # v5 would order the merges by id, and not by score
        backend.model = sentencepiece_model.model(converter.proto, backend.model)
    converter.tokenizer = lambda proto: Tokenizer(models.BPE())
    built, wanted = components.read(backend), components.read(converter.converted())
    if classes.traits(type(tokenizer)).owns_post_processor or not wanted["post_processor"]:
        wanted["post_processor"] = built["post_processor"]
    components.write(backend, wanted, built)
    held = {token.content for token in backend.get_added_tokens_decoder().values()}
    marked = (piece for piece in pieces if piece.type in (_CONTROL, _USER_DEFINED) and piece.piece not in held)
    backend.add_tokens([AddedToken(piece.piece, normalized=False, special=piece.type == _CONTROL) for piece in marked])
    flags.follow_post_processor(tokenizer, wanted["post_processor"])

"""xgrammar misreads the added words that have a guard."""

from functools import partial
from types import ModuleType
from typing import Any

from ..engines import seams, xgrammar_names
from ..patching.patcher import Function, Patcher
from ..pipeline import backends
from ..upstream import wrappers


def attach(patcher: Patcher, module: ModuleType) -> None:
    info = module.TokenizerInfo
    patcher.wrap_static(info, "from_huggingface", partial(_from_huggingface, patcher))
    patcher.wrap_static(info, "from_vocab_and_metadata", _from_vocab_and_metadata)
    patcher.wrap(info, "__init__", _init)


def _from_huggingface(patcher: Patcher, stock: Function, /, tokenizer: object, *args: Any, **kwargs: Any) -> Any:
    with seams.or_fail(patcher):
        xgrammar_names.note(backends.readable(tokenizer.backend_tokenizer) if wrappers.is_fast(tokenizer) else None)
    return stock(tokenizer, *args, **kwargs)


def _from_vocab_and_metadata(stock: Function, /, encoded_vocab: list[str | bytes], *args: Any, **kwargs: Any) -> Any:
    return stock(xgrammar_names.corrected(encoded_vocab), *args, **kwargs)


def _init(stock: Function, info: object, /, encoded_vocab: list[str | bytes], *args: Any, **kwargs: Any) -> None:
    vocab_type = args[0] if args else kwargs.get("vocab_type")
    is_raw = getattr(vocab_type, "name", "RAW") == "RAW"  # there a name is its own text
    stock(info, encoded_vocab if is_raw else xgrammar_names.corrected(encoded_vocab), *args, **kwargs)

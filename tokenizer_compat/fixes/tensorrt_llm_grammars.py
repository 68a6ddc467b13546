"""TensorRT-LLM gives xgrammar and llguidance a tokenizer's JSON itself, past the functions that their fixes patch."""

from functools import partial
from types import ModuleType
from typing import Any

from tokenizers import Tokenizer

from ..engines import llguidance_tokenizer, seams, xgrammar_names
from ..patching.patcher import Function, Patcher


def attach(patcher: Patcher, module: ModuleType) -> None:
    patcher.wrap(module.XGrammarMatcherFactory, "__init__", partial(_note_tokenizer, patcher))
    patcher.wrap_as_seen(module, "llguidance.LLTokenizer", partial(llguidance_tokenizer.make, patcher))


def _note_tokenizer(patcher: Patcher, stock: Function, factory: object, /, *args: Any, **kwargs: Any) -> None:
    with seams.or_fail(patcher):
        serialized = (args[0] if args else kwargs["guided_decoding_config"]).tokenizer_str
        xgrammar_names.note(Tokenizer.from_str(serialized) if serialized else None)
    stock(factory, *args, **kwargs)

"""TensorRT-LLM records the ids of "London" alone, so " London" passes.

https://github.com/NVIDIA/TensorRT-LLM/issues/15706
"""

from functools import partial
from types import ModuleType
from typing import Any

from ..bad_words import spellings
from ..engines import seams
from ..patching.patcher import Function, Patcher


def attach(patcher: Patcher, module: ModuleType) -> None:
    seams.require(module.SamplingParams, "bad", "_bad_word_ids")
    patcher.wrap(module.SamplingParams, "_setup", partial(_setup, patcher))


def _setup(patcher: Patcher, stock: Function, params: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Add each bad word's form after a space. Both of stock's signatures take the tokenizer first."""
    result = stock(params, *args, **kwargs)
    with seams.or_fail(patcher):
        if params.bad and params._bad_word_ids:
            words = [params.bad] if isinstance(params.bad, str) else params.bad
            tokenizer = args[0] if args else kwargs["tokenizer"]
            params._bad_word_ids += spellings.spaced_forms(tokenizer, words, params._bad_word_ids)
    return result

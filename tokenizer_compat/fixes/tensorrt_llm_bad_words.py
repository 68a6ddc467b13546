"""TensorRT-LLM records the ids of "London" alone, so " London" passes.

https://github.com/NVIDIA/TensorRT-LLM/issues/15706
"""

from types import ModuleType
from typing import Any

from ..bad_words import spellings
from ..patching.patcher import Function, Patcher


def attach(patcher: Patcher, module: ModuleType) -> None:
    patcher.wrap(module.SamplingParams, "_setup", _setup)


def _setup(stock: Function, params: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Of its two signatures, both take the tokenizer first."""
    result = stock(params, *args, **kwargs)
    if params.bad and params._bad_word_ids:
        words = [params.bad] if isinstance(params.bad, str) else params.bad
        tokenizer = args[0] if args else kwargs["tokenizer"]
        params._bad_word_ids += spellings.spaced_forms(tokenizer, words, params._bad_word_ids)
    return result

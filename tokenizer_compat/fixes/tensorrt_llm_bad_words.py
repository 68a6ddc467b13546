"""TensorRT-LLM records the ids of "London" alone, so " London" passes.

https://github.com/NVIDIA/TensorRT-LLM/issues/15706
"""

from types import ModuleType
from typing import Any

from ..core import word_forms
from ..patching.patcher import Args, Kwargs, Patcher, Wrapped


def attach(patcher: Patcher, module: ModuleType) -> None:
    patcher.wrap(module.SamplingParams, "_setup", _setup)


def _setup(wrapped: Wrapped, params: Any, args: Args, kwargs: Kwargs) -> Any:
    """Of its two signatures, both take the tokenizer first."""
    result = wrapped(*args, **kwargs)
    if params.bad and params._bad_word_ids:
        words = [params.bad] if isinstance(params.bad, str) else params.bad
        tokenizer = args[0] if args else kwargs["tokenizer"]
        params._bad_word_ids += word_forms.spaced_forms(tokenizer, words, params._bad_word_ids)
    return result

"""Says at start-up that the default sampler of this TensorRT-LLM ignores bad words.

https://github.com/NVIDIA/TensorRT-LLM/pull/16052
"""

from functools import partial
from types import ModuleType
from typing import Any

from ..engines import notices, seams
from ..patching.patcher import Function, Patcher


def attach(patcher: Patcher, module: ModuleType) -> None:
    patcher.wrap(module.BaseLLM, "__init__", partial(_init, patcher))


def _init(patcher: Patcher, stock: Function, llm: Any, /, *args: Any, **kwargs: Any) -> None:
    stock(llm, *args, **kwargs)
    with seams.or_fail(patcher):
        if notices.runs_on_pytorch(llm.args) and not _has_the_cpp_sampler(llm.args):
            notices.say(
                "the default sampler of this TensorRT-LLM ignores bad and bad_token_ids. Upgrade, or use "
                "tokenizer_compat.engines.tensorrt_llm.BadWordsLogitsProcessor."
            )


def _has_the_cpp_sampler(settings: Any) -> bool:
    """Whether the one that heeds bad words is chosen, under either name that the setting has had."""
    chosen = getattr(settings, "sampler_type", None)
    return getattr(chosen, "value", chosen) == "TRTLLMSampler" or getattr(settings, "enable_trtllm_sampler", False)

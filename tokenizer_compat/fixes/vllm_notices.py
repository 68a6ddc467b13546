"""Says at start-up where vLLM is set up so that a fix cannot reach, or so that it ignores bad words."""

from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any

from ..engines import notices, seams
from ..patching import matrix
from ..patching.patcher import Function, Patcher


def attach(patcher: Patcher, module: ModuleType) -> None:
    patcher.wrap(module.EngineArgs, "create_engine_config", partial(_create_engine_config, patcher))


def _create_engine_config(patcher: Patcher, stock: Function, arguments: object, /, *args: Any, **kwargs: Any) -> Any:
    config = stock(arguments, *args, **kwargs)  # by now vLLM has written its choices into its variables
    with seams.or_fail(patcher):
        envs = import_module("vllm.envs")
        is_offline = getattr(args[0] if args else kwargs.get("usage_context"), "name", None) == "LLM_CLASS"
        if getattr(envs, "VLLM_USE_RUST_FRONTEND", False) and not is_offline:
            notices.say_it_tokenizes_in_rust("vLLM's Rust frontend", "VLLM_USE_RUST_FRONTEND")
        if matrix.stock_does("has_the_v0_engine", "vllm") and not envs.VLLM_USE_V1:
            notices.say(
                "vLLM's V0 engine lists bad words where no fix reaches, so that they can pass after a space. "
                "Use its V1 engine (VLLM_USE_V1=1)."
            )
        if matrix.stock_does("ignores_bad_words_in_the_v2_runner", "vllm") and envs.VLLM_USE_V2_MODEL_RUNNER:
            notices.say("this vLLM's V2 runner ignores bad_words and the exact ban. Set VLLM_USE_V2_MODEL_RUNNER=0.")
    return config

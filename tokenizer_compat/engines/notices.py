"""Says once, as an engine starts, what the shim cannot do for it and what the user can."""

import logging
from functools import cache
from typing import Any

logger = logging.getLogger("tokenizer_compat")


@cache
def say(notice: str) -> None:
    logger.warning("tokenizer_compat: %s", notice)


def say_it_tokenizes_in_rust(server: str, variable: str) -> None:
    say(
        f"{server} tokenizes outside Python, where no fix reaches. Set {variable}=0 to have them. Otherwise it reads "
        "tokenizer.json itself: serve a folder that `tokenizer-compat repair` has written."
    )


def runs_on_pytorch(settings: Any) -> bool:
    """Whether these arguments of TensorRT-LLM's `LLM` choose its PyTorch backend, and not a TensorRT engine."""
    return getattr(settings, "backend", "pytorch") in ("pytorch", "_autodeploy")

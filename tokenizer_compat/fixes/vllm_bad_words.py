"""vLLM keeps a bad word's form after a space only where it has as many tokens as the bare form."""

import logging
import sys
from importlib import import_module
from types import ModuleType
from typing import Any

from ..bad_words import spellings
from ..patching import matrix
from ..patching.patcher import Function, Patcher

logger = logging.getLogger("tokenizer_compat")

_MAX_FORMS, _MAX_TOKENS = "VLLM_MAX_NUM_BAD_WORDS", "VLLM_MAX_BAD_WORDS_TOTAL_TOKENS"


def attach(patcher: Patcher, module: ModuleType) -> None:
    patcher.wrap(module.SamplingParams, "update_from_tokenizer", _update_from_tokenizer)


def _update_from_tokenizer(stock: Function, params: Any, /, *args: Any, **kwargs: Any) -> Any:
    result = stock(params, *args, **kwargs)
    listed = params._bad_words_token_ids
    if not params.bad_words or not listed:
        return result
    tokenizer = args[0] if args else kwargs["tokenizer"]
    caps = _caps()
    tokens = sum(map(len, listed))
    left_out: dict[str, int] = {}
    for ids in spellings.spaced_forms(tokenizer, params.bad_words, listed):
        if max(ids) > getattr(tokenizer, "max_token_id", sys.maxsize):
            continue
        cap = (
            _MAX_FORMS
            if len(listed) >= caps[_MAX_FORMS]
            else _MAX_TOKENS
            if tokens + len(ids) > caps[_MAX_TOKENS]
            else None
        )
        if cap:
            left_out[cap] = left_out.get(cap, 0) + 1
        else:
            listed.append(ids)
            tokens += len(ids)
    if left_out:
        logger.warning(
            "tokenizer_compat: %d forms of bad words after a space did not fit, and are not banned. Raise %s.",
            sum(left_out.values()),
            " and ".join(f"{cap} (now {caps[cap]})" for cap in left_out),
        )
    return result


def _caps() -> dict[str, int]:
    """The worker checks these again. Before they were settings, one worker had them as constants."""
    envs = import_module("vllm.envs")
    fixed = matrix.read()["vllm_caps"]
    capped = matrix.stock_does("caps_bad_words", "vllm")
    return {name: getattr(envs, name, fixed[name] if capped else sys.maxsize) for name in (_MAX_FORMS, _MAX_TOKENS)}

"""vLLM keeps a bad word's form after a space only where it has as many tokens as the bare form."""

import logging
import sys
from collections import Counter
from functools import partial
from types import ModuleType
from typing import Any

from ..bad_words import spellings
from ..engines import seams, vllm_caps
from ..patching.patcher import Function, Patcher
from ..upstream.protocols import Codec

logger = logging.getLogger("tokenizer_compat")


def attach(patcher: Patcher, module: ModuleType) -> None:
    if module.__name__ == "vllm.sampling_params":
        seams.require(module.SamplingParams, "bad_words", "_bad_words_token_ids")
        vllm_caps.in_force()  # fails now if a setting has another name
        patcher.wrap(module.SamplingParams, "update_from_tokenizer", partial(_update_from_tokenizer, patcher))
    else:
        patcher.wrap(module.InputProcessor, "__init__", partial(_note_runner, patcher))


def _note_runner(patcher: Patcher, stock: Function, processor: Any, /, *args: Any, **kwargs: Any) -> None:
    stock(processor, *args, **kwargs)
    with seams.or_fail(patcher):
        vllm_caps.note_runner(processor.vllm_config.use_v2_model_runner)


def _update_from_tokenizer(patcher: Patcher, stock: Function, params: Any, /, *args: Any, **kwargs: Any) -> Any:
    result = stock(params, *args, **kwargs)
    with seams.or_fail(patcher):
        if params.bad_words and (listed := params._bad_words_token_ids):
            listed += _forms_that_fit(args[0] if args else kwargs["tokenizer"], params.bad_words, listed)
    return result


def _forms_that_fit(tokenizer: Codec, words: list[str], listed: list[list[int]]) -> list[list[int]]:
    """Return the forms after a space that `listed` lacks, as far as the caps allow, and warn of the rest."""
    form_cap, token_cap = vllm_caps.in_force()
    highest_id = getattr(tokenizer, "max_token_id", sys.maxsize)
    tokens = sum(map(len, listed))
    added: list[list[int]] = []
    left_out: Counter[str] = Counter()
    for ids in spellings.spaced_forms(tokenizer, words, listed):
        if max(ids) > highest_id:
            continue
        if len(listed) + len(added) >= form_cap.most:
            left_out[form_cap.cure] += 1
        elif tokens + len(ids) > token_cap.most:
            left_out[token_cap.cure] += 1
        else:
            added.append(ids)
            tokens += len(ids)
    if left_out:
        message = "tokenizer_compat: %d forms of bad words after a space did not fit, and are not banned: %s."
        logger.warning(message, left_out.total(), " and ".join(left_out))
    return added

"""The exact ban in TensorRT-LLM, for `SamplingParams(logits_processor=...)`."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext
from typing import Any

import torch
from tensorrt_llm.sampling_params import LogitsProcessor

from ..bad_words import masking
from ..bad_words.ban import Ban
from . import requests
from .notices import runs_on_pytorch


class BadWordsLogitsProcessor(LogitsProcessor):  # type: ignore[misc]
    """Bans `words` in the requests to `llm` that are given it, with the options of the processor for transformers.

    It travels to the workers in a pickle, with the bytes of the vocabulary, which each of them indexes once.
    """

    def __init__(
        self, llm: Any, words: str | Iterable[str], *, whole_word: bool = True, ignore_case: bool = False
    ) -> None:
        self._request = requests.checked(words, whole_word, ignore_case)
        if obstacle := _obstacle(llm):
            raise ValueError(f"the exact ban does not work with {obstacle}")
        self._lexicon = requests.lexicon_of(llm.tokenizer)
        self._ban: Ban | None = None  # made in the worker

    def __call__(
        self,
        req_id: int,
        logits: torch.Tensor,
        token_ids: Sequence[Sequence[int]],
        stream_ptr: int | None,
        client_id: int | None,
    ) -> None:
        """Mask the logits in place. Both they and `token_ids` have a row for each beam."""
        if not self._request.words:
            return
        ban = self._ban = self._ban or requests.ban_for(self._lexicon, self._request)
        banned = {beam: ban.after(requests.recent_in(ids)) for beam, ids in enumerate(token_ids)}
        with nullcontext() if stream_ptr is None else torch.cuda.stream(torch.cuda.ExternalStream(stream_ptr)):
            masking.mask(logits.view(len(token_ids), -1), banned)


def _obstacle(llm: Any) -> str | None:
    """Return the setting under which a processor would not see a sequence's real ids, and what to do about it."""
    settings = llm.args
    if llm.tokenizer is None:
        return "skip_tokenizer_init, since it needs the tokenizer"
    if settings.speculative_config is not None:
        return "speculative decoding, whose drafts no processor sees: leave out speculative_config"
    if not runs_on_pytorch(settings):
        return None
    if not settings.disable_overlap_scheduler:
        return "the overlap scheduler, which hides the latest token: pass disable_overlap_scheduler=True"
    if (settings.max_beam_width or 1) > 1:
        return "beam search on this backend, which can give a processor another beam's ids: leave out max_beam_width"
    return None

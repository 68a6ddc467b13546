"""`BadWordsLogitsProcessor`: a ban that holds under any tokenization."""

import math
from collections.abc import Iterable
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy

from ..pipeline import backends
from ..upstream import wrappers
from ..upstream.protocols import Codec
from ..vocabulary import token_bytes
from . import spellings
from .automaton import Ban

if not TYPE_CHECKING and find_spec("torch"):
    from transformers import LogitsProcessor
else:
    LogitsProcessor = object


class BadWordsLogitsProcessor(LogitsProcessor):
    """Masks exactly the tokens after which the text would hold one of `words`.

    By default a word must stand between boundaries, except in scripts that are written without spaces.
    `whole_word=False` bans substrings, and `ignore_case=True` folds case. It keeps no state between steps, and knows
    the tokens that the tokenizer has when it is made.
    """

    def __init__(
        self, tokenizer: Codec, words: str | Iterable[str], *, whole_word: bool = True, ignore_case: bool = False
    ) -> None:
        listed = spellings.as_words(words)
        if not wrappers.is_fast(inner := wrappers.unwrapped(tokenizer)):
            raise TypeError(f"{wrappers.why_not_fast(inner)}; load a fast tokenizer")
        backend = backends.readable(inner.backend_tokenizer)
        special = [token_id for token_id, token in backend.get_added_tokens_decoder().items() if token.special]
        self._ban = Ban(token_bytes.vocabulary_bytes(backend), special, listed, whole_word, ignore_case)
        self._always: dict[tuple[Any, int], Any] = {}

    def banned_after(self, ids: Iterable[int]) -> list[int]:
        """The ids that may not come next, for an engine of your own."""
        found = self._ban.after(numpy.fromiter(ids, numpy.int64))
        return list(numpy.unique(numpy.concatenate([self._ban.always, found])).tolist())

    def __call__(self, input_ids: Any, scores: Any) -> Any:
        import torch

        width = scores.shape[-1]
        if (key := (scores.device, width)) not in self._always:
            self._always[key] = torch.from_numpy(self._ban.always[self._ban.always < width]).to(scores.device)
        masked = scores.index_fill(1, self._always[key], -math.inf)
        found = [self._ban.after(row) for row in input_ids.numpy(force=True)]
        if any(counts := list(map(len, found))):
            ids = numpy.concatenate(found)
            positions = (ids + numpy.arange(len(found)).repeat(counts) * width)[ids < width]
            masked = masked.contiguous()
            masked.view(-1).index_fill_(0, torch.from_numpy(positions).to(scores.device), -math.inf)
        return masked

    def __deepcopy__(self, memo: object) -> "BadWordsLogitsProcessor":
        return self  # it never changes, and assisted decoding would copy its tables for each call

"""`BadWordsLogitsProcessor`: a ban that holds under any tokenization."""

from collections.abc import Iterable
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING

import numpy

from ..upstream.protocols import Codec
from . import lexicon, masking
from .ban import Ban
from .words import as_words

if TYPE_CHECKING:
    from torch import Tensor

if not TYPE_CHECKING and find_spec("torch"):
    from transformers import LogitsProcessor
else:
    LogitsProcessor = object


class BadWordsLogitsProcessor(LogitsProcessor):
    """Masks exactly the tokens after which the text would hold one of `words`, as a reader sees it.

    By default a word must stand between boundaries, except in scripts that are written without spaces.
    `whole_word=False` bans substrings, and `ignore_case=True` folds case. It keeps no state between steps, and knows
    the tokens that the tokenizer has when it is made.
    """

    def __init__(
        self, tokenizer: Codec, words: str | Iterable[str], *, whole_word: bool = True, ignore_case: bool = False
    ) -> None:
        listed = as_words(words)
        self._ban = Ban(lexicon.of(tokenizer), listed, bool(whole_word), bool(ignore_case))

    def banned_after(self, ids: Iterable[int]) -> list[int]:
        """Return the ids that may not come next, for an engine of your own."""
        parts = self._ban.after(partial(_last, numpy.fromiter(ids, numpy.int64)))
        return list(numpy.unique(numpy.concatenate(parts)).tolist())

    def __call__(self, input_ids: "Tensor", scores: "Tensor") -> "Tensor":
        masked, rows = scores.clone(), enumerate(input_ids.numpy(force=True))
        masking.mask(masked, {row: self._ban.after(partial(_last, ids)) for row, ids in rows})
        return masked

    def __deepcopy__(self, memo: object) -> "BadWordsLogitsProcessor":
        return self  # it never changes, and assisted decoding would copy its tables for each call


def _last(ids: numpy.ndarray, count: int) -> list[int]:
    last: list[int] = ids[-count:].tolist()
    return last

"""`bad_words_ids`: the usual spellings of words, for anything that bans id sequences."""

from collections.abc import Iterable

from ..upstream.protocols import Codec
from . import spellings


def bad_words_ids(tokenizer: Codec, words: str | Iterable[str]) -> list[list[int]]:
    """Return each word's ids at the start of the text, after a space, and after a newline or punctuation.

    Ready for `generate(bad_words_ids=...)`. A model can still spell a word in other pieces; for a guarantee, use
    `BadWordsLogitsProcessor`.
    """
    speller = spellings.Speller(tokenizer)
    found: dict[tuple[int, ...], None] = {}
    for word in spellings.as_words(words):
        forms = speller.forms(word)
        if not forms:
            raise ValueError(f"this tokenizer cannot spell the bad word {word!r} without unknown or special tokens")
        found |= dict.fromkeys(map(tuple, forms))
    return [list(ids) for ids in found]

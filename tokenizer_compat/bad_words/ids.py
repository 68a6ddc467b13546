"""`bad_words_ids`: the usual spellings of words, for anything that bans id sequences."""

import re
from collections.abc import Iterable

from ..upstream.protocols import Codec
from .reading import DOT_ABOVE
from .spellings import Speller
from .words import as_words

_PART = re.compile(r"[^\s-]+")  # of a phrase or a hyphenated name. str.title would write "Don'T".


def bad_words_ids(tokenizer: Codec, words: str | Iterable[str], *, ignore_case: bool = False) -> list[list[int]]:
    """Return each word's ids at the start of the text, after a space, and after a newline or punctuation.

    Ready for `generate(bad_words_ids=...)`. `ignore_case=True` adds lower, upper, sentence and title case. A model can
    still spell a word in other pieces; for a guarantee, use `BadWordsLogitsProcessor`.
    """
    speller = Speller(tokenizer)
    found: dict[tuple[int, ...], None] = {}
    for word in as_words(words):
        forms = [ids for casing in (_casings(word) if ignore_case else [word]) for ids in speller.forms(casing)]
        if not forms:
            raise ValueError(f"this tokenizer cannot spell the bad word {word!r} without unknown or special tokens")
        found |= dict.fromkeys(map(tuple, forms))
    return [list(ids) for ids in found]


def _casings(word: str) -> list[str]:
    """Return the word as it is given, and then in each usual casing."""
    lower = word.lower().replace("i" + DOT_ABOVE, "i")  # Python keeps the dot of "İ"
    casings = [word, lower]
    for base in (word, lower):
        casings += [base.upper(), base.capitalize(), _PART.sub(lambda part: part[0].capitalize(), base)]
    return list(dict.fromkeys(casings))

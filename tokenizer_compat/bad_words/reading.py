"""Text as a reader sees it: which spellings are the same, and where a word can start and end."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

import regex

DOT_ABOVE = "\u0307"
MOST_MARKS = 30  # in a row, as in Unicode's stream-safe text. Sorting a longer run would take quadratic time.

_UNSPACED = "Han Hiragana Katakana Bopomofo Yi Thai Lao Khmer Myanmar Tibetan Tai_Le Tai_Tham New_Tai_Lue Javanese"
_PARTS_OF_SYMBOLS = r"\p{Variation_Selector}\p{Me}\u0338\U0001d165-\U0001d172"  # such as the stroke of "≠"
_WORD_CHARACTER = regex.compile(
    rf"(?V1)[[\p{{L}}\p{{N}}\p{{M}}]--[{_PARTS_OF_SYMBOLS}\u3005-\u30ff\uff66-\uff9f"
    + "".join(rf"\p{{{script}}}" for script in _UNSPACED.split())
    + "]]"
)
_COMPOSING = regex.compile(r"\p{NFC_Quick_Check=Maybe}")
_NOT_ONE_SPACE = re.compile(r"\s\s+|[^\S ]")


def fold(text: str, ignore_case: bool) -> str:
    """Return one spelling for all that read the same: decomposed, with one space for each run of whitespace.

    With `ignore_case` it is case-folded too. The dotted and dotless "i" are one letter then, since the capital of
    each depends on the language.
    """
    text = unicodedata.normalize("NFD", with_single_spaces(text))
    if not ignore_case:
        return text
    if text.isascii():
        return text.lower()
    return unicodedata.normalize("NFD", text.casefold()).replace("ı", "i").replace("i" + DOT_ABOVE, "i")


def with_single_spaces(text: str) -> str:
    return _NOT_ONE_SPACE.sub(" ", text)


def shared_start(one: Sequence[object], other: Sequence[object]) -> int:
    """Return the length of the start that two sequences have in common."""
    pairs = enumerate(zip(one, other, strict=False))
    return next((i for i, (a, b) in pairs if a != b), min(len(one), len(other)))


@lru_cache(maxsize=1 << 16)
def is_word_character(character: str) -> bool:
    """Whether it is a letter, digit or mark of a script that is written with spaces."""
    return _WORD_CHARACTER.match(character) is not None


@lru_cache(maxsize=1 << 16)
def composes(character: str) -> bool:
    """Whether it makes another letter of the one before it, as an accent or the last part of a Hangul syllable does."""
    return _COMPOSING.match(character) is not None


def starts_with_mark(text: str) -> bool:
    """Whether decomposing could sort the start of this text in among the marks before it."""
    return bool(text) and unicodedata.combining(unicodedata.normalize("NFD", text[0])[0]) > 0


def without_last_marks(folded: str) -> str:
    """Return the folded text up to the marks with which it ends. Folding has made a letter of the iota subscript."""
    end = len(folded)
    while end and (unicodedata.combining(folded[end - 1]) or folded[end - 1] == "ι"):
        end -= 1
    return folded[:end]


def ends_with_mark(text: str) -> bool:
    return text[-1:] > "\x7f" and unicodedata.combining(unicodedata.normalize("NFD", text[-1])[-1]) > 0

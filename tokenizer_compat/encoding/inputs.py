"""Sorts the texts of a call into columns: the first texts and, if there are pairs, the second.

Each function returns the columns, as lists that the caller cannot change, and whether the call is for a batch.
"""

from typing import Any

from ..patching.patcher import definer
from ..upstream import classes
from .layout import Declined


def of_texts(text: object, text_pair: object) -> tuple[list[list[Any]], bool]:
    if isinstance(text, str) and (text_pair is None or isinstance(text_pair, str)):
        return [[text], [text_pair]] if text_pair else [[text]], False
    return _columns(text, text_pair, str), True


def of_words(tokenizer: Any, words: Any, words_pair: Any) -> tuple[list[list[Any]], bool]:
    """Do the same for texts that are split into words."""
    cls = type(tokenizer)
    if definer(cls, "_encode_plus") is not classes.generic_base(cls) and not tokenizer.add_prefix_space:
        raise Declined  # some of v4's classes refuse that
    if type(words) is list and words and type(words[0]) is list:
        return _columns(words, words_pair, list), True
    return _columns([words], None if words_pair in (None, []) else [words_pair], list), False


def _columns(first: object, second: object, kind: type) -> list[list[Any]]:
    columns: list[list[Any]] = []
    for column in (first,) if second is None else (first, second):
        if not isinstance(column, (list, tuple)):
            raise Declined
        columns.append(list(column))
        if set(map(type, columns[-1])) != {kind} or len(column) != len(columns[0]):
            raise Declined
    return columns

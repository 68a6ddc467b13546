"""Continues the training of a BPE: chooses the entries that save a text the most tokens.

The new merges rank below all the old ones and make only new entries. So a text is first split exactly as it was, and
then some neighbours are joined. No text can get longer, and the merges that made an entry also make it of its own text.
"""

import re
from collections.abc import Callable, Iterator, Set
from itertools import count
from typing import NamedTuple

from . import alphabet, pairs
from .words import FIRST_CHARACTER, Words

LONGEST = 128  # characters of an entry, as the vocabulary spells it
_FIRST_MERGED = FIRST_CHARACTER + 0x110000
# Bytes that start with a character and end inside one. They are finished before they are joined to what precedes them,
# which saves more on new text and leaves fewer entries that are no text.
_UNFINISHED = re.compile(rb"(?![\x80-\xbf]).*(?:[\xc0-\xff]|[\xe0-\xff][\x80-\xbf]|[\xf0-\xff][\x80-\xbf]{2})", re.S)


class Entry(NamedTuple):
    token: str
    merge: list[str] | None  # None for a character that took several byte tokens
    saving: int  # in tokens of the text


def learn(words: Words, token_of: Callable[[int], str], taken: Set[str], is_byte_level: bool) -> Iterator[Entry]:
    """Yield new entries, the best first, until no word has two tokens left. None is spelled like one of `taken`."""
    # A character saves at least as much as any pair that holds it, so it always comes before those.
    characters = sorted(
        (times * (len(character.encode()) - 1), character)
        for character, times in words.missing_characters.items()
        if times and character not in taken
    )
    queue, symbols = pairs.Pairs(words.counts), count(_FIRST_MERGED)
    new: dict[int, str] = {}
    spelled = set(taken)
    while True:
        pair = queue.take_best()
        saving = pairs.occurrences(pair) if pair else 0
        while characters and characters[-1][0] >= saving:
            its_saving, character = characters.pop()
            new[FIRST_CHARACTER + ord(character)] = character
            yield Entry(character, None, its_saving)
        if pair is None:
            return
        left, right = (token_of(half) if half < FIRST_CHARACTER else new.get(half) for half in (pair.left, pair.right))
        if not left or not right or len(token := left + right) > LONGEST or token in spelled:
            continue
        if is_byte_level and _UNFINISHED.fullmatch(alphabet.read(right)):
            continue
        symbol = next(symbols)
        new[symbol] = token
        spelled.add(token)
        queue.merge(pair, symbol)
        yield Entry(token, [left, right], saving)

"""Cuts texts at spaces and counts the chunks, so that a chunk is encoded once however often it turns up.

Encoding costs ten times as much as cutting and counting, and most of a large text is repeats.
"""

import re
import string
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tokenizers import Tokenizer

from ..pipeline.components import SPACE
from . import alphabet
from .token_bytes import Scheme

_STEP = 1_000_000  # characters that are cut at a time
_MOST_HELD = 20_000_000  # characters of distinct chunks


class Cuts(NamedTuple):
    """Where a text may be cut."""

    spaces: re.Pattern[str]
    lead_in: str  # a word to put before a chunk from mid-text, since the start of a text is encoded differently


NOWHERE = Cuts(re.compile("(?!)"), "")


def cuts_for(backend: Tokenizer, scheme: Scheme, entries: Iterable[str]) -> Cuts:
    """Return the spaces that no token reaches across, and that follow no added token, which would start a text anew."""
    added = [token.content for token in backend.get_added_tokens_decoder().values()]
    space = alphabet.spell(" ") if scheme.kind == "ByteLevel" else scheme.space
    spaced = [scheme.read(backend, entry).decode(errors="replace") for entry in entries if space in entry.lstrip(space)]
    unsafe = {SPACE, *re.findall("(.)(?= )", "\n".join([*spaced, *(f"{content} " for content in added)]))}
    lead_in = next((letter for letter in string.ascii_lowercase if letter not in unsafe), None)
    if lead_in is None or "\ufffd" in unsafe:  # the latter is part of a character, which could be any
        return NOWHERE
    return Cuts(re.compile(rf" (?<=[^\s{re.escape(''.join(sorted(unsafe)))}] )"), lead_in)


def tallies(texts: Iterable[str], cuts: Cuts) -> Iterator[dict[str, int]]:
    """Yield short texts with a factor for each, whose tokens add up to those of `texts`. A factor may be negative."""
    openings: Counter[str] = Counter()
    rest: Counter[str] = Counter()
    unmeasured = 0
    for stretch, is_opening in _stretches(texts, cuts):
        chunks = cuts.spaces.split(stretch)
        (openings if is_opening else rest)[chunks[0]] += 1
        rest.update(chunks[1:])
        unmeasured += len(stretch) + 1
        if unmeasured > _MOST_HELD // 4:
            unmeasured = 0
            if sum(map(len, openings)) + sum(map(len, rest)) > _MOST_HELD:
                yield _take(openings, rest, cuts.lead_in)
    yield _take(openings, rest, cuts.lead_in)


def _stretches(texts: Iterable[str], cuts: Cuts) -> Iterator[tuple[str, bool]]:
    """Yield each text, a long one in parts, and whether the part opens its text."""
    for text in texts:
        start = 0
        while len(text) - start > _STEP and (cut := cuts.spaces.search(text, start + _STEP)):
            yield text[start : cut.start()], start == 0
            start = cut.end()
        yield text[start:], start == 0


def _take(openings: Counter[str], rest: Counter[str], lead_in: str) -> dict[str, int]:
    """Empty both counters into one tally, which gives the lead-ins back."""
    tally = {f"{lead_in} {chunk}": count for chunk, count in rest.items()}
    openings[lead_in] -= rest.total()
    for chunk, count in openings.items():
        tally[chunk] = tally.get(chunk, 0) + count
    openings.clear()
    rest.clear()
    return tally

"""A vocabulary's folded text, indexed so that a list of words needs no pass over the tokens."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import chain, takewhile
from typing import NamedTuple, TypeAlias

import numpy

from . import reading, suffixes
from .suffixes import Positions, Suffixes

Ids: TypeAlias = numpy.ndarray

NO_IDS: Ids = numpy.zeros(0, numpy.int32)

_END = "\ud800"  # follows each token while the text is a str. No decoded text has a surrogate.
_CONTINUATIONS = bytes(range(0x80, 0xC0))


class Dependents(NamedTuple):
    """Tokens whose first bytes can read differently, depending on the text before them."""

    by_head: dict[bytes, list[int]]  # by those bytes
    ids: Ids  # sorted, and then one that is higher than any

    def has(self, ids: Ids) -> numpy.ndarray:
        """Return, for each id, whether it is one of them."""
        return self.ids[self.ids.searchsorted(ids)] == ids


class Index:
    """Holds the tokens' text as UTF-8, one after another, and what may start or end at each byte."""

    def __init__(self, pieces: Mapping[int, bytes], ignore_case: bool) -> None:
        self._ignore_case = ignore_case
        texts = [piece.decode(errors="replace") for piece in pieces.values()]
        folded = reading.fold(_END + _END.join(texts) + _END, ignore_case)
        text = folded.encode(errors="surrogatepass").replace(_END.encode(errors="surrogatepass"), suffixes.END)
        codes = numpy.frombuffer(text, numpy.uint8)
        is_end = codes == suffixes.END[0]
        is_character = codes & 0xC0 != 0x80  # at the first byte of each

        self._is_in_word, self._composes = _classes(folded, is_character)
        self._is_joined = self._is_in_word & numpy.roll(self._is_in_word, 1)
        self._is_first = numpy.roll(is_end, 1)
        self._ids = as_ids(pieces)
        self._token_at = is_end.cumsum(dtype=numpy.int32) - 1  # as its place in `_ids`

        starts = suffixes.sort(text, numpy.flatnonzero(is_character & ~is_end).astype(numpy.int32))
        self._anywhere = Suffixes(text, starts)
        self._at_a_boundary = Suffixes(text, starts[~self._is_joined[starts]])
        self._at_the_start = Suffixes(text, starts[self._is_first[starts]])

        odd = {i: pieces[i] for i, own in zip(pieces, texts, strict=True) if own >= "\u0300"}
        self.continuing = _dependents({i: piece for i, piece in odd.items() if piece[0] in _CONTINUATIONS})
        self.marks = _dependents({i: piece for i, piece in odd.items() if piece[0] not in _CONTINUATIONS})
        self.starting_with = lru_cache(maxsize=1 << 15)(self._starting_with)

    def holding(self, words: Iterable[str], whole_word: bool) -> tuple[Ids, Ids]:
        """Return the tokens that hold a word after any text, and those that do only after a boundary."""
        searched = self._at_a_boundary if whole_word else self._anywhere
        found = [(at, len(word)) for word in map(str.encode, words) if (at := searched.of(word)) is not None]
        if not found:
            return NO_IDS, NO_IDS
        starts = numpy.concatenate([at for at, _ in found])
        sizes = numpy.array([size for _, size in found], numpy.int32).repeat([len(at) for at, _ in found])
        starts, after_boundary = starts[self._may_end(starts + sizes, whole_word)], NO_IDS
        if whole_word:
            needs_boundary = self._is_first[starts] & self._is_in_word[starts]
            starts, after_boundary = starts[~needs_boundary], self._ids[self._token_at[starts[needs_boundary]]]
        holds_one = numpy.zeros(len(self._ids), bool)  # a token may hold many
        holds_one[self._token_at.take(starts)] = True
        return self._ids[holds_one], after_boundary

    def heads_after(self, pending: bytes, dependents: Dependents) -> Iterator[tuple[bytes, str]]:
        """Yield each head with its folded text, where it follows these bytes of a character."""
        heads = dependents.by_head
        joined = _END.join([(pending + head).decode(errors="replace") for head in heads])
        return zip(heads, reading.fold(joined, self._ignore_case).split(_END), strict=False)

    def _starting_with(self, rest: str, whole_word: bool) -> Ids:
        """Return the tokens that start with the rest of a word, and in which the word can end there."""
        if (starts := self._at_the_start.of(wanted := rest.encode())) is None:
            return NO_IDS
        return self._ids[self._token_at[starts[self._may_end(starts + len(wanted), whole_word)]]]

    def _may_end(self, at: Positions, whole_word: bool) -> numpy.ndarray:
        return ~(self._composes.take(at) | self._is_joined.take(at) if whole_word else self._composes.take(at))


def as_ids(ids: Iterable[int]) -> Ids:
    return numpy.fromiter(ids, numpy.int32)


def _classes(folded: str, is_character: numpy.ndarray) -> tuple[numpy.ndarray, numpy.ndarray]:
    """Return, for each byte, whether its character is a word character, and whether it composes."""
    points = numpy.frombuffer(folded.encode("utf-32-le", "surrogatepass"), "<u4")
    present = numpy.flatnonzero(numpy.bincount(points))
    table = numpy.zeros((2, present[-1] + 1), bool)
    characters = list(map(chr, present.tolist()))
    table[:, present] = list(map(reading.is_word_character, characters)), list(map(reading.composes, characters))
    of_each_byte = points[is_character.cumsum() - 1]
    return table[0][of_each_byte], table[1][of_each_byte]


def _dependents(pieces: Mapping[int, bytes]) -> Dependents:
    """Group the tokens that have a head: the end of a split character, and the marks that come next."""
    by_head: dict[bytes, list[int]] = {}
    for token_id, piece in pieces.items():
        rest = piece.lstrip(_CONTINUATIONS)
        marks = "".join(takewhile(reading.starts_with_mark, rest.decode(errors="replace")))
        if head := piece[: len(piece) - len(rest)] + marks.encode():
            by_head.setdefault(head, []).append(token_id)
    return Dependents(by_head, as_ids([*sorted(chain(*by_head.values())), numpy.iinfo(numpy.int32).max]))

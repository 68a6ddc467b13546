"""Finds every place at which a string occurs in a vocabulary, by binary search in its sorted suffixes."""

from bisect import bisect_left, bisect_right
from typing import TypeAlias

import numpy

Positions: TypeAlias = numpy.ndarray

END = b"\xff"  # follows each token. UTF-8 has no such byte.
_CHUNK = 8


class Suffixes:
    """Some positions in `text`, which are given in the order of `sort`."""

    def __init__(self, text: bytes, positions: Positions) -> None:
        self._text, self._positions = text, positions
        self._as_ints = memoryview(positions)
        # Where each pair of first bytes begins, which spares a search most of its steps.
        codes = numpy.frombuffer(text, numpy.uint8)
        counts = numpy.bincount(codes[positions].astype(int) * 256 + codes[positions + 1], minlength=1 << 16)
        self._begins = memoryview(numpy.concatenate([[0], counts.cumsum()]))

    def of(self, wanted: bytes) -> Positions | None:
        """Return the positions at which `wanted` starts, if there are any."""
        text, size, positions = self._text, len(wanted), self._as_ints
        if size == 1:
            low, high = self._begins[wanted[0] * 256], self._begins[wanted[0] * 256 + 256]
        else:
            pair = wanted[0] * 256 + wanted[1]
            low, high = self._begins[pair], self._begins[pair + 1]

        def start(position: int) -> bytes:
            return text[position : position + size]

        low = bisect_left(positions, wanted, low, high, key=start)
        if low == high or start(positions[low]) != wanted:
            return None
        return self._positions[low : bisect_right(positions, wanted, low, high, key=start)]


def sort(text: bytes, positions: Positions) -> Positions:
    """Return the positions in the order of the text from each to the next END.

    Each round sorts by the next eight bytes, among the suffixes that have been equal so far.
    """
    chunks = numpy.ndarray(len(text), ">u8", text + END * _CHUNK, strides=(1,))
    ends = numpy.flatnonzero(numpy.frombuffer(text, numpy.uint8) == END[0]).astype(positions.dtype)
    end_after = ends.repeat(numpy.diff(ends, prepend=-1))
    result = positions.copy()
    places = numpy.arange(len(result))  # in `result`, of the suffixes whose order is still open
    groups = numpy.zeros(len(result), int)  # the same for those that are equal so far
    offset = 0
    while len(places):
        keys = chunks[result[places] + offset].astype(numpy.uint64)
        order = numpy.lexsort((keys, groups)) if offset else keys.argsort()
        moved, keys = result[places][order], keys[order]
        result[places] = moved
        offset += _CHUNK
        is_first = numpy.concatenate([[True], (keys[1:] != keys[:-1]) | (groups[1:] != groups[:-1])])
        is_alone = is_first & numpy.append(is_first[1:], True)
        is_open = ~is_alone & (moved + offset <= end_after[moved])
        places, groups = places[is_open], is_first.cumsum()[is_open]
    return result

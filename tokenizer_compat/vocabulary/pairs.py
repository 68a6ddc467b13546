"""BPE training on words that are spelled in numbers: which two neighbours to merge next, and merging them.

tokenizers' own trainer cannot take counts, start from a given split or skip a pair, and how it breaks ties is no
promise. Here, all words lie in one array, and a merge costs time only for the places where it applies.
"""

import heapq
from collections.abc import Iterator, Mapping
from typing import NamedTuple, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray
Word: TypeAlias = bytes  # its symbols, as an array of SYMBOL

SYMBOL = np.dtype(np.int32)
_BOUNDARY = -1
_SYMBOL_BITS = 31
_PASSES = 16  # over the cells at the start, each for its share of the symbols, which keeps the sorts' memory small
# A pair scores this for each occurrence in the text, and 1 for each in the distinct words. So of two pairs that are
# as frequent, the one in more words wins: it is the likelier to turn up in new text.
_PER_OCCURRENCE = 1024


class Pair(NamedTuple):
    """Two neighbouring symbols, and where they meet."""

    left: int
    right: int
    joints: Array  # the last cell of each left symbol, in order
    score: int


class Pairs:
    """Words, and a queue of the pairs of neighbours in them.

    Each original symbol has one cell. A merged symbol spans the cells of its parts, and is written into the first and
    the last cell of each part, so a pair is still there if the two cells at its joint say so.

    A pair's score never rises, because only a merge makes new neighbours, and one of those is its new symbol. So a
    queued score is an upper bound, and is brought up to date only when it reaches the head of the queue.
    """

    def __init__(self, words: Mapping[Word, int]) -> None:
        """`words` says how often the text has each."""
        boundary = np.array(_BOUNDARY, SYMBOL).tobytes()
        cells = np.frombuffer(bytearray(boundary).join([b"", *words, b""]), SYMBOL)
        self._left, self._right = cells[:-1], cells[1:]  # of each joint
        lengths = np.fromiter(map(len, words), np.int64, len(words)) // SYMBOL.itemsize
        scores = np.fromiter(words.values(), np.int64, len(words)) * _PER_OCCURRENCE + 1
        self._scores = np.repeat(scores.astype(np.min_scalar_type(scores.max(initial=0))), lengths + 1)  # by joint
        # Short indexes take half the memory, and full ones spare each small step a conversion.
        self._index = np.int32 if 2**22 < len(cells) < 2**31 else np.intp
        self._spans: dict[int, int] = {}  # of the merged symbols, in cells
        # Ordered by negated score, right symbol and left symbol, so that a tie goes to the more common ending. Then
        # come the joints, and the lesser pairs that were found together with this one.
        self._queue: list[tuple[int, int, int, Array, Iterator[Pair] | None]] = []
        for share in range(_PASSES):
            self._find(np.flatnonzero(self._right % _PASSES == share))

    def take_best(self) -> Pair | None:
        """Remove the pair with the highest score from the queue and return it, or None if there is none left."""
        while self._queue:
            negated, right, left, queued, lesser = heapq.heappop(self._queue)
            if lesser:
                self._enqueue(next(lesser, None), lesser)
            joints = queued[(self._left[queued] == left) & (self._right[queued] == right)]
            usable = self._without_overlaps(joints, left) if left == right else joints
            if len(usable) == len(queued):
                return Pair(left, right, usable, -negated)
            if len(usable):
                score = int(self._scores[usable].sum())
                if score == -negated:
                    return Pair(left, right, usable, score)
                self._enqueue(Pair(left, right, joints, score), None)
        return None

    def merge(self, pair: Pair, symbol: int) -> None:
        """Put a new symbol in the place of the pair that `take_best` has just returned."""
        left, right, joints = self._left, self._right, pair.joints
        left_span, right_span = self._spans.get(pair.left, 1), self._spans.get(pair.right, 1)
        self._spans[symbol] = left_span + right_span
        starts, ends = joints - left_span, joints + right_span
        right[starts] = left[joints] = right[joints] = left[ends] = symbol
        self._find(np.concatenate((starts, ends[right[ends] != symbol])))

    def _without_overlaps(self, joints: Array, symbol: int) -> Array:
        """Return every other joint of each run of one symbol, as an encoder merges it."""
        places = np.arange(len(joints))
        starts_a_run = np.diff(joints, prepend=-1) != self._spans.get(symbol, 1)
        return joints[(places - np.maximum.accumulate(places * starts_a_run)) % 2 == 0]

    def _find(self, joints: Array) -> None:
        """Queue the pairs that meet at these joints. Only the best gets a place at once, and brings in the next."""
        keys = self._right[joints].astype(np.int64) << _SYMBOL_BITS | self._left[joints]
        order = keys.argsort(kind="stable")
        keys = keys[order]
        if len(keys) and keys[-1] >= 0:
            joints = joints[order].astype(self._index, copy=False)
            is_first = keys >= 0  # a boundary makes the key negative
            is_first[1:] &= keys[1:] != keys[:-1]
            (firsts,) = is_first.nonzero()
            scores = np.add.reduceat(self._scores[joints], firsts, dtype=np.int64)
            found = _best_first(keys[firsts], scores, joints, firsts)
            self._enqueue(next(found), found)

    def _enqueue(self, pair: Pair | None, lesser: Iterator[Pair] | None) -> None:
        if pair:
            heapq.heappush(self._queue, (-pair.score, pair.right, pair.left, pair.joints, lesser))


def occurrences(pair: Pair) -> int:
    """Return how often the text has this pair."""
    return (pair.score - len(pair.joints)) // _PER_OCCURRENCE


def _best_first(keys: Array, scores: Array, joints: Array, firsts: Array) -> Iterator[Pair]:
    """Yield the pairs in the queue's order. Pair `i` has the joints from `firsts[i]` up to the next pair's."""
    for i in map(int, (-scores).argsort(kind="stable")):
        right, left = divmod(keys.item(i), 1 << _SYMBOL_BITS)
        stop = firsts.item(i + 1) if i + 1 < len(firsts) else len(joints)
        yield Pair(left, right, joints[firsts.item(i) : stop], scores.item(i))

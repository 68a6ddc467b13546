"""Keeps a sample of a stream of lines out of learning, to measure the saving on."""

import heapq
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import repeat

ONE_IN = 20
MOST_CHARACTERS = 1_000_000


class HeldOut:
    """The lines with the lowest checksums: so the same on each run, from all over the stream, and with every repeat."""

    def __init__(self) -> None:
        self.lines: Counter[str] = Counter()

    def rest_of(self, lines: Iterable[str]) -> Iterator[str]:
        """Yield the lines that are not held out. If that would be none, yield them all."""
        ceiling, characters, has_yielded = 2**32 // ONE_IN, 0, False
        highest_first: list[tuple[int, str]] = []
        for line in lines:
            if line in self.lines:
                self.lines[line] += 1
            elif (checksum := zlib.crc32(line.encode())) >= ceiling:
                has_yielded = True
                yield line
            else:
                self.lines[line] = 1
                heapq.heappush(highest_first, (-checksum, line))
                characters += len(line)
            while characters > MOST_CHARACTERS:
                negated, released = heapq.heappop(highest_first)
                ceiling, characters, has_yielded = -negated, characters - len(released), True
                yield from repeat(released, self.lines.pop(released))
        if not has_yielded:
            yield from self.lines.elements()
            self.lines.clear()

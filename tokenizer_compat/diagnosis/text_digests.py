"""What a lock keeps of the user's text: digests of what it gives, for a few dozen parts of it."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from ..pipeline.differences import Aspect, Count
from . import observation, text_file
from .observation import Observer

_MOST_PARTS = 64
_SIZE = 6  # bytes of a digest
_ASPECTS: tuple[Aspect, ...] = ("ids", "text", "offsets")

Part = tuple[str, ...]  # a digest for each aspect


@dataclass(frozen=True)
class Text:
    """A `--text` file. Its digest is of its lines, so their ends and any blank ones do not matter."""

    path: Path
    digest: str
    lines: int

    @classmethod
    def read(cls, path: Path) -> "Text":
        digest, count = hashlib.sha256(), 0
        for line in text_file.lines(path):
            digest.update(line.encode() + b"\n")
            count += 1
        return cls(path, digest.hexdigest()[:16], count)

    @property
    def lines_to_a_part(self) -> int:
        return -(-self.lines // _MOST_PARTS)

    def line(self, index: int) -> tuple[int, str]:
        """Return a line that is not blank, and its number in the file."""
        return next(islice(text_file.numbered_lines(self.path), min(index, self.lines - 1), None))


@dataclass(frozen=True)
class Mismatch:
    count: Count
    aspect: Aspect | None  # the gravest that differs
    lines: range  # the indices of the first part, or line, in which it does


def digest_parts(observer: Observer, text: Text, spool: BinaryIO | None = None) -> list[Part]:
    """Return the digests of each part of the text. Those of each line are written to `spool`."""
    parts = [[hashlib.blake2b(digest_size=_SIZE) for _ in _ASPECTS] for _ in range(0, text.lines, text.lines_to_a_part)]
    outputs = (
        each for batch in observation.batches(text_file.lines(text.path)) for each in observer.batch_outputs(batch)
    )
    index = -1
    for index, output in enumerate(islice(outputs, text.lines)):
        for whole, aspect in zip(parts[index // text.lines_to_a_part], _ASPECTS, strict=True):
            digest = hashlib.blake2b(json.dumps(getattr(output, aspect)).encode(), digest_size=_SIZE).digest()
            whole.update(digest)
            if spool:
                spool.write(digest)
    if index + 1 != text.lines:
        raise text_file.UnusableText(text.path, "it changed while it was being read")
    return [tuple(digest.hexdigest() for digest in part) for part in parts]


def compare_parts(found: list[Part], expected: list[Part], text: Text, with_offsets: bool) -> Mismatch:
    """Count the parts that differ."""
    return _compare(iter(found), iter(expected), text.lines_to_a_part, with_offsets)


def compare_lines(found: BinaryIO, expected: BinaryIO, with_offsets: bool) -> Mismatch:
    """Count the lines that differ, from two spools."""

    def read(spool: BinaryIO) -> Iterator[Part]:
        spool.seek(0)
        return (tuple(line.hex(" ", _SIZE).split()) for line in iter(partial(spool.read, _SIZE * len(_ASPECTS)), b""))

    return _compare(read(found), read(expected), 1, with_offsets)


def _compare(found: Iterator[Part], expected: Iterator[Part], size: int, with_offsets: bool) -> Mismatch:
    counts, first, total = dict.fromkeys(_ASPECTS, 0), dict[Aspect, int](), 0
    for one, other in zip(found, expected, strict=True):
        for aspect, a, b in zip(_ASPECTS, one, other, strict=True):
            if a != b and (with_offsets or aspect != "offsets"):
                counts[aspect] += 1
                first.setdefault(aspect, total * size)
        total += 1
    of = "lines of your text" if size == 1 else "parts of your text"
    gravest = next((aspect for aspect in _ASPECTS if aspect in first), None)
    lines = range(first[gravest], first[gravest] + size) if gravest else range(0)
    return Mismatch(Count(of, total, counts["ids"], 0, counts["text"], counts["offsets"]), gravest, lines)

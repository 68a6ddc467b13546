"""Counts the lines on which two tokenizations differ, for the load warning and for every command."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from .probes import Probe, as_text

Aspect = Literal["ids", "type_ids", "text", "offsets"]
ASPECTS: tuple[Aspect, ...] = ("ids", "type_ids", "text", "offsets")  # the gravest first

_EXAMPLES = 3
_SHORT = 60  # characters: among lines this short, the earliest makes the best example


class Output(NamedTuple):
    """All that a tokenizer makes of one line."""

    ids: list[int]
    type_ids: list[int]
    text: str  # the ids, decoded
    offsets: list[tuple[int, int]]  # none from a tokenizer that is not built on the tokenizers library


FAILED = Output([], [], "(an error)", [])  # without the message, which differs from release to release


class Difference(NamedTuple):
    probe: Probe
    aspect: Aspect  # the gravest that differs
    found: Output
    expected: Output

    @property
    def rank(self) -> tuple[int, int]:
        """Lower for a better example."""
        return ASPECTS.index(self.aspect), max(_SHORT, len(as_text(self.probe)))


@dataclass(frozen=True)
class Count:
    """How many of `total` lines differ in each aspect. Type ids count only where the ids agree."""

    of: str  # what was counted, such as "probe lines"
    total: int
    ids: int
    type_ids: int
    text: int
    offsets: int

    def __str__(self) -> str:
        if self.ids:
            share = "under 1%" if self.ids * 100 < self.total else f"{self.ids * 100 // self.total}%"
            start = f"ids differ on {self.ids:,} of {self.total:,} {self.of} ({share}),"
        else:
            start = f"no id differs on {self.total:,} {self.of};"
        type_ids = f" type ids on {self.type_ids:,}," if self.type_ids else ""
        text = "decoded text" if self.ids else "decoded text differs"
        return f"{start}{type_ids} {text} on {self.text:,}, offsets on {self.offsets:,}"


@dataclass
class Tally:
    """How many lines differ in each aspect, and the best examples. Its size does not grow with the lines."""

    lines: int = 0
    affected: int = 0
    counts: dict[Aspect, int] = field(default_factory=lambda: dict.fromkeys(ASPECTS, 0))
    examples: list[Difference] = field(default_factory=list)

    def add(self, probes: Iterable[Probe], found: Iterable[Output], expected: Iterable[Output]) -> "Tally":
        """Count these lines too, and return the tally."""
        for probe, one, other in zip(probes, found, expected, strict=True):
            self.lines += 1
            if one != other and (aspects := differing(one, other)):
                self.affected += 1
                for aspect in aspects:
                    self.counts[aspect] += 1
                self.examples = best([*self.examples, Difference(probe, aspects[0], one, other)])
        return self

    def count(self, of: str = "probe lines") -> Count:
        return Count(of, self.lines, *(self.counts[aspect] for aspect in ASPECTS))


def differing(found: Output, expected: Output) -> list[Aspect]:
    """Return the aspects that differ, the gravest first."""
    differs = {
        "ids": found.ids != expected.ids,
        "type_ids": found.ids == expected.ids and found.type_ids != expected.type_ids,
        "text": found.text != expected.text,
        "offsets": bool(expected.offsets) and found.offsets != expected.offsets,  # to gain them harms no program
    }
    return [aspect for aspect in ASPECTS if differs[aspect]]


def best(differences: Iterable[Difference]) -> list[Difference]:
    """Return the few that make the best examples."""
    return sorted(differences, key=lambda each: each.rank)[:_EXAMPLES]

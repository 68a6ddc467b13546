"""Shows a difference as two rows that visibly differ, in a warning, a report or a failed assertion."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

from .differences import FAILED, Aspect, Difference, Output
from .probes import as_text

Namer = Callable[[int], str]  # gives the token that an id stands for
Row = TypeVar("Row", str, list[str])

ELLIPSIS = "..."
_KEPT = 1000  # tokens or characters on each side of the first difference, so that a report stays small


@dataclass
class Example:
    text: str
    rows: dict[str, list[str]]  # each side's tokens, or its decoded text as one item, by its label
    aspect: Aspect = "ids"


def example(difference: Difference, namers: dict[str, Namer]) -> Example:
    """Return the difference with its rows. `namers` has the label of the side found, then of the side expected."""
    found, expected = namers.values()
    one, other = rows(difference, found, expected)
    if difference.aspect == "text":
        one, other = ([text] for text in _around(one[0], other[0], _KEPT, _KEPT))
    else:
        one, other = _around(one, other, _KEPT, _KEPT)
    text = as_text(difference.probe)
    return Example(text[: 2 * _KEPT], dict(zip(namers, (one, other), strict=True)), difference.aspect)


def rows(difference: Difference, found: Namer, expected: Namer, numbered: bool = False) -> tuple[list[str], list[str]]:
    """Return each side's decoded text, or else its tokens. These come with ids if asked for, or if they look alike."""
    aspect = difference.aspect

    def row(output: Output, name: Namer) -> list[str]:
        if aspect == "text" or output == FAILED:
            return [output.text]
        if aspect == "ids" and not numbered:
            return list(map(name, output.ids))
        values = getattr(output, aspect) or ["(none)"] * len(output.ids)
        return [f"{name(i)} {value}" for i, value in zip(output.ids, values, strict=False)]

    one, other = row(difference.found, found), row(difference.expected, expected)
    if aspect == "ids" and not numbered:
        first = _first_difference(difference.found.ids, difference.expected.ids)
        near = slice(max(0, first - 1), first + 2)
        if any(_look_alike(*(visible("|".join(each[part])) for each in (one, other))) for part in (near, slice(None))):
            return rows(difference, found, expected, numbered=True)
    return one, other


def excerpts(shown: Example, length: int = 12) -> tuple[list[str], list[str]]:
    """Return both rows, ready to print, from just before they part until `length` tokens on."""
    one, other = shown.rows.values()
    if shown.aspect != "text":
        one, other = _around(one, other, length // 3, length)
        return [visible(token[:200]) for token in one], [visible(token[:200]) for token in other]
    first, second = _around(one[0], other[0], 2 * length, 4 * length)
    quote = ascii if _look_alike(first, second) else repr
    return [quote(first)], [quote(second)]


def visible(text: str) -> str:
    """Return the text with an escape for each character that a terminal would hide or act on."""
    return "".join(character if character.isprintable() else repr(character)[1:-1] for character in text)


def _around(one: Row, other: Row, before: int, after: int) -> tuple[Row, Row]:
    first = _first_difference(one, other)
    start, stop = max(0, first - before), first + after

    def cut(row: Row) -> Row:
        mark = ELLIPSIS if isinstance(row, str) else [ELLIPSIS]
        return mark * (start > 0) + row[start:stop] + mark * (stop < len(row))

    return cut(one), cut(other)


def _first_difference(one: Sequence[object], other: Sequence[object]) -> int:
    return next((i for i, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))


def _look_alike(one: str, other: str) -> bool:
    return unicodedata.normalize("NFKC", one) == unicodedata.normalize("NFKC", other)

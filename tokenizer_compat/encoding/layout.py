"""Puts special tokens, truncation and padding around the bare ids of texts, as the backend would."""

from array import array
from collections.abc import Sequence
from itertools import groupby
from operator import add, sub
from typing import NamedTuple

import numpy
from tokenizers import Encoding

from .._native import place_in_rows
from .settings import Settings

Rows = list[list[int]]
Flat = tuple[bytes, list[int]]  # the ids of all texts as uint32, and where each text starts and ends

KEYS = ("input_ids", "token_type_ids", "attention_mask", "special_tokens_mask")


class Declined(Exception):
    """The call is one that the backend must answer, if only with an error."""


class Part(NamedTuple):
    """One stretch of a row: special tokens, or a text."""

    text: int | None  # 0 or 1, or None for special tokens
    ids: list[int]  # the special tokens
    type_id: int


class Layout:
    """The shape of the rows of one kind of call."""

    def __init__(self, parts: list[Part], settings: Settings) -> None:
        self.parts = parts
        self._added = sum(len(part.ids) for part in parts)
        self._truncation, self._padding = settings.truncation, settings.padding

    @classmethod
    def like(cls, example: Encoding, settings: Settings) -> "Layout | None":
        """Read the layout from a short text, or pair, that the backend has encoded with no truncation or padding."""
        marks = zip(example.sequence_ids, example.special_tokens_mask, strict=True)
        tokens = zip([None if special else text for text, special in marks], example.type_ids, example.ids, strict=True)
        parts = [
            Part(text, [token[2] for token in run] if text is None else [], type_id)
            for (text, type_id), run in groupby(tokens, lambda token: token[:2])
        ]
        layout, truncation = cls(parts, settings), settings.truncation
        has_each_text_once = sorted(p.text for p in parts if p.text is not None) == list(range(example.n_sequences))
        cuts_plainly = not truncation or (not truncation["stride"] and truncation["max_length"] > layout._added)
        return layout if has_each_text_once and cuts_plainly else None

    def edges(self) -> tuple[list[int], list[int]]:
        """Return the special tokens before and after a single text."""
        position = next(i for i, part in enumerate(self.parts) if part.text == 0)
        before, after = self.parts[:position], self.parts[position + 1 :]
        return [i for part in before for i in part.ids], [i for part in after for i in part.ids]

    def as_lists(self, texts: Sequence[Rows], keys: Sequence[str]) -> dict[str, Rows]:
        """Return each key's rows. `texts` has the ids of the first texts and, for pairs, those of the second."""
        if self._truncation:
            kept = self._kept([list(map(len, rows)) for rows in texts])
            from_left = self._truncation["direction"] == "left"
            for rows, lengths in zip(texts, kept, strict=True):
                for row, length in zip(rows, lengths, strict=True):
                    if length < len(row):
                        del row[slice(len(row) - length) if from_left else slice(length, None)]
        found = {key: self._joined(texts, key) for key in keys}
        if self._padding:
            width = self._width(max(map(len, found["input_ids"])))
            for key, rows in found.items():
                filler = [self._filler(key)]
                for row in rows:
                    at = 0 if self._padding["direction"] == "left" else len(row)
                    row[at:at] = filler * (width - len(row))
        return found

    def as_arrays(self, texts: Sequence[Flat], keys: Sequence[str]) -> dict[str, numpy.ndarray]:
        """Return each key's matrix, for a call that pads."""
        assert self._padding
        spans, count = self._spans(texts), len(texts[0][1]) - 1
        lengths = [self._added] * count
        for _, _, sizes in spans:
            lengths = list(map(add, lengths, sizes))
        width = self._width(longest := max(lengths))
        if longest > width or not width:  # releases differ on the type of an empty matrix
            raise Declined
        columns = [width - length for length in lengths] if self._padding["direction"] == "left" else [0] * count
        found = {key: numpy.empty((count, width), numpy.int64) for key in keys}
        for key, matrix in found.items():
            matrix.fill(self._filler(key))
        for part in self.parts:
            ids, starts, sizes = (
                (array("I", part.ids), [0] * count, [len(part.ids)] * count) if part.text is None else spans[part.text]
            )
            place_in_rows(found["input_ids"], columns, sizes, ids, starts)
            for key in keys[1:]:
                place_in_rows(found[key], columns, sizes, _value(key, part))
            columns = columns if part is self.parts[-1] else list(map(add, columns, sizes))
        return found

    def _spans(self, texts: Sequence[Flat]) -> list[tuple[object, list[int], list[int]]]:
        """Return, for the first texts and for the second: the ids, and the start and size of what truncation leaves."""
        sizes = [list(map(sub, bounds[1:], bounds)) for _, bounds in texts]
        kept = self._kept(sizes) if self._truncation else sizes
        from_left = self._truncation and self._truncation["direction"] == "left"
        return [
            (ids, list(map(sub, bounds[1:], size)) if from_left else bounds, size)
            for (ids, bounds), size in zip(texts, kept, strict=True)
        ]

    def _joined(self, texts: Sequence[Rows], key: str) -> Rows:
        if key == "input_ids" and len(self.parts) == 1:
            return texts[0]
        if key == "attention_mask" and len(texts) == 1:
            return [[1] * (len(row) + self._added) for row in texts[0]]
        joined: Rows = [[] for _ in texts[0]]
        for part in self.parts:
            rows = [part.ids] * len(joined) if part.text is None else texts[part.text]
            value = [_value(key, part)]
            for row, ids in zip(joined, rows, strict=True):
                row += ids if key == "input_ids" else value * len(ids)
        return joined

    def _kept(self, lengths: list[list[int]]) -> list[list[int]]:
        """Return how many ids of each text are left after truncation."""
        assert self._truncation
        room, strategy = self._truncation["max_length"] - self._added, self._truncation["strategy"]
        if len(lengths) == 2:
            pairs = [_kept_of_pair(first, second, room, strategy) for first, second in zip(*lengths, strict=True)]
            return [list(column) for column in zip(*pairs, strict=True)]
        if max(lengths[0]) <= room:
            return lengths
        if strategy == "only_second":
            raise Declined
        return [[length if length < room else room for length in lengths[0]]]

    def _width(self, longest: int) -> int:
        assert self._padding
        width = longest if self._padding["length"] is None else self._padding["length"]
        return width + -width % (self._padding["pad_to_multiple_of"] or 1)

    def _filler(self, key: str) -> int:
        assert self._padding
        return (self._padding["pad_id"], self._padding["pad_type_id"], 0, 1)[KEYS.index(key)]


def _value(key: str, part: Part) -> int:
    """Return what each token of a part has under any key but that of the ids."""
    return {"token_type_ids": part.type_id, "special_tokens_mask": int(part.text is None)}.get(key, 1)


def _kept_of_pair(first: int, second: int, room: int, strategy: str) -> tuple[int, int]:
    if first + second <= room:
        return first, second
    if strategy == "longest_first":  # the shorter text stays whole if it leaves the longer one as much
        shorter = min(first, second, room // 2)
        return (room - shorter, shorter) if first > second else (shorter, room - shorter)
    kept = (room - second, second) if strategy == "only_first" else (first, room - first)
    if kept[strategy == "only_second"] <= 0:
        raise Declined
    return kept

"""Puts special tokens, truncation and padding around the bare ids of texts, as the backend would."""

from collections.abc import Sequence
from itertools import groupby
from typing import Any, NamedTuple

import numpy
from tokenizers import Encoding

from .settings import Settings

Rows = list[list[int]]
Flat = tuple[numpy.ndarray, numpy.ndarray]  # the ids of all texts in a row, and where each text starts and ends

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
        texts_ids, sizes = self._cut(texts)
        lengths = sum(sizes[1:], sizes[0] + self._added if self._added else sizes[0])[:, None]
        width = self._width(longest := lengths.item(lengths.argmax()))
        if longest > width:
            raise Declined
        columns = numpy.arange(width)
        pads_left = self._padding["direction"] == "left"
        start: Any = width - lengths if pads_left else 0  # of the next part, in each row
        is_token = columns >= start if pads_left else columns < lengths
        found = {}
        for key in keys:
            matrix = found[key] = numpy.empty(is_token.shape, numpy.int64)
            matrix[:] = is_token if key == "attention_mask" else self._filler(key)
        for part in self.parts:
            size = len(part.ids) if part.text is None else sizes[part.text][:, None]
            if part.text is None:
                places: Any = numpy.arange(len(lengths))[:, None], start + numpy.arange(len(part.ids))
            else:
                places = is_token if len(self.parts) == 1 else (columns >= start) & (columns < start + size)
            found["input_ids"][places] = part.ids if part.text is None else texts_ids[part.text]
            for key in keys[1:]:
                if key != "attention_mask" and _value(key, part) != self._filler(key):
                    found[key][places] = _value(key, part)
            start = None if part is self.parts[-1] else start + size
        return found

    def _cut(self, texts: Sequence[Flat]) -> tuple[list[numpy.ndarray], list[numpy.ndarray]]:
        """Return, for the first texts and for the second, the ids that truncation leaves, and how many each has."""
        texts_ids, sizes = [ids for ids, _ in texts], [bounds[1:] - bounds[:-1] for _, bounds in texts]
        if self._truncation:
            counts = [size.tolist() for size in sizes]
            for i, kept in enumerate(self._kept(counts)):
                if kept != counts[i]:
                    (ids, bounds), sizes[i] = texts[i], numpy.array(kept)
                    from_left = self._truncation["direction"] == "left"
                    texts_ids[i] = ids[_ranges(bounds[1:] - sizes[i] if from_left else bounds[:-1], sizes[i])]
        return texts_ids, sizes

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


def _ranges(starts: numpy.ndarray, sizes: numpy.ndarray) -> numpy.ndarray:
    """Return `range(start, start + size)` for each start, one after the other."""
    ends = sizes.cumsum()
    return numpy.add((starts - ends + sizes).repeat(sizes), numpy.arange(ends[-1]))

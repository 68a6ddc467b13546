"""Encodes a text whole, and truncates it afterwards, for the cases in which the backend's one step goes wrong."""

import json
from typing import Any

from tokenizers import Encoding, Tokenizer

from . import twins
from .settings import Padding, Settings

Input = Any  # what the backend takes as one row: a text or its words, or a pair of either

_PER_TOKEN = ("ids", "type_ids", "tokens", "words", "offsets", "special_tokens_mask", "attention_mask")


def encode(
    backend: Tokenizer, settings: Settings, row: Input, is_split: bool, add_special_tokens: bool, *, dropped: int = 0
) -> Encoding:
    """Return the encoding of one row, without the first `dropped` tokens of its text."""
    is_pair = not isinstance(row, str) and not (is_split and all(isinstance(word, str) for word in row))
    with twins.Loan(backend, Settings(splits_special_tokens=settings.splits_special_tokens), None) as twin:
        first, *second = twin.encode_batch(list(row) if is_pair else [row], is_split, False)
    if dropped:
        _edit(first, dropped, type_id=0)
    for encoding in second:
        _edit(encoding, 0, type_id=1)
    with twins.Loan(backend, settings) as twin:
        return twin.post_process(first, *second, add_special_tokens=add_special_tokens)


def pad_alike(encodings: list[Encoding], padding: Padding | None) -> list[Encoding]:
    """Pad rows that were encoded apart, as if they had been one batch."""
    if padding and padding["length"] is None:
        longest = max(map(len, encodings), default=0)
        options = {key: value for key, value in padding.items() if key not in ("length", "pad_to_multiple_of")}
        for encoding in encodings:
            encoding.pad(longest, **options)
    return encodings


def _edit(encoding: Encoding, dropped: int, type_id: int) -> None:
    """Drop an encoding's first tokens and set its type id, through its state, since it has no setters."""
    state = json.loads(encoding.__getstate__())
    state |= {key: state[key][dropped:] for key in _PER_TOKEN} | {"sequence_ranges": {}}
    state["type_ids"] = [type_id] * len(state["ids"])
    encoding.__setstate__(json.dumps(state).encode())

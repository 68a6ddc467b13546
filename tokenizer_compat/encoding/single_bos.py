"""Encodes so that a text which already starts with BOS, as a rendered chat does, gets no second one."""

from collections.abc import Sequence

from tokenizers import Encoding, Tokenizer

from ..pipeline import components, template
from . import settings as call_settings
from . import twins, two_steps
from .settings import Settings
from .two_steps import Input


def starts_with(row: Input, bos: str) -> bool:
    """Whether a text, or the first text or word of a row, starts with BOS."""
    while isinstance(row, list | tuple) and row:
        row = row[0]
    return isinstance(row, str) and row.startswith(bos)


def without(row: Input, bos: str) -> Input:
    """Return the row without the BOS that it starts with, for a backend whose post-processor cannot be changed."""
    if isinstance(row, list | tuple) and row:
        return type(row)([without(row[0], bos), *row[1:]])
    return row.removeprefix(bos) if isinstance(row, str) else row


def encode_batch(
    backend: Tokenizer, settings: Settings, bos: str, rows: Sequence[Input], is_split: bool, wants_overflow: bool
) -> list[Encoding]:
    """Return the encodings of a batch with special tokens added, and with one BOS at the start of each."""
    post_processor = components.read_component(backend, "post_processor")
    adds_bos = bos in template.edge_tokens(post_processor, "bos") and not settings.splits_special_tokens
    has_bos = [adds_bos and starts_with(row, bos) for row in rows]
    with twins.Loan(backend, settings) as twin:
        others = iter(twin.encode_batch([row for row, own in zip(rows, has_bos, strict=True) if not own], is_split))
    with twins.Loan(
        backend, settings, components.build("post_processor", template.without_leading(post_processor, bos))
    ) as twin:
        with_own = iter(twin.encode_batch([row for row, own in zip(rows, has_bos, strict=True) if own], is_split))
    encodings = [next(with_own if own else others) for own in has_bos]

    # A text's own BOS would be cut off from the left, and be missing from later windows. There it gives way.
    if (truncation := settings.truncation) and (wants_overflow or truncation["direction"] == "left"):
        for i, encoding in enumerate(encodings):
            if has_bos[i] and sum(encoding.attention_mask) >= truncation["max_length"]:
                encodings[i] = two_steps.encode(backend, settings, rows[i], is_split, True, dropped=1)
    return two_steps.pad_alike(encodings, settings.padding)


def as_method(
    backend: Tokenizer, bos: str, input: list[Input], is_pretokenized: bool = False, add_special_tokens: bool = True
) -> list[Encoding]:
    """Stand in for the backend's own `encode_batch`, whose signature this has after the first two arguments."""
    if add_special_tokens and any(starts_with(row, bos) for row in input):
        return encode_batch(backend, call_settings.read(backend), bos, input, is_pretokenized, wants_overflow=True)
    return list(Tokenizer.encode_batch(backend, input, is_pretokenized, add_special_tokens))

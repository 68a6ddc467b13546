"""Gets a pipeline that splits off each digit first, as SmolLM2's and StarCoder's do, onto fastokens' fastest scanner.

That scanner takes a lone ByteLevel step only. An added token splits a text just as the Digits step does, so it is given
the ten digits as added tokens. A text with any other numeral goes to a second engine, which has the real pipeline.
"""

from collections.abc import Sequence
from itertools import groupby
from string import digits
from typing import Any

import numpy
import regex

from ..pipeline import components
from .snapshot import Snapshot

# Rust may know a newer Unicode than `regex` does, so an unassigned character counts too.
_find_other_numeral = regex.compile(r"[[\p{N}\p{Cn}]--[0-9]]", regex.VERSION1).search
_FLAGS = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": True, "special": False}


def as_added_tokens(snapshot: Snapshot, head: dict[str, Any]) -> dict[str, Any] | None:
    """Return the parts of a tokenizer.json with added tokens in place of the Digits step, if that splits the same."""
    steps = components.steps("pre_tokenizer", head["pre_tokenizer"])
    ids = {digit: snapshot.model.token_to_id(digit) for digit in digits}
    if (
        head["normalizer"]
        or [step["type"] for step in steps] != ["Digits", "ByteLevel"]
        or not steps[0]["individual_digits"]
        or steps[1]["add_prefix_space"]
        or None in ids.values()
        or any(token["single_word"] or token["content"] in ids for token in head["added_tokens"])
    ):
        return None
    added = [{"id": token_id, "content": digit, **_FLAGS} for digit, token_id in ids.items()]
    return head | {"pre_tokenizer": steps[1], "added_tokens": [*head["added_tokens"], *added]}


class TwoEngines:
    """Stands in for a fastokens tokenizer, and gives each text to the faster of two that is right for it."""

    def __init__(self, fast: Any, general: Any) -> None:
        self._fast, self._general = fast, general

    def encode(self, text: str) -> Any:
        return self._engine_for(text).encode(text)

    def encode_batch_flat(self, texts: Sequence[str]) -> tuple[bytes, bytes]:
        parts = [engine.encode_batch_flat(list(run)) for engine, run in groupby(texts, self._engine_for)]
        if len(parts) == 1:
            return parts[0]  # type: ignore[no-any-return]
        sizes = [numpy.diff(numpy.frombuffer(bounds, "<i8")) for _, bounds in parts]
        return b"".join(ids for ids, _ in parts), numpy.concatenate([[0], *sizes]).cumsum().astype("<i8").tobytes()

    def _engine_for(self, text: str) -> Any:
        return self._fast if text.isascii() or not _find_other_numeral(text) else self._general

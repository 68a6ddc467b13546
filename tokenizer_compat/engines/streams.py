"""Gives an engine's detokenizer the C stream where it asks for a `tokenizers.decoders.DecodeStream`."""

from collections.abc import Sequence
from typing import Any

from tokenizers import Tokenizer

from ..decoding import table
from ..decoding.stream import DecodeStream
from ..patching.patcher import Function

_LONGEST_CHARACTER = 4  # tokens


def make(stock: Function, *args: Any, **kwargs: Any) -> object:
    """Return a stream for these arguments. Another library's, such as fastokens', is left to that library."""
    stream = stock(*args, **kwargs)
    is_as_expected = not args and kwargs.keys() <= {"ids", "skip_special_tokens"}
    if not is_as_expected or type(stream).__module__ != "tokenizers.decoders":
        return stream
    return EngineStream(stream, (kwargs.get("ids") or ())[:], bool(kwargs.get("skip_special_tokens")))


class EngineStream:
    """Steps our stream or stock's. It chooses at its first step, which is when the backend is known.

    Like stock's, it gives no text while the last character is unfinished or U+FFFD. The engines count on that: it
    decides at which token a stop string is seen, and what is flushed at the end.
    """

    def __init__(self, stock: Any, prompt: Sequence[int], skips_special: bool) -> None:
        self._stock, self._prompt, self._skips_special = stock, prompt, skips_special
        self._ours: DecodeStream | None = None
        self._held = ""

    def step(self, tokenizer: Tokenizer, id: int) -> str | None:
        ours = self._ours
        if ours is None:
            self._choose(tokenizer)
            return self.step(tokenizer, id)
        text = ours.step(tokenizer, id)
        if self._held:
            text, self._held = self._held + (text or ""), ""
        if text and (ours._pending or ("\ufffd" in text and text[-1] == "\ufffd")):
            self._held = text
            return None
        return text

    def _choose(self, backend: Tokenizer) -> None:
        self._ours = self._ours_for(backend) if type(backend) is Tokenizer else None
        if self._ours is None:
            vars(self)["step"] = self._stock.step  # which the engine then calls with no Python in between
        self._stock, self._prompt = None, ()

    def _ours_for(self, backend: Tokenizer) -> DecodeStream | None:
        """Return our stream where the C covers the decoder, or where stock's would repeat the prompt."""
        end = backend.decode(self._prompt[-_LONGEST_CHARACTER:], self._skips_special) if self._prompt else ""
        is_unfinished = end.endswith("\ufffd")
        if not is_unfinished and table.of(backend) is None:
            return None
        if is_unfinished or not end:
            return DecodeStream(self._prompt, self._skips_special)
        stream = DecodeStream(None, self._skips_special)
        stream._has_started = stream._is_steady = True  # all that reading this prompt would change, at a tenth the cost
        return stream

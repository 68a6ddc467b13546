"""Gives an engine's detokenizer the C stream where it asks for a `tokenizers.decoders.DecodeStream`."""

from collections.abc import Sequence
from typing import Any

from tokenizers import Tokenizer

from ..decoding import table
from ..decoding.stream import DecodeStream, Ids
from ..patching.patcher import Function

_LONGEST_CHARACTER = 4  # tokens


def make(stock: Function, *args: Any, **kwargs: Any) -> object:
    """Return a stream for these arguments. Another library's, such as fastokens', is left to that library."""
    stream = stock(*args, **kwargs)
    is_as_expected = not args and kwargs.keys() <= {"ids", "skip_special_tokens"}
    if not is_as_expected or type(stream).__module__ != "tokenizers.decoders":
        return stream
    return _Undecided(stream, (kwargs.get("ids") or ())[:], bool(kwargs.get("skip_special_tokens")))


class _Undecided:
    """Becomes our stream or stock's at its first step, which is when the backend is known."""

    def __init__(self, stock: Any, prompt: Sequence[int], skips_special: bool) -> None:
        self._stock, self._prompt, self._skips_special = stock, prompt, skips_special
        self._chosen: Any = None

    def step(self, tokenizer: Tokenizer, id: int) -> str | None:
        if self._chosen is None:
            self._chosen = self._choose(tokenizer) if type(tokenizer) is Tokenizer else self._stock
            self._stock, self._prompt = None, ()
        self.step = self._chosen.step  # type: ignore[method-assign]  # so that the engine has no Python in between
        text: str | None = self._chosen.step(tokenizer, id)
        return text

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "step"}  # a copy would share its stream

    def _choose(self, backend: Tokenizer) -> Any:
        """Return our stream where the C covers the decoder, or where stock's would repeat the prompt."""
        end = backend.decode(self._prompt[-_LONGEST_CHARACTER:], self._skips_special) if self._prompt else ""
        is_unfinished = end.endswith("\ufffd")
        if not is_unfinished and table.of(backend) is None:
            return self._stock
        if is_unfinished or not end:
            return _HoldingStream(self._prompt, self._skips_special)
        stream = _HoldingStream(None, self._skips_special)
        stream._has_started = stream._is_steady = True  # all that reading this prompt would change, at a tenth the cost
        return stream


class _HoldingStream(DecodeStream):
    """Like stock's, it gives no text while the last character is unfinished or U+FFFD.

    The engines count on that: it decides at which token a stop string is seen, and what is flushed at the end.
    """

    def __init__(self, ids: Sequence[int] | None, skip_special_tokens: bool) -> None:
        super().__init__(ids, skip_special_tokens)
        self._held = ""

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"_held": self._held}

    def _step(self, tokenizer: object, id: Ids) -> str | None:
        text = self._held + (super()._step(tokenizer, id) or "")
        self._held = text if self._pending or text.endswith("\ufffd") else ""
        return None if self._held else text or None

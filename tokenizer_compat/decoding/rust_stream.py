"""The stream of `tokenizers`, with one interface on each of its releases."""

from collections import deque
from collections.abc import Iterable
from typing import Any

import tokenizers

_REMEMBERED = 64  # ids. Rust's stream looks back only to the text that it last emitted.


class RustStream:
    """Takes a prompt and several ids at once, and can be copied and pickled. Before 0.22, Rust's own does neither."""

    def __init__(self, prompt: Iterable[int], skip_special_tokens: bool) -> None:
        self._skips_special = skip_special_tokens
        self._prompt = list(prompt)
        self._recent = deque(self._prompt, _REMEMBERED)
        self._stream: Any = None

    def step(self, backend: tokenizers.Tokenizer, ids: Iterable[int]) -> str | None:
        if self._stream is None:
            # A library that puts its own class in the place of the backend's also replaces the stream's.
            package = tokenizers.tokenizers if isinstance(backend, tokenizers.Tokenizer) else tokenizers
            self._stream = package.decoders.DecodeStream(skip_special_tokens=self._skips_special)
        for token_id in self._prompt:
            self._stream.step(backend, token_id)
        self._prompt.clear()
        text = "".join([self._stream.step(backend, token_id) or "" for token_id in ids])
        self._recent.extend(ids)
        return text or None

    def copy(self) -> "RustStream":
        return RustStream(self._recent, self._skips_special)

    def __reduce__(self) -> tuple[object, ...]:
        return RustStream, (list(self._recent), self._skips_special)

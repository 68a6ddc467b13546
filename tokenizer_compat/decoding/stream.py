"""`DecodeStream`: in C where the table covers the decoder, and otherwise the one in `tokenizers`."""

import operator
from collections.abc import Iterable
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from tokenizers import decoders

from ..patching import registry

__all__ = ["DecodeStream"]


class _RustStream:
    """Decodes ids as they are generated, emitting whole characters only. `ids` is the prompt."""

    def __init__(self, ids: Iterable[int] | None = None, skip_special_tokens: bool = False) -> None:
        # Before tokenizers 0.22, it takes neither a prompt nor several ids at once.
        self._stream = decoders.DecodeStream(skip_special_tokens=skip_special_tokens)
        self._prompt = [] if ids is None else list(map(operator.index, ids))

    def step(self, tokenizer: Any, id: Any) -> str | None:
        """Take one id, or several. Return the text that they complete, or None."""
        backend = getattr(tokenizer, "_tokenizer", tokenizer)
        given = id.tolist() if hasattr(id, "tolist") else id
        ids = list(map(operator.index, given if isinstance(given, list | tuple) else [given]))
        for token_id in self._prompt:
            self._stream.step(backend, token_id)
        self._prompt.clear()
        return "".join([self._stream.step(backend, token_id) or "" for token_id in ids]) or None


if TYPE_CHECKING or find_spec("tokenizer_compat.decoding._decoder"):
    from . import _decoder, table
    from ._decoder import DecodeStream

    _decoder.set_stream_fallback(_RustStream)
    if patcher := registry.patcher_if_on("fast_decode"):  # a stream needs no transformers
        table.keep_fresh(patcher)
else:
    DecodeStream = _RustStream

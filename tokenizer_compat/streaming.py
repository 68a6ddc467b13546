"""`DecodeStream`: in C where the table covers the decoder, and otherwise the one in `tokenizers`."""

import operator
from collections.abc import Iterable
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from tokenizers import decoders

from .patching import registry

__all__ = ["DecodeStream"]


class _RustStream:
    """Decodes ids as they are generated, emitting whole characters only. `ids` is the prompt."""

    def __init__(self, ids: Iterable[int] | None = None, skip_special_tokens: bool = False) -> None:
        self._stream = decoders.DecodeStream(None if ids is None else list(ids), skip_special_tokens)

    def step(self, tokenizer: Any, id: Any) -> str | None:
        """Take one id, or several. Return the text that they complete, or None."""
        ids = id.tolist() if hasattr(id, "tolist") else id
        ids = list(ids) if isinstance(ids, list | tuple) else operator.index(ids)
        text: str | None = self._stream.step(getattr(tokenizer, "_tokenizer", tokenizer), ids)
        return text


if TYPE_CHECKING or find_spec("tokenizer_compat.core._decoder"):
    from .core import _decoder
    from .core._decoder import DecodeStream
    from .patching import backend_watch

    _decoder.set_stream_fallback(_RustStream)
    if patcher := registry.patcher_if_on("fast_decode"):  # a stream needs no transformers
        backend_watch.start(patcher)
else:
    DecodeStream = _RustStream

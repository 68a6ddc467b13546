"""Lends each call a twin of the backend, which takes the call's settings while the backend keeps its own.

A twin shares the backend's model and components, so all that it costs is a copy of the added tokens. There are as
many as there have been calls at once, and they are dropped when the backend changes.
"""

from collections.abc import Sequence
from types import MethodDescriptorType
from typing import Any

from tokenizers import AddedToken, Encoding, Tokenizer

from ..upstream import backend_watch
from . import settings as call_settings
from .settings import Settings

_OWN = object()


class Loan:
    """A context manager that gives a twin with these settings, and with another post-processor if one is given."""

    __slots__ = ("_idle", "_twin")

    def __init__(self, backend: Tokenizer, settings: Settings, post_processor: Any = _OWN) -> None:
        self._idle: list[Tokenizer] = _pool(backend).setdefault("idle", [])
        try:
            self._twin = self._idle.pop()
        except IndexError:
            self._twin = make(backend, backend.get_added_tokens_decoder())
        self._twin.post_processor = backend.post_processor if post_processor is _OWN else post_processor
        call_settings.write(self._twin, settings)

    def __enter__(self) -> Tokenizer:
        return self._twin

    def __exit__(self, *error: object) -> None:
        self._idle.append(self._twin)


def encode_batch(
    backend: Tokenizer,
    settings: Settings,
    rows: Sequence[Any],
    add_special_tokens: bool,
    *,
    only_ids: bool = False,
    is_split: bool = False,
) -> list[Encoding]:
    """Encode with these settings, on the backend itself if they are its own. `only_ids` skips offsets and words."""
    method = Tokenizer.encode_batch_fast if only_ids else Tokenizer.encode_batch
    encodings: list[Encoding]
    if settings == call_settings.read(backend):
        encodings = method(backend, rows, is_split, add_special_tokens)
    else:
        with Loan(backend, settings) as twin:
            encodings = method(twin, rows, is_split, add_special_tokens)
    return encodings


def check(backend: Tokenizer, settings: Settings) -> None:
    """Raise unless `encode_batch` can use these settings."""
    if settings != call_settings.read(backend):
        if not can_lend(backend):
            raise ValueError("a twin would number the added tokens differently")
        with Loan(backend, settings):
            pass


def is_patched(backend: Tokenizer) -> bool:
    """Whether another library has replaced the method through which stock encodes."""
    return "encode_batch" in backend.__dict__ or type(Tokenizer.encode_batch) is not MethodDescriptorType


def can_lend(backend: Tokenizer) -> bool:
    """Whether a twin would encode as this backend does. Another library may have replaced it, or its methods."""
    if type(backend) is not Tokenizer or "encode_batch" in vars(backend):
        return False
    pool = _pool(backend)
    if "keeps_ids" not in pool:  # added tokens are numbered anew, which shows if the model was swapped under them
        added = backend.get_added_tokens_decoder()
        pool.setdefault("idle", []).append(twin := make(backend, added))
        pool["keeps_ids"] = all(twin.token_to_id(token.content) == token_id for token_id, token in added.items())
    return bool(pool["keeps_ids"])


def make(backend: Tokenizer, added: dict[int, AddedToken]) -> Tokenizer:
    """Return a backend that shares the model, the normalizer and the pre-tokenizer, and has these added tokens."""
    twin = Tokenizer(backend.model)
    twin.normalizer, twin.pre_tokenizer = backend.normalizer, backend.pre_tokenizer
    twin.add_tokens([token for _, token in sorted(added.items())])
    return twin


def _pool(backend: Tokenizer) -> backend_watch.Memo:
    return backend_watch.memo(backend, "twins", ("added_tokens", "model", "normalizer", "pre_tokenizer"))

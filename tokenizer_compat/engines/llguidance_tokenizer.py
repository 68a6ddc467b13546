"""Builds llguidance's tokenizer with the true bytes of each misread token."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from llguidance import TokenizerWrapper
from tokenizers import Tokenizer

from ..patching.patcher import Function, Patcher
from ..pipeline import components
from ..vocabulary import guards
from . import misread_tokens, seams
from .misread_tokens import Misread

_MODEL = ',"model":{'  # the last key that `Tokenizer.to_str` writes
_NO_MODEL = '"type":"BPE","vocab":{},"merges":[]}}'
_LONGEST_TRIED = 64  # bytes of a token


def make(patcher: Patcher, stock: Function, /, tokenizer: object, *args: Any, **kwargs: Any) -> Any:
    """Stand in for `LLTokenizer`. Only a tokenizer that has a misread token is built in another way."""
    misread: dict[int, Misread] = {}
    with seams.or_fail(patcher):
        if isinstance(tokenizer, str) and _has_misread_tokens(tokenizer):
            backend = Tokenizer.from_str(tokenizer)
            misread, tokenizer = misread_tokens.find(backend), _without_guards(backend)
    as_named = stock(tokenizer, *args, **kwargs)
    if misread:
        with seams.or_fail(patcher):
            return stock(TokenizerWrapper(_Corrected(as_named, misread)), *args, **kwargs)
    return as_named


def _has_misread_tokens(serialized: str) -> bool:
    """Tell without reading the vocabulary, which would cost every user of llguidance up to a second."""
    end = serialized.find(_MODEL)
    return end > 0 and bool(misread_tokens.find(Tokenizer.from_str(serialized[:end] + _MODEL + _NO_MODEL)))


def _without_guards(backend: Tokenizer) -> str:
    """Return the backend's JSON with its bare decoder, since older releases refuse any other."""
    steps = guards.bare("decoder", components.read_component(backend, "decoder"))
    components.write_component(backend, "decoder", components.join("decoder", steps))
    return str(backend.to_str())


class _Corrected:
    """An LLTokenizer with other bytes for some ids, in the shape in which llguidance takes a tokenizer of any kind."""

    bos_token_id = None

    def __init__(self, as_named: Any, misread: dict[int, Misread]) -> None:
        ids = range(as_named.vocab_size)
        self.tokens = [misread[i].true_bytes if i in misread else as_named.decode_bytes([i]) for i in ids]
        self.special_token_ids = list(filter(as_named.is_special_token, ids))
        self.eos_token_id = as_named.eos_token
        self._as_named, self._misread = as_named, misread

    def __call__(self, text: bytes) -> list[int]:
        """Return ids whose bytes are exactly `text`, which llguidance then forces: the usual ones where they are."""
        ids: list[int] = self._as_named.tokenize_bytes(text)
        if self._misread.keys().isdisjoint(ids) or b"".join(self.tokens[i] for i in ids) == text:
            return ids
        return list(self._longest_first(text))  # an added word's text can start with a space that its name lacks

    def _longest_first(self, text: bytes) -> Iterator[int]:
        start = 0
        while start < len(text):
            ends = range(min(len(text), start + _LONGEST_TRIED), start, -1)
            end = next((end for end in ends if text[start:end] in self._by_bytes), None)
            if end is None:  # nor can any model write it
                return
            yield self._by_bytes[text[start:end]]
            start = end

    @cached_property
    def _by_bytes(self) -> dict[bytes, int]:
        special = set(self.special_token_ids)
        return {piece: i for i, piece in enumerate(self.tokens) if i not in special}

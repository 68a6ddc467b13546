"""Has generation stop at a string that is an added word, or whose characters are split over several tokens.

Stock compares text, in which part of a character is lost, or reads an added word's letters as bytes. Here it is given
each token's true bytes. https://github.com/huggingface/transformers/issues/46519
"""

from collections.abc import Sequence
from types import ModuleType
from typing import Any

from tokenizers import Tokenizer

from ..patching import matrix
from ..patching.patcher import Function, Patcher
from ..upstream import notices, wrappers
from ..vocabulary import token_bytes


class _ByteView:
    """What `StopStringCriteria` needs of a tokenizer, for one whose text has a character for each byte."""

    def __init__(self, backend: Tokenizer) -> None:
        self._vocab = {
            f"{i}:{piece.decode('latin-1')}": i for i, piece in token_bytes.vocabulary_bytes(backend).items()
        }

    def get_vocab(self) -> dict[str, int]:
        return self._vocab

    def __call__(self, text: str, **options: object) -> dict[str, list[str]]:
        return {"input_ids": [text]}  # stock puts this text before each token, and takes it off again

    def _convert_id_to_token(self, text: str) -> str:
        return f":{text}"

    def convert_tokens_to_string(self, tokens: list[str]) -> str:
        return "".join(token.partition(":")[2] for token in tokens)


def attach(patcher: Patcher, module: ModuleType) -> None:
    patcher.wrap(module.StopStringCriteria, "__init__", _init)


def _init(stock: Function, criteria: Any, /, tokenizer: object, stop_strings: str | Sequence[str]) -> None:
    stops = [stop_strings] if isinstance(stop_strings, str) else list(stop_strings)
    backend = getattr(wrappers.unwrapped(tokenizer), "_tokenizer", None)
    scheme = token_bytes.scheme_of(backend) if isinstance(backend, Tokenizer) else None
    if scheme is None or scheme.kind not in ("ByteLevel", "ByteFallback") or not all(isinstance(s, str) for s in stops):
        stock(criteria, tokenizer, stop_strings)
        return
    at_risk = [] if matrix.stock_does("matches_stop_strings_by_bytes") else [s for s in stops if not s.isascii()]
    if not at_risk and not scheme.guarded:
        stock(criteria, tokenizer, stop_strings)
        return
    stock(criteria, _ByteView(backend), [stop.encode().decode("latin-1") for stop in stops])
    criteria.stop_strings = tuple(stops)
    if at_risk:
        difference = f"runs past the stop string {at_risk[0]!r} where tokens split one of its characters"
        notices.changed(tokenizer, "stop_strings", difference)

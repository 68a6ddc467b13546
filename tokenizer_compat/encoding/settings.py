"""What a call sets on the backend before it encodes."""

from typing import NamedTuple, TypedDict

from tokenizers import Tokenizer


class Truncation(TypedDict):
    max_length: int
    stride: int
    strategy: str
    direction: str


class Padding(TypedDict):
    length: int | None  # None for the longest of the batch
    direction: str
    pad_id: int
    pad_token: str
    pad_type_id: int
    pad_to_multiple_of: int | None


class Settings(NamedTuple):
    truncation: Truncation | None = None
    padding: Padding | None = None
    splits_special_tokens: bool = False


def read(backend: Tokenizer) -> Settings:
    return Settings(backend.truncation, backend.padding, backend.encode_special_tokens)


def write(backend: Tokenizer, settings: Settings) -> None:
    backend.enable_truncation(**settings.truncation) if settings.truncation else backend.no_truncation()
    backend.enable_padding(**settings.padding) if settings.padding else backend.no_padding()
    backend.encode_special_tokens = settings.splits_special_tokens

"""Finds the transformers tokenizer inside what an engine hands over."""

import sys
from typing import TypeGuard, TypeVar

from .protocols import FastTokenizer

T = TypeVar("T")


def unwrapped(tokenizer: T) -> T:
    """Return the transformers tokenizer that a wrapper holds as `.tokenizer`, or else the argument.

    TensorRT-LLM's wrapper subclasses the base class and never runs its `__init__`. From transformers 5.5, asking it
    for an attribute gives a raw `property`, so only its own `__dict__` can be trusted. Other tokenizers, such as
    vLLM's for Mistral, hold another library's object under the same name, and are no wrappers.
    """
    state = getattr(tokenizer, "__dict__", {})
    inner: T | None = state.get("tokenizer")
    if inner is None or "_special_tokens_map" in state or not _is_from_transformers(inner):
        return tokenizer
    return unwrapped(inner)


def is_fast(tokenizer: object) -> TypeGuard[FastTokenizer]:
    """Whether it is a transformers tokenizer on a backend of the tokenizers library."""
    return hasattr(getattr(tokenizer, "backend_tokenizer", None), "to_str")


def why_not_fast(tokenizer: object) -> str:
    return f"{type(tokenizer).__name__} is not built on the tokenizers library"


def _is_from_transformers(tokenizer: object) -> bool:
    base = sys.modules.get("transformers.tokenization_utils_base")  # if it is not imported, there is no such tokenizer
    return base is not None and isinstance(tokenizer, base.PreTrainedTokenizerBase)

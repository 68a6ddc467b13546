"""Recognises kinds of tokenizer by their content, never by their name."""

from tokenizers import Tokenizer, models

from . import components
from .components import MARK_SPACES, SPACE, UNMARK_SPACES, find, steps
from .schema import Pipeline

_MISTRAL_TYPES = ("mistral", "mistral3", "ministral", "ministral3", "pixtral", "voxtral")


def is_mistral(backend: Tokenizer, model_type: str | None) -> bool:
    """Whether the model's type is Mistral's, or its layout Tekken's: a thousand special tokens, then the bytes."""
    return model_type in _MISTRAL_TYPES or [backend.id_to_token(1000 + byte) for byte in (0, 32, 65)] == ["Ā", "Ġ", "A"]


def destroys_text(pipeline: Pipeline, backend: Tokenizer) -> bool:
    """Whether it turns spaces into "▁" over a byte-level vocabulary, which has no way to spell that."""
    own = find(pipeline, "pre_tokenizer", "Metaspace")
    marks = (own and own["replacement"] == SPACE) or MARK_SPACES in steps("normalizer", pipeline["normalizer"])
    return bool(
        marks
        and not find(pipeline, "pre_tokenizer", "ByteLevel")
        and all(backend.token_to_id(token) is not None for token in ("Ġ", "Ċ"))
        and all(backend.token_to_id(token) is None for token in (SPACE, "<0xE2>"))
    )


def is_space_keeping_bpe(backend: Tokenizer) -> bool:
    """Whether it is a ByteLevel or SentencePiece-style BPE, whose decoder invents no spaces."""
    return isinstance(backend.model, models.BPE) and any(
        step["type"] in ("ByteLevel", "Metaspace", "ByteFallback") or step == UNMARK_SPACES
        for step in components.read_steps(backend, "decoder")
    )

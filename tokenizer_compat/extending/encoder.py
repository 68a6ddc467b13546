"""Gets at how a tokenizer splits text, free of whatever else it is set to do."""

import copy

from tokenizers import Tokenizer

from ..encoding import twins
from ..upstream import wrappers
from ..upstream.protocols import FastTokenizer


def backend_of(tokenizer: FastTokenizer) -> Tokenizer:
    """Return the tokenizer's backend, or raise TypeError if it has none that can be changed."""
    tokenizer = wrappers.unwrapped(tokenizer)
    if not wrappers.is_fast(tokenizer) or not isinstance(tokenizer.backend_tokenizer, Tokenizer):
        raise TypeError(
            f"only a transformers tokenizer on the tokenizers library can be extended, not {type(tokenizer).__name__}"
        )
    return tokenizer.backend_tokenizer


def encoder_of(tokenizer: FastTokenizer) -> Tokenizer:
    """Return a backend that splits and decodes as the tokenizer does now, with no template, cut, padding or dropout."""
    backend = backend_of(tokenizer)
    encoder = twins.make(backend, backend.get_added_tokens_decoder())
    encoder.decoder = backend.decoder
    if getattr(backend.model, "dropout", None):
        encoder.model = copy.deepcopy(backend.model)
        encoder.model.dropout = None
    return encoder

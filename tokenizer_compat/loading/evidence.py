"""Gives the changes that lie outside the pipeline what their examples show, for the load warning."""

from tokenizers import Tokenizer, decoders

from ..pipeline.changes import Change, showing
from ..upstream import clean_up


def of_second_bos(change: Change, backend: Tokenizer) -> Change:
    """For an example that starts with BOS."""
    tokens = [backend.id_to_token(i) for i in backend.encode(change["example"], add_special_tokens=False).ids][:8]
    return showing(change, "ids", [*tokens[:1], *tokens], tokens)


def of_clean_up(change: Change) -> Change:
    text = cleaned = change["example"] or ""
    for pattern in clean_up.PATTERNS:
        cleaned = cleaned.replace(pattern, pattern.strip())
    return showing(change, "text", [cleaned], [text])


def of_added_token(change: Change, backend: Tokenizer, stocks_decoder: decoders.Decoder) -> Change:
    """For an example that is an added token, which is decoded after a letter."""
    token_id = backend.token_to_id(change["example"])
    tokens = ["a", change["example"] if token_id is None else backend.id_to_token(token_id)]
    return showing(change, "text", [stocks_decoder.decode(tokens)[1:]], [backend.decoder.decode(tokens)[1:]])

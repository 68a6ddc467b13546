"""Gives the changes that lie outside the pipeline what their examples show, for the load warning."""

from tokenizers import Tokenizer, decoders

from ..pipeline.changes import Change, evidenced, showing
from ..pipeline.differences import Output, Tally
from ..pipeline.examples import example
from ..upstream import clean_up

Row = tuple[list[int], str]  # a line's ids, and their text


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


def of_lines(change: Change, lines: list[str], stock: list[Row], fixed: list[Row], backend: Tokenizer) -> list[Change]:
    """Return the change, with an example, if any of the lines gives other ids or text."""
    found, expected = ([Output(ids, [], text, []) for ids, text in rows] for rows in (stock, fixed))
    tally = Tally().add(lines, found, expected)
    namers = dict.fromkeys(("stock", "fixed"), lambda token_id: str(backend.id_to_token(token_id)))
    return [evidenced(change, example(each, namers)) for each in tally.examples[:1]]

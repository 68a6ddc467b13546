"""Gives a letter such as "č" an id of its own in a byte-level BPE, where that character already names a byte."""

from tokenizers import Tokenizer

from . import alphabet
from .draft import Draft, Unextendable


def add(backend: Tokenizer, letters: list[str]) -> tuple[int, list[str]]:
    """Return the number of new ids, and the letters that cannot have one. Rebuilds the model at most once."""
    model = backend.model
    missing = {spelling: letter for letter in letters if model.token_to_id(spelling := alphabet.spell(letter)) is None}
    if not missing:
        return 0, []
    possible = [spelling for spelling in missing if all(model.token_to_id(half) is not None for half in spelling)]
    draft = _draft(backend) if possible else None
    if draft is None:
        return 0, list(missing.values())
    draft.add(possible)
    draft.merges[:0] = [list(spelling) for spelling in possible]
    backend.model = draft.build()
    return len(possible), [letter for spelling, letter in missing.items() if spelling not in possible]


def _draft(backend: Tokenizer) -> Draft | None:
    """Return a draft of the model, unless it cannot take a letter."""
    contents = (token.content for token in backend.get_added_tokens_decoder().values())
    # A misread token would, as an entry, stand for the bytes that it seems to spell.
    if any(alphabet.is_misread(content) and backend.model.token_to_id(content) is None for content in contents):
        return None
    try:
        draft = Draft(backend)
    except Unextendable:
        return None
    return None if draft.has_gaps() else draft

"""Gives a letter such as "č" an id of its own in a byte-level BPE, where that character already names a byte."""

import json

from tokenizers import Tokenizer, models

from ..pipeline import tokenizer_file
from . import alphabet


def add(backend: Tokenizer, letters: list[str]) -> tuple[int, list[str]]:
    """Return the number of new ids, and the letters that cannot have one. Rebuilds the model at most once."""
    model = backend.model
    missing = {spelling: letter for letter in letters if model.token_to_id(spelling := alphabet.spell(letter)) is None}
    if not missing:
        return 0, []
    # Added tokens are numbered from the end of the vocabulary on each load, so to keep their ids they must be in it.
    outside = {
        token.content: i
        for i, token in backend.get_added_tokens_decoder().items()
        if model.token_to_id(token.content) is None
    }
    plain = isinstance(model, models.BPE) and not model.end_of_word_suffix and not model.continuing_subword_prefix
    possible = [spelling for spelling in missing if all(model.token_to_id(half) is not None for half in spelling)]
    # A misread token would, as an entry, stand for the bytes that it seems to spell.
    if not plain or not possible or any(map(alphabet.is_misread, outside)):
        return 0, list(missing.values())

    spec = json.loads(model.__getstate__())
    vocab = spec["vocab"] | outside
    if max(vocab.values()) != len(vocab) - 1:  # with gaps in its ids, later tokens would be given the letters' ids
        return 0, list(missing.values())
    vocab |= {spelling: len(vocab) + i for i, spelling in enumerate(possible)}
    merges = [list(spelling) for spelling in possible] + spec["merges"]
    backend.model, _ = tokenizer_file.bpe(spec | {"vocab": vocab, "merges": merges})
    return len(possible), [letter for spelling, letter in missing.items() if spelling not in possible]

"""An editable copy of a backend's BPE, to which entries can be added while every present id stays where it is."""

import json
from itertools import count, filterfalse
from typing import cast

from tokenizers import Tokenizer, models

from ..pipeline import tokenizer_file
from ..pipeline.schema import BPEModel
from . import alphabet, guards, token_bytes


class Unextendable(ValueError):
    """A vocabulary cannot be given new entries. The message names the cause."""


class Draft:
    """The entries and merges of a BPE. Editing them changes nothing until `build`'s result is given to the backend.

    A load numbers the added tokens that the model lacks from the end of its vocabulary, so new entries would move
    them. The draft therefore pins them: it holds each as an entry, at its own id.
    """

    def __init__(self, backend: Tokenizer) -> None:
        require_plain_bpe(backend.model)
        self._spec: BPEModel = json.loads(backend.model.__getstate__())
        self.vocab = self._spec["vocab"]
        self.merges = cast(list[list[str]], self._spec["merges"])
        added = backend.get_added_tokens_decoder()
        outside = {i: token for i, token in added.items() if token.content not in self.vocab}
        self.vocab |= {token.content: i for i, token in outside.items()}
        self._taken: set[int] = set(self.vocab.values())
        if len(self._taken) < len(self.vocab):
            raise Unextendable("two of its tokens have the same id")
        self.guarded = {*guards.words(backend, guards.LITERAL), *guards.words(backend, guards.PREFIXED)}
        for token in outside.values():
            if (token.special or token.content in self.guarded) and would_be_found(backend, token.content):
                raise Unextendable(
                    f"its added token {token.content!r} has to become an entry to keep its id, and other text would "
                    f"then get that id. Extend the vocabulary first, and add that token afterwards"
                )

    def has_gaps(self) -> bool:
        """Whether some id below the highest has no token."""
        return max(self._taken, default=-1) >= len(self._taken)

    def add(self, entries: list[str]) -> list[int]:
        """Give the entries the lowest free ids, and return those.

        Gaps are filled first, since a token that is added later is numbered as if there were none.
        """
        free = filterfalse(self._taken.__contains__, count())
        ids = [next(free) for _ in entries]
        self.vocab.update(zip(entries, ids, strict=True))
        self._taken.update(ids)
        return ids

    def build(self) -> models.BPE:
        return tokenizer_file.bpe(self._spec)[0]


def require_plain_bpe(model: models.Model) -> None:
    """Raise `Unextendable` unless two entries of the model merge into their plain concatenation."""
    if not isinstance(model, models.BPE):
        raise Unextendable(f"its model is {type(model).__name__}, and only a BPE has merges")
    if mark := model.end_of_word_suffix or model.continuing_subword_prefix:
        raise Unextendable(f"its BPE marks the parts of a word with {mark!r}")


def would_be_found(backend: Tokenizer, entry: str) -> bool:
    """Whether some text would get this entry's id, even though no merge makes the entry."""
    if len(entry) > 1 and not backend.model.ignore_merges:
        return False
    is_byte_level = (scheme := token_bytes.scheme_of(backend)) is not None and scheme.kind == "ByteLevel"
    if len(entry) == 1:
        return not is_byte_level or entry in alphabet.ALPHABET
    if backend.pre_tokenizer is None:
        return True
    text = alphabet.read(entry).decode(errors="replace") if is_byte_level else entry
    # A pre-tokenizer may put a space before the first word only.
    words = (word for line in (text, f"\n{text}") for word, _ in backend.pre_tokenizer.pre_tokenize_str(line))
    return entry in words

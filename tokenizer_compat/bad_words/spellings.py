"""The id sequences in which a tokenizer usually spells a word."""

import unicodedata
from collections.abc import Iterable, Sequence

from ..upstream import clean_up, wrappers
from ..upstream.protocols import Codec
from . import reading

# The start of the text, a space, and what puts a word where SentencePiece adds no space of its own.
_CONTEXTS = ("", " ", "a ", "\n", "a\n", "(", '"', "a-", "a.", "a,", "a/", "[", "*")


class Speller:
    """Spells words with `encode` and `decode` alone, so that it serves slow tokenizers and the engines' own too."""

    def __init__(self, tokenizer: Codec) -> None:
        self._tokenizer = tokenizer = wrappers.unwrapped(tokenizer)
        self._special = set(getattr(tokenizer, "all_special_ids", None) or ())
        backend = getattr(tokenizer, "backend_tokenizer", None)
        self._normalizer = getattr(backend, "normalizer", None)
        has_clean_up = hasattr(tokenizer, clean_up.FLAG)  # the engines' own tokenizers do not take the argument
        self._without_clean_up = {clean_up.FLAG: False} if has_clean_up else {}
        self._prefixes: dict[str, list[int]] = {}

    def forms(self, word: str) -> list[list[int]]:
        """Return the word's ids in each usual context, leaving out those that do not decode to it."""
        found: dict[tuple[int, ...], None] = {}
        for context in _CONTEXTS:
            ids = self._after(context, word)
            if ids and not self._special.intersection(ids) and self._holds(ids, word):
                found[tuple(ids)] = None
        return [list(ids) for ids in found]

    def _after(self, context: str, word: str) -> list[int]:
        """Return the ids that follow those of `context`, whose last token the word may have taken in."""
        if context not in self._prefixes:
            self._prefixes[context] = _encode(self._tokenizer, context)
        ids, prefix = _encode(self._tokenizer, context + word), self._prefixes[context]
        return ids[reading.shared_start(ids, prefix) :]

    def _holds(self, ids: Sequence[int], word: str) -> bool:
        """Whether the text of these ids has the word in it."""
        text = self._tokenizer.decode(ids, skip_special_tokens=True, **self._without_clean_up)
        if word in text:
            return True
        wanted = self._plain(word)
        return bool(wanted) and wanted in self._plain(text)

    def _plain(self, text: str) -> str:
        """Return the text as the model sees it: WordPiece decodes "don't" with spaces, and may drop capitals."""
        if self._normalizer is not None:
            text = self._normalizer.normalize_str(text)
        elif getattr(self._tokenizer, "do_lower_case", False):
            text = "".join(c for c in unicodedata.normalize("NFD", text.lower()) if not unicodedata.combining(c))
        return "".join(text.replace("▁", " ").replace("Ġ", " ").split())


def spaced_forms(tokenizer: Codec, words: Iterable[str], listed: Iterable[Sequence[int]]) -> list[list[int]]:
    """Return each word's ids after a space, where an engine's own list does not ban them yet."""
    known = set(map(tuple, listed))
    missing = []
    for word in words:
        ids = tuple(_encode(tokenizer, " " + word.lstrip())) if word.strip() else ()
        # On some tokenizers the space is a token of its own, and the rest is banned already.
        if ids and ids not in known and ids[1:] not in known:
            known.add(ids)
            missing.append(list(ids))
    return missing


def _encode(tokenizer: Codec, text: str) -> list[int]:
    try:
        return list(tokenizer.encode(text, add_special_tokens=False))
    except TypeError:  # tiktoken-style tokenizers have no such argument
        return list(tokenizer.encode(text))

"""Which tokens would complete a banned word, given the tokens so far.

A token is banned if, once it is appended, the text holds a word that ends inside that token. The end of the text
counts as a boundary, so there is no later moment at which a word could come to light.
"""

import codecs
import unicodedata
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import TypeAlias

import numpy
import regex

Ids: TypeAlias = numpy.ndarray

_UNSPACED = "Han Hiragana Katakana Bopomofo Yi Thai Lao Khmer Myanmar Tibetan Tai_Le Tai_Tham New_Tai_Lue Javanese"
_WORD_CHARACTER = regex.compile(
    r"(?V1)[[\p{L}\p{N}\p{M}]--[\p{Variation_Selector}\p{Me}\u3005-\u30ff\uff66-\uff9f"
    + "".join(rf"\p{{{script}}}" for script in _UNSPACED.split())
    + "]]"
)
_END = chr(0x10FFFF)  # sorts after every character of a token
_SEPARATOR = b"\xff"  # decodes to U+FFFD, which is a boundary
_MOST_REMEMBERED = 1_000_000  # ids, at 8 bytes each
_CONTINUATIONS = bytes(range(0x80, 0xC0))


@cache
def is_word_character(character: str) -> bool:
    """A letter, digit or mark of a script that is written with spaces."""
    return _WORD_CHARACTER.match(character) is not None


class Ban:
    def __init__(
        self,
        pieces: Mapping[int, bytes],
        special: Iterable[int],
        words: Iterable[str],
        whole_word: bool,
        ignore_case: bool,
    ) -> None:
        self._whole_word, self._ignore_case = whole_word, ignore_case
        self._special = frozenset(special)
        self._pieces = {
            token_id: piece for token_id, piece in pieces.items() if piece and token_id not in self._special
        }
        self._has_text = numpy.zeros(max(pieces, default=0) + 1, bool)
        self._has_text[list(self._pieces)] = True

        # A trie: node 0 is the root, and `_ends` holds the nodes at which a word ends.
        self._children: list[dict[str, int]] = [{}]
        self._ends: set[int] = set()
        spelled = {self._fold(form) for word in words for form in (word, unicodedata.normalize("NFC", word))}
        for word in spelled:
            self._insert(word)
        self._letters = set().union(*spelled)
        self._in_words = bytes(byte for byte in range(256) if byte > 127 or self._fold(chr(byte)) in self._letters)
        self._longest = max(map(len, spelled), default=0)

        texts = {token_id: self._text(piece) for token_id, piece in self._pieces.items()}
        self._ids = sorted(texts, key=texts.__getitem__)
        self._texts = [texts[token_id] for token_id in self._ids]
        # A token that starts in mid-character has other text where that character has been begun.
        self._continuing = {i: piece for i, piece in self._pieces.items() if 0x80 <= piece[0] < 0xC0}
        self._continuing_to_a_word = {i for i in self._continuing if self._holds_a_word(texts[i], 0)}

        always: list[int] = []
        after_boundary: list[int] = []
        for token_id, text in texts.items():
            if token_id not in self._continuing and self._holds_a_word(text, 0):
                even_after_a_letter = self._holds_a_word("a" + text, 1, starts_from=1)
                (always if even_after_a_letter else after_boundary).append(token_id)
        self.always: Ids = _as_ids(always)
        self._after_boundary = _as_ids(after_boundary)
        self._after_whole_character = _as_ids(self._continuing_to_a_word)
        self._completions: dict[int, Ids] = {}
        self._endings: dict[str, list[int]] = {}
        self._with_pending: dict[bytes, dict[int, str]] = {}
        self._after_tails: dict[tuple[bytes, ...], Ids] = {}
        self._remembered = 0
        # Many words go on from the first two letters, so that these would make the first steps slow.
        for first in self._children[0].values():
            for node in (first, *self._children[first].values()):
                self._completing(node)

    def after(self, ids: Ids) -> Ids:
        """The ids that are banned after these, besides `always`. Reads only as far back as a word can reach."""
        tails = self._tails(ids[-4:].tolist()) or self._tails(self._far_enough(ids), everything=True)
        if (found := self._after_tails.get(tails)) is None:
            if self._remembered > _MOST_REMEMBERED:
                self._after_tails, self._remembered = {}, 0
            parts = [part for tail in set(tails) for part in self._after_text(tail)]
            found = self._after_tails[tails] = numpy.concatenate(parts)
            self._remembered += len(found) + 50
        return found

    def _far_enough(self, ids: Ids) -> list[int]:
        enough = 4 * (self._longest + 2)  # a character can be spread over four tokens
        recent: list[int] = ids[-enough:].tolist()
        if len(ids) <= enough or self._tails(recent):
            return recent
        earlier = ids[:-enough]  # past padding, say, which a loop would take ever longer over
        known = (earlier >= 0) & (earlier < len(self._has_text))
        positions = numpy.flatnonzero(known & self._has_text[numpy.where(known, earlier, 0)])[-enough:]
        kept = numpy.union1d(positions, numpy.minimum(positions + 1, len(earlier) - 1))  # with what follows each
        return [*earlier[kept].tolist(), *recent]

    def _tails(self, ids: list[int], everything: bool = False) -> tuple[bytes, ...]:
        """The end of the text, with special tokens skipped and with each as a boundary. Empty if `ids` are too few."""
        skipped = shown = b""
        characters = 0
        for token_id in reversed(ids):
            if piece := self._pieces.get(token_id):
                skipped, shown = piece + skipped, piece + shown
                if piece.translate(None, self._in_words):  # no word reaches across this token
                    return skipped, shown
                characters += len(piece.translate(None, _CONTINUATIONS))
                if characters > self._longest + 1:
                    return skipped, shown
            elif token_id in self._special and not shown.startswith(_SEPARATOR):
                shown = _SEPARATOR + shown
        return (skipped, shown) if everything else ()

    def _after_text(self, tail: bytes) -> Iterator[Ids]:
        decoded, used = codecs.utf_8_decode(tail, "replace", False)
        text, pending = self._fold(decoded)[-self._longest - 1 :], tail[used:]
        if pending:
            yield self._after_boundary  # any other token leaves that character broken
            candidates = self._after_pending(pending).items()
            yield _as_ids(i for i, rest in candidates if self._holds_a_word(text + rest, len(text)))
            return
        yield self._after_whole_character
        if not text or not is_word_character(text[-1]):
            yield self._after_boundary
        for start in range(max(0, len(text) - self._longest + 1), len(text)):
            node = self._children[0].get(text[start])
            if node is not None and not (start and self._joined(text, start)):
                for character in text[start + 1 :]:
                    if (node := self._children[node].get(character)) is None:
                        break
                else:
                    yield self._completing(node)

    def _insert(self, word: str) -> None:
        node = 0
        for character in word:
            node = self._children[node].setdefault(character, len(self._children))
            if node == len(self._children):
                self._children.append({})
        self._ends.add(node)

    def _fold(self, text: str) -> str:
        return text.casefold() if self._ignore_case else text

    def _text(self, piece: bytes) -> str:
        return self._fold(piece.decode(errors="replace"))

    def _joined(self, text: str, position: int) -> bool:
        """Whether a word may not begin or end there."""
        return (
            self._whole_word
            and position < len(text)
            and is_word_character(text[position - 1])
            and is_word_character(text[position])
        )

    def _holds_a_word(self, text: str, ends_after: int, starts_from: int = 0) -> bool:
        children, root = self._children, self._children[0]
        for start in range(starts_from, len(text)):
            node = root.get(text[start])
            if node is None or (start and self._joined(text, start)):
                continue
            end = start + 1
            while node is not None:
                if node in self._ends and end > ends_after and not self._joined(text, end):
                    return True
                node = children[node].get(text[end : end + 1])
                end += 1
        return False

    def _completing(self, node: int) -> Ids:
        """The tokens that start with the rest of a word that has got as far as `node`."""
        if node not in self._completions:
            found: list[int] = []
            ahead = [(node, "", 0, len(self._texts))]
            while ahead:
                parent, rest, low, high = ahead.pop()
                for character, child in self._children[parent].items():
                    prefix = rest + character
                    first = bisect_left(self._texts, prefix, low, high)
                    if first == high or not self._texts[first].startswith(prefix):
                        continue
                    last = bisect_left(self._texts, prefix + _END * 2, first, high)
                    if child in self._ends:
                        if prefix not in self._endings:
                            apart = (i for i in range(first, last) if not self._joined(self._texts[i], len(prefix)))
                            self._endings[prefix] = [self._ids[i] for i in apart]
                        found += self._endings[prefix]
                    ahead.append((child, prefix, first, last))
            self._completions[node] = _as_ids(found)
        return self._completions[node]

    def _after_pending(self, pending: bytes) -> dict[int, str]:
        """The text of each token that continues this character, where that text could matter."""
        if pending not in self._with_pending:
            texts = ((i, self._text(pending + piece)) for i, piece in self._continuing.items())
            self._with_pending[pending] = {
                i: text for i, text in texts if text[0] in self._letters or i in self._continuing_to_a_word
            }
        return self._with_pending[pending]


def _as_ids(ids: Iterable[int]) -> Ids:
    return numpy.fromiter(ids, numpy.int64)

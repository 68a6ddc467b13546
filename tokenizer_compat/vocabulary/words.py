"""Counts the words of a text as a backend spells them now. A word is a run of tokens that new merges may join."""

from collections import Counter
from collections.abc import Iterator, Mapping
from enum import IntEnum
from itertools import chain

import numpy as np
import regex
from tokenizers import Tokenizer

from .pairs import SYMBOL, Array, Word
from .token_bytes import Scheme

# A token's symbol is its id. A character that takes several byte tokens has this plus its code point.
FIRST_CHARACTER = 1 << 29

_BATCH = 100_000  # characters. An encoding takes some hundred bytes for each.
_LETTERS = regex.compile(r"[\p{L}\p{M}\u200c\u200d]")
_SIGNS = regex.compile(r"[\p{P}\p{S}]")


class _Edge(IntEnum):
    """What a SentencePiece token starts or ends with."""

    OTHER = 0
    SPACE = 1
    LETTER = 2
    SIGN = 3


class Words:
    """How often a text has each word of several tokens, and each character that takes several byte tokens."""

    def __init__(self, encoder: Tokenizer, scheme: Scheme) -> None:
        """`encoder` must neither truncate nor pad."""
        self.counts: dict[Word, int] = {}
        self.missing_characters: Counter[str] = Counter()
        self.tokens = 0  # in the whole text
        self._encoder, self._scheme = encoder, scheme
        unknown = encoder.token_to_id(encoder.model.unk_token or "")
        self._never_joined = np.array([*encoder.get_added_tokens_decoder(), -1 if unknown is None else unknown])
        self._edges: dict[int, tuple[_Edge, _Edge]] = {}
        self._byte_of: Array | None = None  # by id, for the bytes of longer characters; 0 for any other token
        if scheme.kind == "ByteFallback":
            ids = {byte: i for byte in range(128, 256) if (i := encoder.token_to_id(f"<0x{byte:02X}>")) is not None}
            self._byte_of = np.zeros(max(ids.values(), default=0) + 2, np.uint8)
            self._byte_of[list(ids.values())] = list(ids)

    def add(self, tally: Mapping[str, int]) -> Iterator[int]:
        """Count each text as often as the tally says. Yield how many are done, now and then."""
        texts, factors = list(tally), np.fromiter(tally.values(), np.int64, len(tally))
        batch_of = np.fromiter(map(len, texts), np.int64, len(texts)).cumsum() // _BATCH
        start = 0
        for stop in [*(np.flatnonzero(np.diff(batch_of)) + 1).tolist(), len(texts)]:
            self._add_batch(texts[start:stop], factors[start:stop])
            yield (start := stop)

    def _add_batch(self, texts: list[str], factors: Array) -> None:
        encodings = self._encoder.encode_batch(texts, add_special_tokens=False)
        lengths = np.fromiter(map(len, encodings), np.int64, len(encodings))
        symbols = np.fromiter(chain.from_iterable(each.ids for each in encodings), SYMBOL)
        pre_tokens = np.fromiter(chain.from_iterable(each.word_ids for each in encodings), np.int64)
        pre_tokens += np.repeat(np.arange(len(texts)) << 32, lengths)
        factors = np.repeat(factors, lengths)
        self.tokens += int(factors.sum())
        if self._byte_of is not None:
            kept = self._gather_characters(symbols, factors, self._byte_of.take(symbols, mode="clip"))
            symbols, pre_tokens, factors = symbols[kept], pre_tokens[kept], factors[kept]

        free = ~np.isin(symbols, self._never_joined)
        joins_next = (pre_tokens[:-1] == pre_tokens[1:]) & free[:-1] & free[1:]
        if self._scheme.kind != "ByteLevel" and len(symbols):
            joins_next &= self._belong_together(symbols)
        changes = np.flatnonzero(np.diff(joins_next, prepend=False, append=False))
        starts, stops = changes[::2], changes[1::2] + 1
        spelled, counts = symbols.tobytes(), self.counts
        spans = (starts * SYMBOL.itemsize).tolist(), (stops * SYMBOL.itemsize).tolist(), factors[starts].tolist()
        for start, stop, factor in zip(*spans, strict=True):
            word = spelled[start:stop]
            if total := counts.get(word, 0) + factor:
                counts[word] = total
            else:
                counts.pop(word, None)

    def _gather_characters(self, symbols: Array, factors: Array, as_bytes: Array) -> Array:
        """Write each missing character over its first byte token, and return which tokens are not its other ones."""
        is_first = as_bytes >= 0xC0
        characters = as_bytes[as_bytes > 0].tobytes().decode()
        symbols[is_first] = FIRST_CHARACTER + np.frombuffer(characters.encode("utf-32-le"), "<i4")
        for character, factor in zip(characters, factors[is_first].tolist(), strict=True):
            self.missing_characters[character] += factor
        return is_first | (as_bytes == 0)

    def _belong_together(self, symbols: Array) -> Array:
        """Return whether each token may be joined with the next, in a vocabulary whose pre-tokenizer does not say.

        As in SentencePiece's own training, a space opens a word, letters and signs keep apart, and digits stay single.
        """
        distinct, places = np.unique(symbols, return_inverse=True)
        edges = np.array([self._edges.get(symbol) or self._edges_of(symbol) for symbol in distinct.tolist()])
        left, right = edges[places[:-1], 1], edges[places[1:], 0]
        return (right >= _Edge.LETTER) & ((left == right) | (left == _Edge.SPACE))

    def _edges_of(self, symbol: int) -> tuple[_Edge, _Edge]:
        token = chr(symbol - FIRST_CHARACTER) if symbol >= FIRST_CHARACTER else self._encoder.id_to_token(symbol)
        if self._scheme.single_byte(self._encoder, token) is not None:
            edges = _Edge.OTHER, _Edge.OTHER
        else:
            edges = _Edge.SPACE if self._scheme.space in token else self._edge(token[0]), self._edge(token[-1])
        self._edges[symbol] = edges
        return edges

    def _edge(self, character: str) -> _Edge:
        if character == self._scheme.space:
            return _Edge.SPACE
        return _Edge.LETTER if _LETTERS.match(character) else _Edge.SIGN if _SIGNS.match(character) else _Edge.OTHER

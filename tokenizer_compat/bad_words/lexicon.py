"""What a ban needs of a tokenizer: each token's bytes, and their index. All the bans on one tokenizer share it."""

import codecs
import pickle
import zlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate, groupby, pairwise

from tokenizers import Tokenizer

from ..pipeline import backends, components
from ..upstream import wrappers
from ..upstream.protocols import Codec
from ..vocabulary import token_bytes
from .index import Index

_MANY = 100  # ids, from which it pays to pass over a run of padding in one step


class Lexicon:
    """It never changes. A pickle holds only the bytes, and a process indexes equal ones once."""

    def __init__(self, pieces: Mapping[int, bytes], special: Iterable[int]) -> None:
        self.special = frozenset(special)
        self.pieces = {i: pieces[i] for i in sorted(pieces) if pieces[i] and i not in self.special}
        self._indexes: dict[bool, Index] = {}

    def index(self, ignore_case: bool) -> Index:
        if ignore_case not in self._indexes:
            self._indexes[ignore_case] = Index(self.pieces, ignore_case)
        return self._indexes[ignore_case]

    def read(self, ids: Sequence[int]) -> tuple[str, bytes]:
        """Return the text without special tokens, and the bytes of a character that it has only begun."""
        piece = self.pieces.get
        if len(ids) > _MANY:
            ids = [i for first, run in groupby(ids) for i in (run if piece(first, b"").strip() else [first])]
        joined = b"".join([piece(i, b"") for i in ids])
        text, used = codecs.utf_8_decode(joined, "replace", False)
        return text, joined[used:]

    def after_last_special(self, ids: Sequence[int]) -> Sequence[int] | None:
        """Return the ids that follow the last special token, if there is one."""
        if self.special.isdisjoint(ids):
            return None
        return ids[next(end for end in range(len(ids), 0, -1) if ids[end - 1] in self.special) :]

    def __reduce__(self) -> tuple[object, tuple[bytes]]:
        return _unpack, (self._packed,)

    @cached_property
    def _packed(self) -> bytes:
        gaps = [second - first for first, second in pairwise([0, *self.pieces])]
        sizes = list(map(len, self.pieces.values()))
        return zlib.compress(pickle.dumps((gaps, sizes, b"".join(self.pieces.values()), sorted(self.special))))


def of(tokenizer: Codec) -> Lexicon:
    """Return the lexicon of the tokens that the tokenizer has now."""
    if not wrappers.is_fast(inner := wrappers.unwrapped(tokenizer)):
        raise TypeError(f"{wrappers.why_not_fast(inner)}; the exact ban needs a fast tokenizer")
    backend = backends.readable(inner.backend_tokenizer)
    added = {i: (token.content, token.special) for i, token in backend.get_added_tokens_decoder().items()}
    version = added, _sample(backend), components.read_component(backend, "decoder")
    lexicon: Lexicon
    known, lexicon = backends.cache(backend).get("lexicon", (None, None))
    if known != version:
        lexicon = Lexicon(token_bytes.vocabulary_bytes(backend), [i for i, (_, special) in added.items() if special])
        backends.cache(backend)["lexicon"] = version, lexicon
    return lexicon


def _sample(backend: Tokenizer) -> list[str | None]:
    """Return enough of the model's tokens to tell it from another."""
    return [backend.id_to_token(i) for i in range(backend.get_vocab_size(with_added_tokens=False) - 1, -1, -499)]


@lru_cache(maxsize=4)
def _unpack(packed: bytes) -> Lexicon:
    gaps, sizes, joined, special = pickle.loads(zlib.decompress(packed))
    pieces = (joined[start:end] for start, end in pairwise(accumulate(sizes, initial=0)))
    return Lexicon(dict(zip(accumulate(gaps), pieces, strict=True)), special)

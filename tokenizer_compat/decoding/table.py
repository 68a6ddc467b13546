"""Makes and fills the C decoder's table, which is kept on the backend and holds no reference to it."""

import weakref
from collections.abc import Collection

from tokenizers import Tokenizer, models

from .._native import BYTE, FOR_STOCK, ODD_FIRST, SPECIAL, TABLE
from .._native import Table as NativeTable
from ..patching.patcher import Patcher
from ..upstream import backend_watch
from ..upstream.backend_watch import What
from ..vocabulary import guards, token_bytes
from ..vocabulary.token_bytes import Scheme

Piece = tuple[bytes, int]  # what an id adds in mid-text, and its flags

AFTER_A_LOAD = 1500  # ids for stock, which decodes a new id sooner than its entry is filled

_READ: tuple[What, ...] = ("added_tokens", "model", "normalizer", "decoder")  # what a token's text depends on
_decode = Tokenizer.decode  # not the backend's own attribute, which CLIP replaces
_tables: "weakref.WeakValueDictionary[int, Table]" = weakref.WeakValueDictionary()


class Table(NativeTable):
    """The bytes of each id that has been decoded so far. Ids past its size, as in a sparse vocabulary, go to stock."""

    scheme: Scheme
    size: int  # 0 where its decoder is not covered
    memo: object  # of the state of the backend that it is true to

    def fill(self, backend: Tokenizer, ids: Collection[int]) -> None:
        self.pieces(backend, ids)

    def pieces(self, backend: Tokenizer, ids: Collection[int]) -> list[Piece | None]:
        """Work out the piece of each id, or None for one that names no token, and keep it for the C."""
        scheme = self.scheme
        tokens = dict(zip(ids, map(backend.id_to_token, ids), strict=True))  # first: a thread may be adding them
        found = {i: scheme.read(backend, token) for i, token in tokens.items() if token is not None}
        flags = dict.fromkeys(found, 0)
        if scheme.kind != "ByteLevel":
            flags = {i: _flags(scheme, backend, tokens[i], piece) for i, piece in found.items()}
        for token_id in _special(backend, found):
            flags[token_id] |= SPECIAL
        for token_id in tokens:
            if token_id < self.size:
                self.put(token_id, found.get(token_id, b""), flags.get(token_id, FOR_STOCK))
        return [(found[i], flags[i]) if i in found else None for i in ids]

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return dict, ()  # so that `vars(backend)` can be pickled and copied, and holds nothing of this package


def keep_fresh(patcher: Patcher) -> None:
    """Allow tables, and discard each whenever its backend changes, until the fix detaches."""
    if not backend_watch.is_listening(_on_change):
        patcher.on_detach(_close_all)
        backend_watch.start(patcher, _on_change)


def of(backend: Tokenizer, *, even_unwatched: bool = False) -> Table | None:
    """Return the backend's table, or None if its decoder is not covered or the fix is off."""
    if type(backend) is not Tokenizer:
        return None
    if not backend_watch.is_listening(_on_change):
        table = _new(backend) if even_unwatched else None
    elif not isinstance(table := vars(backend).get(TABLE), Table) or table.memo is not _memo(backend):
        table = make(backend)
    return table if table and table.size else None


def make(backend: Tokenizer, grace: int = 0) -> Table | None:
    """Give the backend a new, open table, if changes to it are watched. Stock decodes the first `grace` ids."""
    if type(backend) is not Tokenizer or not backend_watch.is_listening(_on_change):
        return None
    table = _new(backend, grace)
    vars(backend)[TABLE] = _tables[id(table)] = table
    table.set_open(True)
    if table.memo is not _memo(backend):  # another thread has changed the backend meanwhile
        table.set_open(False)
    return table


def _new(backend: Tokenizer, grace: int = 0) -> Table:
    memo, of_decoder = _memo(backend), backend_watch.memo(backend, "scheme", ["decoder"])
    if not of_decoder:
        of_decoder["scheme"] = token_bytes.scheme_of(backend)
    scheme = of_decoder["scheme"] or Scheme("ByteLevel", False, False)
    size = _size(backend) if of_decoder["scheme"] else 0
    is_bpe = isinstance(backend.model, models.BPE)
    table = Table(backend, size, grace, scheme.kind == "ByteFallback", scheme.strips_first_space, is_bpe)
    table.scheme, table.size, table.memo = scheme, size, memo
    return table


def _memo(backend: Tokenizer) -> object:
    return backend_watch.memo(backend, "table", _READ)


def _on_change(backend: Tokenizer | None, parts: Collection[What]) -> None:
    if backend is None:
        _close_all()
    elif any(part in _READ for part in parts):
        vars(backend).pop(TABLE, None)
        if "decoder" in parts and guards.were_read(backend):  # their regex is slow to read, and a decode must not be
            make(backend)


def _close_all() -> None:
    for reference in _tables.valuerefs():
        if (table := reference()) is not None:
            table.set_open(False)


def _size(backend: Tokenizer) -> int:
    """Return a number past the ids of the model and of the added tokens, which take milliseconds to list."""
    size, step = backend.get_vocab_size(with_added_tokens=False), 16
    while backend.id_to_token(size) is not None:
        size, step = size + step, step * 2
    return int(size)


def _special(backend: Tokenizer, pieces: dict[int, bytes]) -> list[int]:
    """Return the ids that skip_special_tokens drops. Only the decoder knows: a token can lose its flag and stay one."""
    whole = sorted(i for i, piece in pieces.items() if piece and "\ufffd" not in piece.decode(errors="replace"))
    groups = [whole, *([i] for i in pieces.keys() - whole)]  # among others, a lost byte or no text may leave no trace
    found = []
    while groups:
        ids = groups.pop()
        row = ids + ids[:1]  # a first token may decode to nothing anyway
        if _decode(backend, row, True) != _decode(backend, row, False):
            found += ids if len(ids) == 1 else []
            groups += [ids[: len(ids) // 2], ids[len(ids) // 2 :]] if len(ids) > 1 else []
    return found


def _flags(scheme: Scheme, backend: Tokenizer, token: str, piece: bytes) -> int:
    if not token:  # it still ends a run of bytes, and still counts as the first token
        return FOR_STOCK
    if scheme.kind == "ByteFallback":
        return BYTE if scheme.single_byte(backend, token) is not None else 0
    # Metaspace drops every mark in the first token, and WordPiece keeps its prefix there.
    at_start = piece.removeprefix(b" ") if scheme.strips_first_space else piece
    return ODD_FIRST if backend.decoder.decode([token]).encode() != at_start else 0

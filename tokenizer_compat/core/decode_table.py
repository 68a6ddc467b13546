"""Makes and fills the C decoder's table, which is kept on the backend and holds no reference to it."""

from functools import partial
from typing import Any

from tokenizers import Tokenizer, models

from . import token_bytes
from ._decoder import BYTE, FOR_STOCK, ODD_FIRST, SPECIAL, TABLE, Table
from .token_bytes import Scheme


def make(backend: Any) -> Table | None:
    if type(backend) is not Tokenizer:
        return None
    # It is put in place before the decoder is read, so that a change made meanwhile by another thread discards it.
    table = vars(backend)[TABLE] = Table()
    if scheme := token_bytes.scheme_of(backend):
        is_bpe = isinstance(backend.model, models.BPE)
        table.open(partial(_fill, scheme), scheme.kind == "ByteFallback", scheme.strips_first_space, is_bpe)
    return table


def discard(backend: Tokenizer) -> None:
    vars(backend).pop(TABLE, None)


def _fill(scheme: Scheme, table: Table, backend: Tokenizer, missing: set[int]) -> None:
    tokens = {token_id: token for token_id in missing if (token := backend.id_to_token(token_id)) is not None}
    special = _special_among(backend, sorted(tokens))
    for token_id, token in tokens.items():
        piece = scheme.read(backend, token)
        flags = SPECIAL if token_id in special else 0
        if scheme.kind != "ByteLevel":
            flags |= _sentencepiece_flags(scheme, backend, token)
        table.put(token_id, piece, flags)


def _sentencepiece_flags(scheme: Scheme, backend: Tokenizer, token: str) -> int:
    if not token:  # it still ends a run of bytes, and still counts as the first token
        return FOR_STOCK
    if scheme.kind == "ByteFallback":
        return BYTE if scheme.single_byte(backend, token) is not None else 0
    # Metaspace drops every mark in the first token, and no real space.
    return ODD_FIRST if scheme.strips_first_space and (scheme.space in token[1:] or token[0] == " ") else 0


def _special_among(backend: Tokenizer, ids: list[int]) -> set[int]:
    """Asks the decoder, since listing the added tokens takes milliseconds where there are thousands.

    Special tokens lie together at either end of a vocabulary, so that halving the sorted ids finds them quickly.
    """
    row = [*ids[:1], *ids]  # a first token may decode to nothing anyway
    if Tokenizer.decode(backend, row, True) == Tokenizer.decode(backend, row, False):
        return set()
    half = len(ids) // 2
    return _special_among(backend, ids[:half]) | _special_among(backend, ids[half:]) if half else set(ids)

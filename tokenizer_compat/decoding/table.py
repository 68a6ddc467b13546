"""Makes and fills the C decoder's table, which is kept on the backend and holds no reference to it."""

from functools import partial
from typing import Any

from tokenizers import Tokenizer, models

from ..patching.patcher import Patcher
from ..upstream import backend_watch
from ..vocabulary import guards, token_bytes
from ..vocabulary.token_bytes import Scheme
from . import _decoder
from ._decoder import BYTE, FOR_STOCK, ODD_FIRST, SPECIAL, TABLE, Table

_decode = Tokenizer.decode  # not the backend's own attribute, which CLIP replaces


def keep_fresh(patcher: Patcher) -> None:
    backend_watch.listen(patcher, _on_change)
    _decoder.set_table_maker(make)
    patcher.on_detach(lambda: _decoder.set_table_maker(None))


def _on_change(backend: Tokenizer | None, what: backend_watch.What) -> None:
    if backend is None:
        _decoder.forget_tables()
    elif what == "added_tokens":
        empty(backend)
    elif what != "pre_tokenizer":
        discard(backend)


def make(backend: Any) -> Table | None:
    if type(backend) is not Tokenizer:
        return None
    # It is put in place before the decoder is read, so that a change made meanwhile by another thread discards it.
    table = vars(backend)[TABLE] = Table()
    if scheme := token_bytes.scheme_of(backend):
        is_bpe = isinstance(backend.model, models.BPE)
        size = backend.get_vocab_size(with_added_tokens=False)
        table.open(partial(_describe, scheme), size, scheme.kind == "ByteFallback", scheme.strips_first_space, is_bpe)
    return table


def discard(backend: Tokenizer) -> None:
    vars(backend).pop(TABLE, None)
    if guards.were_read(backend):  # their regex takes long enough to read that the next decode should not have to
        make(backend)


def empty(backend: Tokenizer) -> None:
    """For a change of tokens, which leaves what is known about the decoder true."""
    if (table := vars(backend).pop(TABLE, None)) and (table := table.emptied()):
        vars(backend).setdefault(TABLE, table)


def _describe(scheme: Scheme, backend: Tokenizer, token_id: int) -> tuple[bytes, int] | None:
    """Whether it is special is asked of the decoder, since listing thousands of added tokens takes milliseconds."""
    if (token := backend.id_to_token(token_id)) is None:  # first, since another thread may be adding it
        return None
    text = _decode(backend, [token_id], True)
    if text and scheme.kind == "ByteLevel" and "\ufffd" not in text:
        return text.encode(), 0
    twice = [token_id, token_id]  # a first token may decode to nothing anyway
    flags = SPECIAL if not text and not _decode(backend, twice, True) and _decode(backend, twice, False) else 0
    if scheme.kind != "ByteLevel":
        flags |= _sentencepiece_flags(scheme, backend, token)
    return scheme.read(backend, token), flags


def _sentencepiece_flags(scheme: Scheme, backend: Tokenizer, token: str) -> int:
    if not token:  # it still ends a run of bytes, and still counts as the first token
        return FOR_STOCK
    if scheme.kind == "ByteFallback":
        return BYTE if scheme.single_byte(backend, token) is not None else 0
    # Metaspace drops every mark in the first token, and no real space.
    return ODD_FIRST if scheme.strips_first_space and (scheme.space in token[1:] or token[0] == " ") else 0

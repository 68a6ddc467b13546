"""`DecodeStream`. Its common step is in C. Where the table does not cover a decoder, `tokenizers` does the work."""

import codecs
from array import array
from collections.abc import Iterable
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, SupportsIndex

from tokenizers import Tokenizer

from ..patching import registry
from ..upstream import wrappers
from .rust_stream import RustStream

if TYPE_CHECKING or find_spec("tokenizer_compat._native"):
    from .._native import BYTE, ODD_FIRST, SPECIAL, Stream
    from . import table as tables

    if patcher := registry.patcher_if_on("fast_decode"):  # a stream needs no transformers
        tables.keep_fresh(patcher)
else:
    tables = None

    class Stream:
        _pending, _is_steady = b"", False

        def step(self, tokenizer: object, id: object) -> str | None:
            """Take one id, or several. Return the text that they complete, or None."""
            return self._step(tokenizer, id)


Ids = SupportsIndex | Iterable[SupportsIndex]


class DecodeStream(Stream):
    """Decodes ids as they are generated, emitting whole characters only. `ids` is the prompt."""

    def __init__(self, ids: Iterable[SupportsIndex] | None = None, skip_special_tokens: bool = False) -> None:
        self._skips_special = bool(skip_special_tokens)
        self._prompt = _as_ids(() if ids is None else ids)  # taken in at the first step, and not emitted
        self._has_started = False  # a first token may lose its space
        self._run_is_broken = False  # in a run of byte tokens that is not UTF-8
        self._rust: RustStream | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {name: getattr(self, name) for name in ("_skips_special", "_is_steady", "_pending")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        for name, value in state.items():
            setattr(self, name, value.copy() if isinstance(value, RustStream) else value)

    def __reduce__(self) -> tuple[object, ...]:
        return type(self).__new__, (type(self),), self.__getstate__()

    def _step(self, tokenizer: object, id: Ids) -> str | None:
        ids, backend = _as_ids(id), _backend_of(tokenizer)
        table = (
            tables and not self._rust and tables.of(backend, even_unwatched=self._has_started or bool(self._pending))
        )
        if not table:
            self._rust = self._rust or RustStream(self._prompt, self._skips_special)
            self._prompt, self._is_steady = _as_ids(()), False
            return self._rust.step(backend, ids)
        if self._prompt:
            self._take_in(table, backend, self._end_of_prompt(table, backend))
            self._prompt = _as_ids(())
        return self._take_in(table, backend, ids) or None

    def _end_of_prompt(self, table: "tables.Table", backend: Tokenizer) -> "array[int]":
        """Return the prompt from its last token of whole characters, since nothing before that has any effect."""
        for start in reversed(range(len(self._prompt))):
            piece, flags = table.pieces(backend, [self._prompt[start]])[0] or (b"", 0)
            if piece and not flags and not 0x80 <= piece[0] < 0xC0:
                return self._prompt[start:]
        return self._prompt

    def _take_in(self, table: "tables.Table", backend: Tokenizer, ids: "array[int]") -> str:
        """Return the text that the ids complete."""
        texts = []
        for token_id, found in zip(ids, table.pieces(backend, ids), strict=True):
            if found is None or (found[1] & SPECIAL and self._skips_special):
                continue
            piece, flags = found
            if not self._has_started and flags & ODD_FIRST:
                texts.append(backend.decode([token_id], False))
                self._has_started = True
            elif text := self._add_fallback(piece, flags) if table.scheme.kind == "ByteFallback" else self._add(piece):
                texts.append(
                    text if self._has_started or not table.scheme.strips_first_space else text.removeprefix(" ")
                )
                self._has_started = True
        self._is_steady = self._has_started and not self._run_is_broken
        return "".join(texts)

    def _add(self, piece: bytes, errors: str = "replace") -> str:
        joined = self._pending + piece
        is_a_surrogate = joined[-2:-1] == b"\xed" and 0xA0 <= joined[-1] < 0xC0  # Python would wait for the rest
        text, used = codecs.utf_8_decode(joined, errors, is_a_surrogate)
        self._pending = joined[used:]
        return text

    def _add_fallback(self, piece: bytes, flags: int) -> str:
        """Add a token as ByteFallback does: a run of byte tokens that is not UTF-8 gives U+FFFD for each byte."""
        if flags & BYTE and not self._run_is_broken:
            try:
                return self._add(piece, "strict")
            except UnicodeDecodeError:
                pass
        lost, self._pending = "\ufffd" * len(self._pending), b""
        self._run_is_broken = bool(flags & BYTE)
        return lost + ("\ufffd" if flags & BYTE else piece.decode())


def _as_ids(given: Any) -> "array[int]":
    """Return one id, or several, as an array. It refuses what is no id, before anything has changed."""
    given = given.tolist() if hasattr(given, "tolist") else given
    is_row = isinstance(given, Iterable) and not isinstance(given, str | bytes)
    return array("I", given if is_row else [given])


def _backend_of(tokenizer: object) -> Tokenizer:
    return (
        tokenizer if type(tokenizer) is Tokenizer else getattr(wrappers.unwrapped(tokenizer), "_tokenizer", tokenizer)
    )

"""The bytes that each token adds to decoded text, for decoders that treat every token on its own.

The C decoder's table and the bad-words automaton are both filled from here.
"""

import re
from collections.abc import Callable
from typing import Literal, NamedTuple

from tokenizers import Tokenizer

from ..pipeline import components
from ..pipeline.components import FALLBACK_DECODER, SPACE, STRIP
from . import alphabet, guards

BYTE_TOKEN = re.compile(r"<0x([0-9a-fA-F]{2}|\+[0-9a-fA-F])>")  # all that Rust's parser takes


class Scheme(NamedTuple):
    """How a decoder turns tokens into bytes. It holds no backend, so that it can be kept on one without a cycle."""

    kind: Literal["ByteLevel", "ByteFallback", "Metaspace", "WordPiece"]
    strips_first_space: bool
    guarded: bool
    space: str = SPACE

    def read(self, backend: Tokenizer, token: str) -> bytes:
        """Return the bytes that a token adds in mid-text."""
        if self.kind == "ByteLevel":
            literal = self.guarded and alphabet.is_misread(token) and backend.decoder.decode([token]) == token
            return token.encode() if literal else alphabet.read(token)
        if self.kind == "WordPiece":
            return str(backend.decoder.decode(["a", token]))[1:].encode()
        if (byte := self.single_byte(backend, token)) is not None:
            return byte
        if self.guarded:
            return str(backend.decoder.decode(["<0x21>", token]))[1:].encode()
        return token.replace(self.space, " ").encode()

    def single_byte(self, backend: Tokenizer, token: str) -> bytes | None:
        """Return the byte of a ByteFallback token, such as "<0x0A>"."""
        match = BYTE_TOKEN.fullmatch(token) if self.kind == "ByteFallback" else None
        if match is None or backend.decoder.decode([token]) == token:  # the latter if it is guarded
            return None
        return bytes([int(match[1], 16)])


def scheme_of(backend: Tokenizer) -> Scheme | None:
    """Return the scheme of the backend's decoder, or None if it has none that is known."""
    decoder = components.read_component(backend, "decoder")
    steps = guards.bare("decoder", decoder)
    guarded = len(steps) < len(components.steps("decoder", decoder))
    kinds = [step["type"] for step in steps]
    if kinds == ["ByteLevel"]:
        return Scheme("ByteLevel", False, guarded)
    if steps in (FALLBACK_DECODER, [*FALLBACK_DECODER, STRIP]):
        return Scheme("ByteFallback", STRIP in steps, guarded)
    if kinds == ["Metaspace"] and not guarded:
        return Scheme("Metaspace", steps[0]["prepend_scheme"] != "never", False, steps[0]["replacement"])
    if kinds == ["WordPiece"] and not guarded:
        return Scheme("WordPiece", True, False)
    return None


def vocabulary_bytes(backend: Tokenizer) -> dict[int, bytes]:
    """Return what each id adds in mid-text, for any decoder that does not merge or reorder tokens."""
    ids = set(backend.get_vocab(with_added_tokens=False).values()).union(backend.get_added_tokens_decoder())
    read = scheme.read if (scheme := scheme_of(backend)) else _reader_by_example(backend)
    pieces = {token_id: read(backend, backend.id_to_token(token_id)) for token_id in ids}
    if suffix := getattr(backend.model, "end_of_word_suffix", None):  # CLIP replaces it after decoding
        return {token_id: piece.replace(suffix.encode(), b" ") for token_id, piece in pieces.items()}
    return pieces


def _reader_by_example(backend: Tokenizer) -> Callable[[Tokenizer, str], bytes]:
    kinds = {step["type"] for step in components.read_steps(backend, "decoder")}
    if unreadable := kinds & {"ByteLevel", "CTC", "Custom"}:
        raise ValueError(f"cannot tell each token's text from this tokenizer's {unreadable.pop()} decoder")
    decode = backend.decoder.decode if backend.decoder else " ".join
    after = len(decode(["a", "b"])) - 1

    def read(_: Tokenizer, token: str) -> bytes:
        if "ByteFallback" in kinds and (match := BYTE_TOKEN.fullmatch(token)):
            return bytes([int(match[1], 16)])
        return str(decode(["a", token, "b"]))[1:-after].encode()

    return read

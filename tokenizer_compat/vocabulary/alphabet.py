"""The byte-level alphabet: 256 printable characters, one for each byte."""

import codecs
import re

_PLAIN = [byte for byte in range(256) if chr(byte).isprintable() and byte != 32]
_MOVED = {byte: 256 + i for i, byte in enumerate(sorted(set(range(256)).difference(_PLAIN)))}

ALPHABET = "".join(chr(_MOVED.get(byte, byte)) for byte in range(256))

_TO_BYTES = {ord(character): byte for byte, character in enumerate(ALPHABET)}
_SPELLING = re.compile(f"[{re.escape(ALPHABET)}]*")


def spell(text: str) -> str:
    """Return how a byte-level vocabulary writes `text`."""
    return codecs.charmap_decode(text.encode(), "strict", ALPHABET)[0]


def read(token: str) -> bytes:
    """Return what the ByteLevel decoder makes of a token. One with a character outside the alphabet stays as it is."""
    try:
        return codecs.charmap_encode(token, "strict", _TO_BYTES)[0]
    except UnicodeEncodeError:
        return token.encode()


def is_misread(text: str) -> bool:
    """Whether the ByteLevel decoder would make something else of this literal text."""
    return not text.isascii() and _SPELLING.fullmatch(text) is not None

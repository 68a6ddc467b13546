"""The true bytes of added words, for xgrammar and llguidance.

Both read each token's name as its model's vocabulary would mean it, and never ask the decoder. So to them the added
word "kuća" has the byte 0x07 in it, and a grammar accepts it where it does not fit, and refuses it where it does.
"""

from typing import NamedTuple

from tokenizers import Tokenizer

from ..vocabulary import alphabet, token_bytes


class Misread(NamedTuple):
    """An added token whose text is not what its name seems to say."""

    name: str
    true_bytes: bytes
    true_name: str  # one that does say so, or nothing if there is none


def find(backend: Tokenizer) -> dict[int, Misread]:
    """Return the added tokens that the two libraries would misread, by id."""
    scheme = token_bytes.scheme_of(backend)
    if not scheme or scheme.kind not in ("ByteLevel", "ByteFallback"):
        return {}
    found = {}
    for token_id, token in backend.get_added_tokens_decoder().items():
        if token.special and scheme.kind == "ByteFallback":
            continue  # grammars refer to it by its name, which must not gain the space that a normalizer puts first
        true = scheme.read(backend, backend.id_to_token(token_id))
        if true == _as_named(scheme, token.content):
            continue
        if scheme.kind == "ByteLevel":
            name = "".join(alphabet.ALPHABET[byte] for byte in true)
        else:
            name = true.decode(errors="replace").replace(" ", scheme.space)
        found[token_id] = Misread(token.content, true, name if _as_named(scheme, name) == true else "")
    return found


def _as_named(scheme: token_bytes.Scheme, name: str) -> bytes:
    if scheme.kind == "ByteLevel":
        return alphabet.read(name)
    byte = token_bytes.BYTE_TOKEN.fullmatch(name)
    return bytes([int(byte[1], 16)]) if byte else name.replace(scheme.space, " ").encode()

"""Brings a SentencePiece model up to date with a BPE that has gained entries.

llama.cpp's converter ranks merges by this file's scores. Without the file it gives all the same score, and other ids.
"""

from importlib import import_module

import numpy as np
from tokenizers import Tokenizer, models

_BPE = 2  # a model's type


def extended(content: bytes, backend: Tokenizer) -> bytes | None:
    """Return a .model file with the backend's further entries, or None if the backend is no extension of it."""
    try:
        proto = import_module("transformers.convert_slow_tokenizer").import_protobuf().ModelProto.FromString(content)
    except Exception:  # another kind of file under that name, or no protobuf
        return None
    if proto.trainer_spec.model_type != _BPE or not isinstance(backend.model, models.BPE):
        return None
    kinds, added = proto.SentencePiece, backend.get_added_tokens_decoder()
    tokens = list(map(backend.model.id_to_token, range(backend.get_vocab_size(with_added_tokens=False))))
    # Conversions rename some special tokens and bytes.
    same = (
        piece.piece == token or piece.type != kinds.NORMAL for piece, token in zip(proto.pieces, tokens, strict=False)
    )
    if len(tokens) < len(proto.pieces) or None in tokens or not all(same):
        return None

    score = np.float32(min(piece.score for piece in proto.pieces))
    for token_id, token in list(enumerate(tokens))[len(proto.pieces) :]:
        if token_id in added:
            proto.pieces.add(piece=token, type=kinds.CONTROL if added[token_id].special else kinds.USER_DEFINED)
        else:  # at Llama's lowest score, -1e9, a float32 has no room for a step of 1
            score = min(score - np.float32(1), np.nextafter(score, np.float32("-inf")))
            proto.pieces.add(piece=token, score=float(score))
    proto.trainer_spec.vocab_size = len(tokens)
    return bytes(proto.SerializeToString())

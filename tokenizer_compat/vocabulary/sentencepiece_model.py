"""Builds the model and the pipeline that tokenize as a SentencePiece model does."""

import base64
import json
from collections.abc import Sequence
from typing import Protocol

from tokenizers import AddedToken, Tokenizer, models

from ..pipeline import components
from ..pipeline.components import MARK_SPACES, PREPEND, SPACE, metaspace, replace
from ..pipeline.schema import Pipeline, Step

_UNIGRAM = 1
_NORMAL, _UNKNOWN, _CONTROL, _USER_DEFINED = 1, 2, 3, 4
_PREPROCESSING = ("Lowercase", "NFKD", "StripAccents")  # what some classes do before they call SentencePiece


class Piece(Protocol):
    piece: str
    score: float
    type: int


class _Trainer(Protocol):
    model_type: int
    byte_fallback: bool


class _Normalizer(Protocol):
    precompiled_charsmap: bytes
    add_dummy_prefix: bool
    remove_extra_whitespaces: bool


class Proto(Protocol):
    """The protobuf message in a .model file."""

    pieces: Sequence[Piece]
    trainer_spec: _Trainer
    normalizer_spec: _Normalizer


def backend(proto: Proto) -> Tokenizer:
    """Return a backend with the model and its control tokens, and no pipeline yet."""
    built = Tokenizer(model(proto, None))
    control = (each.piece for each in proto.pieces if each.type in (_UNKNOWN, _CONTROL))
    built.add_special_tokens([AddedToken(piece, normalized=False) for piece in control])
    return built


def model(proto: Proto, converted: models.Model | None) -> models.Model:
    """Return the model. Where `converted` is of the right type, its ids are kept, since some classes shift them."""
    fallback = proto.trainer_spec.byte_fallback
    unk_id, unk = next((i, each.piece) for i, each in enumerate(proto.pieces) if each.type == _UNKNOWN)
    if proto.trainer_spec.model_type == _UNIGRAM:
        if not isinstance(converted, models.Unigram):
            return models.Unigram([(each.piece, each.score) for each in proto.pieces], unk_id, fallback)
        if not fallback:
            return converted
        state = json.loads(converted.__getstate__())
        return models.Unigram(list(map(tuple, state["vocab"])), state["unk_id"], True)
    vocab = {each.piece: i for i, each in enumerate(proto.pieces)}
    if isinstance(converted, models.BPE):
        vocab = Tokenizer(converted).get_vocab()
    scores = {each.piece: each.score for each in proto.pieces if each.type == _NORMAL and each.piece in vocab}
    cuts = ((piece[:i], piece[i:]) for piece in scores for i in range(1, len(piece)))
    merges = [(left, right) for left, right in cuts if left in vocab and right in vocab]
    merges.sort(key=lambda pair: (-scores[pair[0] + pair[1]], -len(pair[0]), -len(pair[1])))  # ties go to the left
    return models.BPE(vocab, merges, unk_token=unk, fuse_unk=True, byte_fallback=fallback)


def pipeline(proto: Proto, converted: Pipeline, *, adds_prefix: bool, prefixes_every_part: bool) -> Pipeline:
    """Return the pipeline. `prefixes_every_part` gives the text after each special token a space too."""
    spec = proto.normalizer_spec
    adds_prefix = adds_prefix and spec.add_dummy_prefix
    normalizers = [step for step in components.steps("normalizer", converted["normalizer"]) if _is_preprocessing(step)]
    if spec.precompiled_charsmap:
        charsmap = base64.b64encode(spec.precompiled_charsmap).decode()
        normalizers.append({"type": "Precompiled", "precompiled_charsmap": charsmap})
    splitters: list[Step] = []
    if spec.remove_extra_whitespaces:
        edges = r" \z" if adds_prefix and not prefixes_every_part else r"\A | \z"
        normalizers += [replace(" +", " ", regex=True), replace(edges, "", regex=True)]
    if not adds_prefix or prefixes_every_part:
        normalizers += [PREPEND] * adds_prefix + [MARK_SPACES]
    elif spec.remove_extra_whitespaces:
        splitters = [metaspace("first")]
    else:  # Metaspace adds nothing to a text that starts with a mark, so one puts a space there and another marks it
        normalizers.append(MARK_SPACES)
        splitters = [metaspace("first", replacement=" "), metaspace("never")]
    if not any(SPACE in each.piece[1:] for each in proto.pieces):
        splitters.append(metaspace("never") | {"split": True})
    decoders = components.FALLBACK_DECODER + [components.STRIP] * adds_prefix
    return converted | {
        "normalizer": components.join("normalizer", normalizers),
        "pre_tokenizer": components.join("pre_tokenizer", splitters),
        "decoder": components.join("decoder", decoders),
    }


def symbols(proto: Proto) -> list[str]:
    """Return the user-defined symbols, which are matched whole in any text."""
    return [each.piece for each in proto.pieces if each.type == _USER_DEFINED]


def _is_preprocessing(step: Step) -> bool:
    return step["type"] in _PREPROCESSING or step.get("content") == '"'

"""Keeps Whisper from reading a token that was added to it as a timestamp.

Stock takes every id past its last special token for one. So those ids are negated while stock's code runs, on a
stand-in whose backend turns them back. https://github.com/huggingface/transformers/issues/35330
"""

from collections.abc import Iterable
from functools import partial
from types import ModuleType
from typing import Any

import numpy
import wrapt

from ..patching.patcher import Function, Patcher
from ..upstream import extra_tokens, stand_ins
from ..upstream.protocols import FastTokenizer

_LAST_SPECIAL = "<|notimestamps|>"


class _Backend(wrapt.ObjectProxy):  # type: ignore[misc]
    def decode(self, ids: Iterable[int], *args: Any, **kwargs: Any) -> Any:
        return self.__wrapped__.decode([abs(int(token_id)) for token_id in ids], *args, **kwargs)


def attach(patcher: Patcher, module: ModuleType) -> None:
    cls = getattr(module, "WhisperTokenizerFast", None) or module.WhisperTokenizer
    patcher.wrap(cls, "_decode_with_timestamps", _with_ids)
    patcher.wrap(cls, "_compute_offsets", _with_ids)
    patcher.wrap(cls, "_decode_asr", _with_model_outputs)


def _with_ids(stock: Function, tokenizer: FastTokenizer, /, token_ids: Any, *args: Any, **kwargs: Any) -> Any:
    if not _has_additions(tokenizer):
        return stock(tokenizer, token_ids, *args, **kwargs)
    return stock(_stand_in(tokenizer), _negated(tokenizer, token_ids).tolist(), *args, **kwargs)


def _with_model_outputs(stock: Function, tokenizer: FastTokenizer, /, model_outputs: Any, **kwargs: Any) -> Any:
    if not _has_additions(tokenizer):
        return stock(tokenizer, model_outputs, **kwargs)
    negated = partial(_negated, tokenizer, but=set(tokenizer.all_special_ids))  # it looks for those first
    return stock(_stand_in(tokenizer), [each | {"tokens": negated(each["tokens"])} for each in model_outputs], **kwargs)


def _has_additions(tokenizer: FastTokenizer) -> bool:
    """Whether it has a token past the timestamps, or in their place, or has a later special token."""
    backend = tokenizer._tokenizer
    if (last := backend.token_to_id(_LAST_SPECIAL)) is None:
        return False
    is_extended = _is_text(tokenizer, last + 1) or _is_text(tokenizer, last + 1502)
    return is_extended or tokenizer.all_special_tokens[-1] != _LAST_SPECIAL


def _is_text(tokenizer: Any, token_id: int) -> bool:
    token = tokenizer._tokenizer.id_to_token(token_id)
    return token is not None and not tokenizer.timestamp_pat.fullmatch(token)


def _negated(tokenizer: FastTokenizer, token_ids: Any, but: Iterable[int] = ()) -> numpy.ndarray:
    ids = numpy.array(token_ids.tolist() if hasattr(token_ids, "tolist") else token_ids, numpy.int64)
    late = set(ids[ids > tokenizer._tokenizer.token_to_id(_LAST_SPECIAL)].tolist()).difference(but)
    return numpy.where(numpy.isin(ids, [i for i in late if _is_text(tokenizer, i)]), -ids, ids)


def _stand_in(tokenizer: FastTokenizer) -> FastTokenizer:
    stand_in = stand_ins.with_backend(tokenizer, _Backend(tokenizer._tokenizer))
    listed = [*(token for token in tokenizer.all_special_tokens if token != _LAST_SPECIAL), _LAST_SPECIAL]
    extra_tokens.list_on(stand_in, listed)  # the last of which marks where timestamps begin
    return stand_in

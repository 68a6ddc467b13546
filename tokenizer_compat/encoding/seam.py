"""The one patch on the methods that call the backend to encode, which the fixes for a call share."""

import weakref
from functools import partial
from typing import Any

from tokenizers import Tokenizer

from ..patching import matrix
from ..patching.patcher import Function, Patcher
from ..upstream import backend_watch, classes, flags, load_report
from ..upstream.protocols import FastTokenizer
from . import single_bos
from .call_backend import CallBackend

_with_one_bos: "weakref.WeakSet[FastTokenizer]" = weakref.WeakSet()


def method_name() -> str:
    """Return the name of the method through which every call of the generic class reaches the backend."""
    return "_encode_plus" if matrix.stock_does("encodes_batches_in_encode_plus") else "_batch_encode_plus"


def join(patcher: Patcher, cls: type) -> None:
    """Have the calls of this class's tokenizers pass through `CallBackend`."""

    def attach(seam: Patcher) -> None:
        backend_watch.start(seam)
        seam.wrap(classes.generic_base(cls), method_name(), partial(_encode, seam), always=True)

    patcher.share("encode", attach)


def keep_to_one_bos(tokenizer: FastTokenizer) -> None:
    """Remember a tokenizer whose BOS comes from its config, in case the patch is taken away."""
    _with_one_bos.add(tokenizer)


def keep_to_one_bos_unpatched() -> None:
    """Keep those tokenizers fixed once the patch is gone. Not the usual way: tokenizers 0.22 never frees the cycle."""
    for tokenizer in list(_with_one_bos):
        if type(backend := tokenizer._tokenizer) is Tokenizer and tokenizer.bos_token:
            backend.encode_batch = partial(single_bos.as_method, backend, tokenizer.bos_token)
    _with_one_bos.clear()


def single_bos_of(tokenizer: FastTokenizer) -> str | None:
    """Return the tokenizer's BOS, if it must not be added to a text that starts with it."""
    if getattr(tokenizer, "init_kwargs", {}).get(flags.NO_SECOND_BOS) and load_report.is_fixed(tokenizer):
        bos = tokenizer._special_tokens_map.get("bos_token")  # the attribute takes a microsecond
        return str(bos) if bos else None
    return None


def _encode(seam: Patcher, stock: Function, tokenizer: FastTokenizer, /, *args: Any, **kwargs: Any) -> Any:
    bos = single_bos_of(tokenizer) if "bos_eos" in seam.sharers else None
    if bos is None:
        return stock(tokenizer, *args, **kwargs)
    stand_in = object.__new__(type(tokenizer))
    backend = CallBackend(tokenizer._tokenizer, bos, bool(kwargs.get("return_overflowing_tokens")))
    vars(stand_in).update(vars(tokenizer), _tokenizer=backend)
    return stock(stand_in, *args, **kwargs)

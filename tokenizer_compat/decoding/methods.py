"""Makes the C methods that stand in for `decode` and `batch_decode`."""

import inspect
import sys
from functools import partial, update_wrapper
from typing import Any

import numpy
from tokenizers import Tokenizer

from .._native import Method
from ..patching import matrix
from ..patching.patcher import Function, Patcher, definer, without_our_wrappers
from ..upstream import classes, clean_up
from . import conversions, table

_CLEAN_UP = "clean_up_tokenization"
_FEW = 48  # ids, up to which a list is the cheapest form of a tensor


def attach(patcher: Patcher, fast_class: type) -> None:
    table.keep_fresh(patcher)
    skipped = _stock(fast_class, "_decode")
    takes_batch = matrix.stock_does("decodes_batches_in_decode")
    decode = _replace(patcher, fast_class, "decode", skipped, takes_row=True, takes_batch=takes_batch)
    _replace(patcher, fast_class, "batch_decode", (*skipped, "decode", decode), takes_row=False, takes_batch=True)
    bare = _method(fast_class, lambda tokenizer, ids, **options: None, (), (), takes_row=True, takes_batch=False)
    conversions.attach(patcher, fast_class, bare)


def _method(
    cls: type, stock: Function, skipped: tuple[object, ...], skipped_in_backend: tuple[object, ...], **takes: bool
) -> Method:
    return Method(
        stock,
        first_name=list(inspect.signature(stock).parameters)[1],
        skipped=skipped,
        skipped_in_backend=skipped_in_backend,
        clean_up_method=_stock_clean_up(cls),
        clean_up_patterns=tuple(pattern.encode() for pattern in clean_up.PATTERNS),
        clean_up_bpe=clean_up.BPE_FLAG,
        make_table=table.make,
        convert=_convert,
        unwrap=partial(_unwrap, cls),
        **takes,
    )


def _unwrap(fast_class: Any, found: Any) -> object:
    """Return what does the work of a method. Whisper's `_decode` adds none in any call that the C takes."""
    found = without_our_wrappers(found)
    module = getattr(found, "__globals__", {}).get("__name__", "")
    is_whispers = module.startswith("transformers.models.whisper.") and found.__name__ == "_decode"
    return without_our_wrappers(fast_class._decode) if is_whispers else found


def _replace(patcher: Patcher, cls: type, name: str, skipped: tuple[object, ...], **takes: bool) -> Method:
    owner = definer(cls, name)
    _stock(cls, name)
    stock = vars(owner)[name]
    method = _method(cls, stock, skipped, _stock(Tokenizer, "decode"), **takes)
    update_wrapper(method, stock)
    # dill pickles a bound method's function; by name, it needs nothing of this package.
    vars(method)["__reduce_ex__"] = lambda protocol: (getattr, (owner, name))
    patcher.replace(owner, name, method)
    return method


def _stock(cls: type, name: str) -> tuple[str, object]:
    """Return a method's name and stock's function. The fast path would skip what another library put in its place."""
    if not classes.is_unpatched(cls, name):
        raise RuntimeError(f"another library has patched {definer(cls, name).__name__}.{name}")
    return name, without_our_wrappers(getattr(cls, name))


def _stock_clean_up(cls: type) -> tuple[str, object]:
    """Return what `_stock` does, for the clean-up. Some releases have no such method, unless a subclass adds one."""
    if not hasattr(cls, _CLEAN_UP):
        return _CLEAN_UP, None
    if getattr(cls, _CLEAN_UP) is clean_up.cleaned:  # as it is restored for programs written for v4
        return _CLEAN_UP, clean_up.cleaned
    if getattr(object.__new__(cls), _CLEAN_UP)(clean_up.SAMPLE) != clean_up.cleaned(clean_up.SAMPLE):
        raise RuntimeError(f"{_CLEAN_UP} is no longer the one that the C decoder has")
    return _stock(cls, _CLEAN_UP)


def _convert(ids: Any) -> object:
    """Return the ids as an int, a list or a numpy array of integers, or None if they are for stock."""
    if type(ids) is numpy.ndarray or isinstance(ids, numpy.integer):
        return (ids if ids.ndim else int(ids)) if ids.dtype.kind in "iu" else None
    torch = sys.modules.get("torch")
    if not torch or type(ids) is not torch.Tensor or ids.is_floating_point() or ids.is_sparse or ids.is_meta:
        return None
    if ids.numel() <= _FEW:
        return ids.tolist()
    return ids.to("cpu", copy=True).numpy()  # sharing a tensor's memory with numpy would fix its size for good

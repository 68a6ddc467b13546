"""Puts the C decoder behind `decode` and `batch_decode`."""

import inspect
import sys
from functools import partial, update_wrapper
from types import FunctionType, ModuleType
from typing import Any

import numpy
from tokenizers import Tokenizer

from ..decoding import table
from ..decoding._decoder import Method
from ..loading import seam
from ..patching import matrix
from ..patching.patcher import Patcher, definer

_UNCLEAN = "a . b ? c ! d , e ' f n't 'm 's 've 're 'd 'll : ; ( g ) - h"
_CLEAN = "a. b? c! d, e'fn't'm's've're 'd 'll : ; ( g ) - h"


def attach(patcher: Patcher, module: ModuleType) -> None:
    fast_class = module.PreTrainedTokenizerFast
    table.keep_fresh(patcher)
    clean_up = "clean_up_tokenization"
    if hasattr(fast_class, clean_up) and _cleaned(fast_class) != _CLEAN:
        raise RuntimeError(f"{clean_up} is no longer the one that the C decoder has")
    common: dict[str, Any] = {
        "skipped_clean_up": (clean_up, _unwrapped(fast_class, clean_up))
        if hasattr(fast_class, clean_up)
        else (clean_up, None),
        "skipped_in_backend": ("decode", _unwrapped(Tokenizer, "decode")),
        "array_type": numpy.ndarray,
        "as_array": _as_array,
    }
    skipped = ("_decode", _unwrapped(fast_class, "_decode"))
    batches = matrix.stock_does("decodes_batches_in_decode")
    decode = _replace(patcher, fast_class, "decode", takes_row=True, takes_batch=batches, skipped=skipped, **common)
    skipped_too = (*skipped, "decode", decode)
    _replace(patcher, fast_class, "batch_decode", takes_row=False, takes_batch=True, skipped=skipped_too, **common)
    seam.join(patcher, module)


def _replace(patcher: Patcher, cls: type, name: str, **options: Any) -> Method:
    owner, stock = definer(cls, name), _unwrapped(cls, name)
    method = Method(stock, first_name=list(inspect.signature(stock).parameters)[1], **options)
    update_wrapper(method, stock)
    # dill pickles a bound method's function; by name, it needs nothing of this package.
    vars(method)["__reduce_ex__"] = lambda protocol: (getattr, (owner, name))
    patcher.replace(owner, name, method)
    patcher.on_detach(partial(setattr, method, "active", False))
    return method


def _unwrapped(cls: type, name: str) -> Any:
    """The fast path would skip what another library has put in the method's place."""
    owner = definer(cls, name)
    found = vars(owner)[name]
    function = found.__func__ if type(found) is staticmethod else found
    if type(function) is FunctionType:
        is_stock = function.__globals__.get("__name__") == owner.__module__
    else:
        is_stock = type(function) is type(str.join)
    if not is_stock:
        raise RuntimeError(f"another library has patched {owner.__name__}.{name}")
    return found


def _cleaned(fast_class: Any) -> str:
    return str(object.__new__(fast_class).clean_up_tokenization(_UNCLEAN))


def _as_array(ids: Any) -> Any:
    if isinstance(ids, numpy.integer):
        return ids
    torch = sys.modules.get("torch")
    return ids.numpy(force=True) if torch and type(ids) is torch.Tensor else None

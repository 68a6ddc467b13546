"""The one patch on the methods that call the backend to encode, which the fixes for a call share."""

import weakref
from functools import partial
from typing import Any

from tokenizers import Tokenizer

from ..patching import matrix
from ..patching.patcher import Function, Patcher
from ..pipeline import backends
from ..upstream import backend_watch, classes, flags, load_report, notices, stand_ins, unpickling
from ..upstream.protocols import FastTokenizer
from . import single_bos
from .call_backend import CallBackend

_with_one_bos: "weakref.WeakSet[FastTokenizer]" = weakref.WeakSet()


def method_name() -> str:
    """Return the name of the method through which every call of the generic class reaches the backend."""
    return "_encode_plus" if matrix.stock_does("encodes_batches_in_encode_plus") else "_batch_encode_plus"


def join(patcher: Patcher, fast_class: type) -> None:
    """Have the calls of every fast tokenizer pass through `CallBackend`."""

    def attach(seam: Patcher) -> None:
        encode = partial(_encode, seam)

        def cover(tokenizer: FastTokenizer) -> None:
            """Do the same for a class with methods of its own that call the backend, such as LayoutLM's."""
            for base in filter(classes.is_stock, type(tokenizer).__mro__):
                for name in ("_encode_plus", "_batch_encode_plus"):
                    code = getattr(vars(base).get(name), "__code__", None)
                    if code and "set_truncation_and_padding" in code.co_names:
                        seam.wrap(base, name, encode, always=True)

        def init(stock: Function, tokenizer: FastTokenizer, /, *args: Any, **kwargs: Any) -> None:
            cover(tokenizer)
            stock(tokenizer, *args, **kwargs)

        backend_watch.start(seam)
        seam.wrap(fast_class, method_name(), encode, always=True)
        seam.wrap(fast_class, "__init__", init, always=True)
        unpickling.listen(seam, fast_class, cover)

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


def has_one_bos(tokenizer: FastTokenizer) -> bool:
    """Whether BOS must not be added to a text that starts with it."""
    return bool(getattr(tokenizer, "init_kwargs", {}).get(flags.NO_SECOND_BOS)) and load_report.is_fixed(tokenizer)


def _single_bos_of(tokenizer: FastTokenizer) -> str | None:
    """Return the BOS of such a tokenizer."""
    bos = has_one_bos(tokenizer) and tokenizer._special_tokens_map.get("bos_token")  # the attribute is slow
    return str(bos) if bos else None


def _encode(seam: Patcher, stock: Function, tokenizer: FastTokenizer, /, *args: Any, **kwargs: Any) -> Any:
    fixes = seam.sharers
    bos = _single_bos_of(tokenizer) if "bos_eos" in fixes else None
    wants_overflow = bool(kwargs.get("return_overflowing_tokens"))
    mends_windows = wants_overflow and "overflow_windows" in fixes and fixes["overflow_windows"].is_on()
    keeps_settings = "call_settings" in fixes and fixes["call_settings"].is_on()
    backend = tokenizer._tokenizer
    # A stand-in must not run the finalizer of the tokenizer that it stands in for.
    if (
        not (bos or mends_windows or keeps_settings)
        or type(backend) is CallBackend
        or hasattr(type(tokenizer), "__del__")
    ):
        return stock(tokenizer, *args, **kwargs)
    for_call = CallBackend(backends.inner(backend) or backend, bos, wants_overflow, mends_windows)
    result = stock(stand_ins.with_backend(tokenizer, for_call), *args, **kwargs)
    if mends_windows and len(result["input_ids"]) > len(set(result.get("overflow_to_sample_mapping", ()))):
        difference = f"on tokenizers {matrix.installed_version('tokenizers')} loses overflow windows of a long text"
        notices.changed(tokenizer, "overflow_windows", difference)
    return result

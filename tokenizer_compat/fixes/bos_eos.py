"""Stock's two setters rebuild the whole post-processor from flags that may be false to it, so that asking for EOS
drops BOS. And a BOS that the config supplies would double the one that a chat template writes.
"""

import threading
import weakref
from collections.abc import Callable
from functools import partial, wraps
from types import ModuleType
from typing import Any

from ..core import comparison, pipeline, precedence, single_bos
from ..core.template import Edge
from ..patching import classes, flags, loads, matrix
from ..patching.loads import Load
from ..patching.patcher import Patcher

_lock = threading.Lock()


def attach(patcher: Patcher, module: ModuleType) -> None:
    fast_class = module.PreTrainedTokenizerFast
    patched: set[type] = set()
    guarded: weakref.WeakSet[Any] = weakref.WeakSet()
    encode = "_encode_plus" if matrix.stock_does("rebuilds_the_pipeline") else "_batch_encode_plus"
    wrapped_encode: list[Any] = []

    def patch_setters(cls: type) -> None:
        """In v4, five classes have the properties, and the base class has none."""
        with _lock:
            for base in cls.__mro__:
                if base not in patched and (
                    base is fast_class or (classes.is_stock(base) and "add_bos_token" in vars(base))
                ):
                    patched.add(base)
                    for edge in precedence.EDGE_KEYS:
                        patcher.replace(base, f"add_{edge}_token", _flag(patcher, base, edge))

    def guard(tokenizer: Any) -> None:
        """Encoding is wrapped only once a tokenizer needs it, since a wrapper costs a short text some 5%."""
        with _lock:
            if not wrapped_encode:
                wrapped_encode.append(_with_one_bos(patcher, vars(fast_class)[encode]))
                patcher.replace(fast_class, encode, wrapped_encode[0])
            guarded.add(tokenizer)

    def load_step(load: Load, proceed: Callable[[], Any]) -> Any:
        patch_setters(load.cls)
        tokenizer = proceed()
        if _has_bos_from_config(tokenizer):
            guard(tokenizer)
            if not any(change["component"] == "post_processor" for change in load.changes):
                example = f"{tokenizer.bos_token}Hello"
                load.changes.append(comparison.change("post_processor", "a second BOS", "one BOS", example))
        return tokenizer

    def set_state(tokenizer: Any, state: dict[str, Any]) -> None:
        """A copy, or a pickle in a worker, comes about without a load."""
        inherited = getattr(super(fast_class, tokenizer), "__setstate__", vars(tokenizer).update)
        inherited(state)
        if patcher.attached and _is_fixed(tokenizer):
            patch_setters(type(tokenizer))
            if _has_bos_from_config(tokenizer):
                guard(tokenizer)

    if encode not in vars(fast_class) or "__setstate__" in vars(fast_class):
        raise AttributeError(f"{fast_class.__name__} has no {encode}, or has a __setstate__ of its own")
    patch_setters(fast_class)
    patcher.replace(fast_class, "__setstate__", set_state)
    patcher.on_detach(partial(_guard_backends, guarded))
    loads.add_step(patcher, fast_class, load_step)


def _has_bos_from_config(tokenizer: Any) -> bool:
    return bool(getattr(tokenizer, "init_kwargs", {}).get(flags.NO_SECOND_BOS))


def _is_fixed(tokenizer: Any) -> bool:
    """Not yet while its class is still setting flags of its own."""
    report = loads.report_of(tokenizer)
    return report is not None and not report["left_to_stock"]


def _flag(patcher: Patcher, cls: type, edge: Edge) -> property:
    name = f"add_{edge}_token"
    stock = vars(cls).get(name)

    def get_plain(tokenizer: Any) -> Any:
        if name not in vars(tokenizer):
            raise AttributeError(name)
        return vars(tokenizer)[name]

    def set_flag(tokenizer: Any, on: Any) -> None:
        if patcher.is_on() and _is_fixed(tokenizer):
            backend = tokenizer._tokenizer
            edited = {"post_processor": pipeline.read_component(backend, "post_processor")}
            flags.special_tokens(tokenizer).set_edge(edited, edge, bool(on))
            pipeline.write(backend, edited)
            flags.read_edges(tokenizer, edited)
        elif stock:
            stock.__set__(tokenizer, on)
        else:
            vars(tokenizer)[name] = on

    return property(stock.fget if stock else get_plain, set_flag)


def _with_one_bos(patcher: Patcher, stock: Any) -> Any:
    """No post-processor can look at the text, so this one fix cannot live inside the backend."""

    @wraps(stock)
    def encode(tokenizer: Any, *args: Any, **kwargs: Any) -> Any:
        if patcher.attached and _has_bos_from_config(tokenizer):
            bos = tokenizer._special_tokens_map.get("bos_token")  # the attribute takes a microsecond
            if single_bos.may_start_with(args[0] if args else kwargs.get("text"), str(bos)) and _is_fixed(tokenizer):
                stand_in = object.__new__(type(tokenizer))
                backend = single_bos.Backend(tokenizer._tokenizer, tokenizer.bos_token)
                vars(stand_in).update(vars(tokenizer), _tokenizer=backend)
                tokenizer = stand_in
        return stock.__get__(tokenizer, type(tokenizer))(*args, **kwargs)

    return encode


def _guard_backends(guarded: weakref.WeakSet[Any]) -> None:
    """So that they stay fixed without the patch. Not the usual way, since tokenizers 0.22 never frees such a cycle."""
    for tokenizer in list(guarded):
        backend = tokenizer._tokenizer
        backend.encode_batch = partial(single_bos.encode_batch, backend, tokenizer.bos_token)

"""Makes an added token literal text. Stock reads its letters as byte-level spelling, so that "kuća" decodes as
"ku\\x07a" and "č" takes the id of the carriage return.

https://github.com/huggingface/tokenizers/issues/1996
"""

import logging
from collections.abc import Callable
from contextvars import ContextVar
from types import ModuleType
from typing import Any

from tokenizers import AddedToken, Tokenizer

from ..core import comparison, expansion
from ..patching import loads, scope
from ..patching.loads import Load
from ..patching.patcher import Args, Kwargs, Patcher, Wrapped

logger = logging.getLogger("tokenizer_compat")

_constructing: ContextVar[Any] = ContextVar("tokenizer_compat_constructing", default=None)


def attach(patcher: Patcher, module: ModuleType) -> None:
    fast_class = module.PreTrainedTokenizerFast
    patcher.wrap(fast_class, "__init__", _init)
    patcher.wrap(fast_class, "_add_tokens", _add_tokens)
    patcher.wrap(fast_class, "add_special_tokens", _add_special_tokens)
    loads.add_step(patcher, fast_class, _load)


def _is_loading(tokenizer: Any) -> bool:
    load = loads.current.get()
    return load is not None and load.cls is type(tokenizer)


def _init(wrapped: Wrapped, tokenizer: Any, args: Args, kwargs: Kwargs) -> None:
    with scope.setting(_constructing, tokenizer):
        wrapped(*args, **kwargs)
    if not _is_loading(tokenizer) and (shared := _mend(tokenizer).shared):
        logger.warning("tokenizer_compat: %s", _shared_ids(shared))


def _load(load: Load, proceed: Callable[[], Any]) -> Any:
    tokenizer = proceed()
    mended = _mend(tokenizer)
    if mended.example is not None:
        load.changes.append(comparison.change("decoder", expansion.CORRUPTS, "spells them out", mended.example))
    if mended.shared:
        load.warn_once(_shared_ids(mended.shared))
    return tokenizer


def _mend(tokenizer: Any) -> expansion.Mended:
    backend = getattr(tokenizer, "_tokenizer", None)
    return expansion.mend(backend) if isinstance(backend, Tokenizer) else expansion.Mended(None, [])


def _shared_ids(tokens: list[str]) -> str:
    return (
        f"these added tokens share their id with other text, which cannot be mended after training: "
        f"{expansion.listing(tokens)}. Add them again, to the base model's tokenizer, with tokenizer_compat on."
    )


def _add_tokens(wrapped: Wrapped, tokenizer: Any, args: Args, kwargs: Kwargs) -> Any:
    def call(new_tokens: Any, special_tokens: bool = False) -> Any:
        backend = tokenizer._tokenizer
        replayed = _constructing.get() is tokenizer or _is_loading(tokenizer)  # saved tokens keep their ids
        if (
            replayed
            or not isinstance(backend, Tokenizer)
            or not all(isinstance(t, str | AddedToken) for t in new_tokens)
        ):
            return wrapped(new_tokens, special_tokens=special_tokens)
        added = expansion.add(
            backend, new_tokens, special_tokens, lambda rest: wrapped(rest, special_tokens=special_tokens)
        )
        if added.left_out:
            logger.warning(
                "tokenizer_compat: not added, since the id would be shared with other text: %s. They stay ordinary "
                "pieces. A single letter can have an id if it is added before, or with, the first non-ASCII word.",
                expansion.listing(added.left_out),
            )
        return added.count

    return call(*args, **kwargs)


def _add_special_tokens(wrapped: Wrapped, tokenizer: Any, args: Args, kwargs: Kwargs) -> Any:
    """Stock names each token before it adds any, so a refused call would leave the names behind."""
    state = vars(tokenizer)
    names = {
        key: list(value) if isinstance(value, list) else value
        for key, value in state.get("_special_tokens_map", {}).items()
    }
    extra = {key: list(state[key]) for key in ("_extra_special_tokens",) if key in state}
    try:
        return wrapped(*args, **kwargs)
    except Exception:
        state.update(extra, _special_tokens_map=names)
        raise

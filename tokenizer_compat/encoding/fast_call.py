"""Stands in for `__call__`, `encode` and `tokenize`. It answers the common calls, and stock all others."""

import sys
from functools import partial
from typing import Any

from tokenizers import Tokenizer

from .._native import take_shortcut
from ..patching import scope
from ..patching.patcher import Function, Patcher, definer, disguised
from ..upstream import classes
from ..upstream.protocols import Arguments
from . import lane, lazy_encodings, shortcuts, snapshot
from .layout import Declined

_ABSENT = object()


def attach(patcher: Patcher, fast_class: type) -> None:
    base = definer(fast_class, "__call__")
    snapshot.keep_fresh(patcher)
    lazy_encodings.hide(patcher, sys.modules[base.__module__].BatchEncoding)
    makers: dict[str, Function] = {
        "__call__": partial(_encoding, only_ids=False),
        "encode": partial(_encoding, only_ids=True),
        "tokenize": _tokenizing,
    }
    for name, make in makers.items():
        owner = definer(fast_class, name)
        if not classes.is_unpatched(owner, name):
            raise RuntimeError(f"another library has patched {owner.__name__}.{name}")
        patcher.replace(owner, name, disguised(make(patcher, vars(owner)[name]), owner, name))


def _encoding(patcher: Patcher, stock: Function, only_ids: bool) -> Function:
    def call(self: Any, /, text: Any = _ABSENT, text_pair: Any = None, *args: Any, **options: Any) -> Any:
        result = False if text_pair is not None or args else take_shortcut(self, text, options, only_ids)
        if result is not None and result is not False:
            return result
        if not args and _is_on(patcher, self):
            try:
                if only_ids:
                    return _ids(self, text, text_pair, options, result is None)
                if "text_target" in options:
                    return _with_targets(self, None if text is _ABSENT else text, text_pair, **options)
                return _run(self, text, text_pair, options, result is None)
            except Exception:  # stock raises it again, in its own words
                pass
        if text is _ABSENT:
            return stock(self, text_pair=text_pair, **options)
        return stock(self, text, text_pair, *args, **options)

    return call


def _tokenizing(patcher: Patcher, stock: Function) -> Function:
    def tokenize(self: Any, /, *args: Any, **options: Any) -> Any:
        if len(args) == 1 and not options and isinstance(args[0], str) and _is_on(patcher, self):
            try:
                return lane.plan_for(self, {"add_special_tokens": False}).tokens(self, args[0])
            except Exception:
                pass
        return stock(self, *args, **options)

    return tokenize


def _is_on(patcher: Patcher, tokenizer: object) -> bool:
    has_backend = type(vars(tokenizer).get("_tokenizer")) is Tokenizer
    return has_backend and patcher.attached and scope.override.get() is not False


def _run(tokenizer: Any, text: object, text_pair: object, options: Arguments, lacks_shortcut: bool = False) -> Any:
    plan = lane.plan_for(tokenizer, options)
    result = plan.run(tokenizer, text, text_pair)
    if lacks_shortcut and plan.layouts and type(text) is str:
        shortcuts.offer(tokenizer, plan, options)
    return result


def _ids(tokenizer: Any, text: object, text_pair: object, options: Arguments, lacks_shortcut: bool) -> Any:
    if not isinstance(text, str):  # releases differ on what a list means
        raise Declined
    return _run(tokenizer, text, text_pair, options, lacks_shortcut).data["input_ids"]


def _with_targets(
    tokenizer: Any,
    text: object,
    text_pair: object,
    text_target: object,
    text_pair_target: object = None,
    **options: Any,
) -> Any:
    if text is None:
        return _run(tokenizer, text_target, text_pair_target, options)
    result = _run(tokenizer, text, text_pair, options)
    if text_target is not None:
        result["labels"] = _run(tokenizer, text_target, text_pair_target, options)["input_ids"]
    return result

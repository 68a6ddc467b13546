"""Stands in for `__call__` and `encode`. It answers the common calls, and gives every other one to stock."""

import sys
from typing import Any

from .._native import take_shortcut
from ..patching import scope
from ..patching.patcher import Function, Patcher, definer, disguised
from ..upstream import classes
from . import lane, lazy_encodings, shortcuts, snapshot

_ABSENT = object()


def attach(patcher: Patcher, fast_class: type) -> None:
    base = definer(fast_class, "__call__")
    snapshot.keep_fresh(patcher)
    lazy_encodings.hide(patcher, sys.modules[base.__module__].BatchEncoding)
    for name in ("__call__", "encode"):
        if not classes.is_unpatched(base, name):
            raise RuntimeError(f"another library has patched {base.__name__}.{name}")
        patcher.replace(base, name, disguised(_fast(patcher, vars(base)[name], name == "encode"), base, name))


def _fast(patcher: Patcher, stock: Function, only_ids: bool) -> Function:
    def call(tokenizer: Any, /, text: Any = _ABSENT, text_pair: Any = None, *args: Any, **options: Any) -> Any:
        result = False if text_pair is not None or args else take_shortcut(tokenizer, text, options, only_ids)
        if result is not None and result is not False:
            return result
        if text is _ABSENT:
            return stock(tokenizer, text_pair=text_pair, **options)
        is_text = isinstance(text, str)
        if patcher.attached and not args and (is_text or not only_ids) and scope.override.get() is not False:
            try:
                plan = lane.plan_for(tokenizer, options)
                lacks_shortcut, result = result is None, plan.run(tokenizer, text, text_pair)
                if lacks_shortcut and is_text and plan.layouts:
                    shortcuts.offer(tokenizer, plan, options)
                return result.data["input_ids"] if only_ids else result
            except Exception:  # stock raises it again, in its own words
                pass
        return stock(tokenizer, text, text_pair, *args, **options)

    return call

"""Hands the extension what it needs to answer the commonest call, on one short text, by itself."""

from collections.abc import Callable
from contextvars import ContextVar
from functools import partial
from typing import Any, NamedTuple

import numpy

from .._native import SHORTCUTS, Shortcut
from ..patching import scope
from ..pipeline import backends
from ..upstream.protocols import Arguments
from . import lane, tensors
from .engine import LONG, Engine
from .lazy_encodings import LazyEncodings
from .plan import Plan
from .snapshot import Snapshot

_MOST = 8  # for one backend


class Recipe(NamedTuple):
    """c/shortcut.c reads it in this order."""

    options: Arguments  # of the call
    containers: tuple[object, ...]  # of the tokenizer, which must stay equal to their copies
    copies: tuple[object, ...]
    override: ContextVar[Any]  # must give None
    plan: Plan
    snapshot: Snapshot  # must stay current
    engine: Engine
    bos: str | None  # a text that starts with it is declined
    before: tuple[int, ...]  # the special tokens
    after: tuple[int, ...]
    fillers: dict[str, int | None]  # by key of the result: what each token has there, or None for its id
    new_array: Callable[[tuple[int, int]], numpy.ndarray] | None
    to_tensor: Callable[[numpy.ndarray], object] | None
    result_class: type
    lazy_class: type
    longest_text: int
    room: int  # for the text's own ids
    cut: int  # 1 to truncate on the right, -1 on the left, and 0 to decline


def offer(tokenizer: Any, plan: Plan, options: Arguments) -> None:
    """Make a shortcut for calls like one that has just run, if they are plain enough."""
    layout, padding, truncation = plan.layouts.get(1), plan.settings.padding, plan.settings.truncation
    if (
        layout is None
        or (padding and (padding["length"] is not None or padding["pad_to_multiple_of"]))
        or (truncation and (truncation["strategy"] == "only_second" or truncation["max_length"] > plan.warns_above))
        or plan.has_lengths
        or plan.tensors not in (None, *tensors.OWN_KINDS)
        or "special_tokens_mask" in plan.keys
        or any(part.type_id for part in layout.parts)
    ):
        return
    before, after = map(tuple, layout.edges())
    recipe = Recipe(
        options=options,
        containers=plan.containers_of(tokenizer),
        copies=plan.containers,
        override=scope.override.variable,
        plan=plan,
        snapshot=plan.snapshot,
        engine=plan.engine,
        bos=plan.bos,
        before=before,
        after=after,
        fillers={key: None if key == "input_ids" else int(key == "attention_mask") for key in plan.keys},
        new_array=partial(numpy.empty, dtype=numpy.dtype(numpy.int64)) if plan.tensors else None,
        to_tensor=tensors.for_torch if plan.tensors == "pt" else None,
        result_class=plan.result_class,
        lazy_class=LazyEncodings,
        longest_text=LONG - 1,
        room=int(min(truncation["max_length"] if truncation else plan.warns_above, 2**30)) - len(before + after),
        cut=(1 if truncation["direction"] == "right" else -1) if truncation else 0,
    )
    shortcut = Shortcut(tokenizer, tokenizer._tokenizer, recipe)
    if lane.plan_for(tokenizer, options) is plan:  # still, now that any further change would be seen
        cache = backends.cache(tokenizer._tokenizer)
        cache[SHORTCUTS] = (shortcut, *cache.get(SHORTCUTS, ()))[:_MOST]

"""Decides whether the calls of a tokenizer may skip stock's code, and keeps their plans."""

from functools import lru_cache
from operator import attrgetter
from typing import Any

from tokenizers import Tokenizer

from .._native import SHORTCUTS
from ..patching import matrix
from ..patching.patcher import definer
from ..pipeline import backends
from ..upstream import classes
from ..upstream.protocols import Arguments, FastTokenizer
from . import engine, snapshot, twins
from .layout import Declined
from .plan import Plan

_MOST_PLANS = 256
_SKIPPED = ("_encode_plus", "_get_padding_truncation_strategies", "set_truncation_and_padding", "_convert_encoding")
_SWITCHES = ("_switch_to_input_mode", "_switch_to_target_mode")
_ALSO_SKIPPED_IN_V4 = ("_call_one", "encode_plus", "batch_encode_plus", "_batch_encode_plus", *_SWITCHES)


@lru_cache(maxsize=4 * _MOST_PLANS, typed=True)  # stock takes True and refuses 1
def _kind_of(**options: object) -> object:
    """Return the key of the plan for a call with these options."""
    if options.get("text_target") or options.get("text_pair_target"):
        raise Declined  # and so the text is not kept
    return object()


class Lane:
    """The plans of one tokenizer's calls, while its class and its backend stay as they are."""

    def __init__(self, cls: type, backend: Tokenizer) -> None:
        self.cls = cls
        self.skipped = _SKIPPED + (() if matrix.stock_does("encodes_batches_in_encode_plus") else _ALSO_SKIPPED_IN_V4)
        self._read_methods = attrgetter(*self.skipped)
        self._methods = self._read_methods(cls)
        self._why_not = _why_not(cls, self.skipped)
        self.snapshot = snapshot.of(backend)
        self.plans: dict[object, Plan] = {}

    def is_for(self, cls: type) -> bool:
        return self.snapshot.is_current and cls is self.cls and self._read_methods(cls) == self._methods

    def why_not(self, tokenizer: FastTokenizer) -> str | None:
        """Return why the tokenizer's calls must go through stock's code, if they must."""
        if self._why_not:
            return self._why_not
        if own := vars(tokenizer).keys() & self.skipped:
            return f"it has its own {min(own)}"
        return "another library has patched its backend" if twins.is_patched(tokenizer._tokenizer) else None


def plan_for(tokenizer: Any, options: Arguments) -> Plan:
    """Return the plan for a call on a real backend, having checked all it rests on. Raises if stock must answer."""
    lane = _of(tokenizer)
    if lane.why_not(tokenizer):
        raise Declined
    kind = _kind_of(**options) if options else None
    plan = lane.plans.get(kind)
    if plan is None or not plan.fits(tokenizer):
        if len(lane.plans) >= _MOST_PLANS:
            lane.plans.clear()
        plan = lane.plans[kind] = Plan(tokenizer, lane.snapshot, options)
    return plan


def describe(tokenizer: FastTokenizer) -> str:
    """Return which path the tokenizer's calls take, and why."""
    if type(tokenizer._tokenizer) is not Tokenizer:
        return f"stock, since its backend is a {type(tokenizer._tokenizer).__name__}"
    lane = _of(tokenizer)
    reason = lane.why_not(tokenizer)
    return f"stock, since {reason}" if reason else engine.of(lane.snapshot).describe()


def _of(tokenizer: FastTokenizer) -> Lane:
    cache = backends.cache(tokenizer._tokenizer)
    lane: Lane | None = cache.get("lane")
    if lane is None or not lane.is_for(type(tokenizer)):
        cache.pop(SHORTCUTS, None)  # which would keep the last engine alive
        lane = cache["lane"] = Lane(type(tokenizer), tokenizer._tokenizer)
    return lane


def _why_not(cls: type, skipped: tuple[str, ...]) -> str | None:
    owners = [definer(cls, name) for name in _SWITCHES if hasattr(cls, name)]
    is_fast = any(classes.is_generic(name) for name in classes.lineage(cls))
    if not is_fast or any(owner not in classes.generic_base(cls).__mro__ for owner in owners):
        return "its class sets up each call itself"
    for name in skipped:
        owner = definer(cls, name)
        is_generic = owner in classes.generic_base(cls).__mro__
        is_harmless = is_generic or (classes.is_stock(owner) and not classes.own_behaviour(owner))
        if not is_harmless or not classes.is_unpatched(cls, name):
            return f"its class has its own {name}"
    return None

"""Reads the options of a call, as far as the fast path covers them."""

from typing import Any

from ..patching import matrix
from ..upstream import stand_ins
from ..upstream.protocols import Arguments
from . import twins
from .call_backend import CallBackend
from .layout import Declined
from .settings import Settings

# Each key of a result, in stock's order, with the option that asks for it.
_KEY_OPTIONS = {
    "token_type_ids": "return_token_type_ids",
    "attention_mask": "return_attention_mask",
    "special_tokens_mask": "return_special_tokens_mask",
    "offset_mapping": "return_offsets_mapping",
}
_DEFAULTS: Arguments = {
    "add_special_tokens": True,
    "padding": False,
    "verbose": True,
    "is_split_into_words": False,
    "return_overflowing_tokens": False,
    "stride": 0,
    **dict.fromkeys(("truncation", "max_length", "pad_to_multiple_of", "padding_side", "return_tensors")),
    **dict.fromkeys((*_KEY_OPTIONS.values(), "return_length")),
}


def with_defaults(tokenizer: Any, options: Arguments) -> Arguments:
    """Return the value of every option that is covered, or decline the call."""
    defaults = _DEFAULTS | {"split_special_tokens": tokenizer.split_special_tokens}
    for name in options.keys() - defaults.keys():
        if name != "sanitize_control_tokens" or options[name] is not False or not hasattr(tokenizer, name):
            raise Declined
    given = defaults | options
    flags = ("add_special_tokens", "split_special_tokens", "is_split_into_words", "return_overflowing_tokens")
    if any(type(given[flag]) is not bool for flag in flags):
        raise Declined
    if given["return_overflowing_tokens"] and matrix.holds("overflow_windows"):
        raise Declined
    truncates = given["truncation"] not in (None, False, "do_not_truncate")
    if given["padding"] is True and given["max_length"] is not None and not truncates:
        raise Declined  # stock warns each time
    return given


def result_keys(tokenizer: Any, given: Arguments) -> list[str]:
    """Return the keys of the result, apart from the lengths."""
    keys = ["input_ids"]
    for key, option in _KEY_OPTIONS.items():
        by_default = key in ("token_type_ids", "attention_mask") and key in tokenizer.model_input_names
        keys += [key] * bool(by_default if given[option] is None else given[option])
    return keys


def backend_settings(tokenizer: Any, given: Arguments) -> tuple[Settings, int | None]:
    """Return what stock would set on the backend, and the length that it would take for the limit."""
    asked = {key: given[key] for key in ("padding", "truncation", "max_length", "pad_to_multiple_of", "verbose")}
    padding, truncation, max_length, _ = tokenizer._get_padding_truncation_strategies(**asked)
    recorder = CallBackend(tokenizer._tokenizer, None, False, False)
    stand_in: Any = stand_ins.with_backend(tokenizer, recorder)
    stand_in.set_truncation_and_padding(
        padding, truncation, max_length, given["stride"], given["pad_to_multiple_of"], given["padding_side"]
    )
    settings = Settings(recorder.truncation, recorder.padding, given["split_special_tokens"])
    twins.check(tokenizer._tokenizer, settings)
    return settings, max_length

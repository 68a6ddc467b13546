"""Reads the options of a call, as far as the fast path covers them."""

from typing import Any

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
    "stride": 0,
    **dict.fromkeys(("truncation", "max_length", "pad_to_multiple_of", "padding_side", "return_tensors")),
    **dict.fromkeys((*_KEY_OPTIONS.values(), "return_length")),
}
_MUST_BE_OFF = ("is_split_into_words", "return_overflowing_tokens", "text_target", "text_pair_target")


def with_defaults(tokenizer: Any, options: Arguments) -> Arguments:
    """Return the value of every option that is covered, or decline the call."""
    must_be_off = _MUST_BE_OFF + ("sanitize_control_tokens",) * hasattr(tokenizer, "sanitize_control_tokens")
    defaults = _DEFAULTS | {"split_special_tokens": tokenizer.split_special_tokens}
    for name in options.keys() - defaults.keys():
        off = None if name.startswith("text") else False
        if name not in must_be_off or options[name] is not off:
            raise Declined
    given = defaults | options
    if type(given["add_special_tokens"]) is not bool or type(given["split_special_tokens"]) is not bool:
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

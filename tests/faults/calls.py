"""Faults of a call."""

import transformers

from ..support import GENERATION_TEMPLATE, ids, load
from . import crashes_with


def settings_outlive_the_call(scratch):
    tokenizer = load("bert")
    tokenizer("a b c", truncation=True, max_length=4)
    return tokenizer.backend_tokenizer.truncation is None


def overflow_windows_lost(scratch):
    windows = load("bert")("a " * 40, truncation=True, max_length=12, return_overflowing_tokens=True)
    return len(windows["input_ids"]) == 4


def _mask(*turns):
    chat = [{"role": role, "content": content} for role, content in turns]
    options = {"chat_template": GENERATION_TEMPLATE, "return_dict": True, "return_assistant_tokens_mask": True}
    return load("gpt2").apply_chat_template(chat, **options)["assistant_masks"]


def assistant_mask_wrong(scratch):
    at_the_start = _mask(("assistant", "Yes"), ("user", " why not"))
    return at_the_start + _mask(("user", "Go"), ("assistant", " by 🚢"), ("user", " ok")) == [1, 0, 0, 0, 1, 1, 1, 1, 0]


def _stops(tokenizer, stop):
    import torch

    return bool(transformers.StopStringCriteria(tokenizer, [stop])(torch.tensor([ids(tokenizer, "at " + stop)]), None))


@crashes_with(ValueError, "Stop string preprocessing")
def split_stop_string_missed(scratch):
    return _stops(load("gpt2"), "渡轮🛳")


@crashes_with(ValueError, "Stop string preprocessing")
def added_stop_string_missed(scratch):
    tokenizer = load("gpt2")
    tokenizer.add_tokens(["kuća"])
    return _stops(tokenizer, "kuća")

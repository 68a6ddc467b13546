"""Reads tokenizer_config.json as it was meant: a flag or a number that was typed as text is a flag or a number."""

from itertools import chain
from operator import countOf
from pathlib import Path

from ..pipeline import edits, files
from . import clean_up, flags
from .protocols import Arguments

_FLAGS = {
    *edits.BERT_FLAGS,
    *("add_bos_token", "add_eos_token", "add_prefix_space", "fix_mistral_regex", "keep_accents", "legacy"),
    *("split_by_punct", "split_special_tokens", "trim_offsets", "from_slow", "do_basic_tokenize", "remove_space"),
    *("legacy_behaviour", "predict_timestamps", "spaces_between_special_tokens", "use_default_system_prompt"),
    *("lstrip", "normalized", "rstrip", "single_word", "special"),  # of an added token
    *(clean_up.FLAG, clean_up.BPE_FLAG, flags.NO_SECOND_BOS),
}
_NUMBERS = {"extra_ids", "max_len", "max_length", "model_max_length", "pad_to_multiple_of", "stride"}
_NOTHING = ("", "none", "null")
_WORDS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(("false", "no", "off", "0"), False)


def read(path: str | Path) -> Arguments:
    return as_meant(files.read_json(path), str(path))


def as_meant(arguments: Arguments, source: str) -> Arguments:
    """Return a copy with flags and numbers in place of their texts. `source` is for the error, which names the key."""
    return {key: _value(key, value, source) for key, value in arguments.items()}


def _value(key: str, value: object, source: str) -> object:
    if type(value) is dict and ("content" in value or (key == "added_tokens_decoder" and _may_have_text_flags(value))):
        return as_meant(value, source)
    if not isinstance(value, str) or (key not in _FLAGS and key not in _NUMBERS):
        return value
    if (word := value.strip().lower()) in _NOTHING:
        return None
    try:
        return _WORDS[word] if key in _FLAGS else _whole_number(word)
    except (KeyError, ValueError, OverflowError):
        expected = "true or false" if key in _FLAGS else "a whole number"
        raise files.BrokenFile(f"{source}: {key} must be {expected}, not {value!r}") from None


def _may_have_text_flags(tokens: Arguments) -> bool:
    """Whether these added tokens, which may be many, have any text besides their contents."""
    fields = chain.from_iterable(token.values() for token in tokens.values() if type(token) is dict)
    return countOf(map(type, fields), str) != len(tokens)


def _whole_number(text: str) -> int:
    if text.isdecimal():
        return int(text)
    if not (number := float(text)).is_integer():  # "1e30" stands for no limit
        raise ValueError(text)
    return int(number)

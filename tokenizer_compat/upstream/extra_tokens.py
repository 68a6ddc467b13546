"""The special tokens beyond the standard seven, which v4 and v5 keep under other keys of the config.

|        | v4                          | v5                                                     |
| listed | `additional_special_tokens` | `extra_special_tokens`, a list                         |
| named  | `extra_special_tokens`      | `model_specific_special_tokens`, or a key of their own |
"""

from typing import Any, NamedTuple

from .protocols import Arguments, FastTokenizer

KEYS = ("additional_special_tokens", "extra_special_tokens", "model_specific_special_tokens")


class ExtraTokens(NamedTuple):
    """Each token is as the config has it: a string, or the fields of an AddedToken."""

    listed: list[Any]
    named: dict[str, Any]

    def for_v4(self) -> Arguments:
        """Return them under v4's keys, which v5 reads too."""
        keys = {"additional_special_tokens": self.listed, "extra_special_tokens": self.named}
        return {key: value for key, value in keys.items() if value}

    def for_v5(self) -> Arguments:
        return self.named | {"extra_special_tokens": self.listed}


def read(config: Arguments) -> ExtraTokens:
    """Return the extra tokens of a config that either release wrote."""
    additional, extra, specific = (config.get(key) for key in KEYS)
    listed = list(additional or [])
    listed += [token for token in (extra if isinstance(extra, list) else ()) if token not in listed]
    named = (extra if isinstance(extra, dict) else {}) | (specific or {})
    return ExtraTokens(listed, {key: token for key, own in named.items() if (token := config.get(key, own))})


def listed_on(tokenizer: FastTokenizer) -> list[str]:
    """Return the listed tokens of a live tokenizer."""
    on_v4 = tokenizer._special_tokens_map.get("additional_special_tokens") or []
    return list(map(str, vars(tokenizer).get("_extra_special_tokens", on_v4)))


def list_on(tokenizer: FastTokenizer, tokens: list[str]) -> None:
    """Set them, and change no list or dict in place, since the tokenizer may be a shallow copy."""
    if "_extra_special_tokens" in vars(tokenizer):
        vars(tokenizer)["_extra_special_tokens"] = tokens
    else:
        tokenizer._special_tokens_map = tokenizer._special_tokens_map | {"additional_special_tokens": tokens}

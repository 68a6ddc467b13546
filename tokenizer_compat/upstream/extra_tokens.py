"""The special tokens beyond the standard seven, which v4 and v5 keep under other keys of the config.

|        | v4                          | v5                                                     |
| listed | `additional_special_tokens` | `extra_special_tokens`, a list                         |
| named  | `extra_special_tokens`      | `model_specific_special_tokens`, or a key of their own |
"""

from typing import Any, NamedTuple

from .protocols import Arguments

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

"""How an attempt to attach a fix ended, and the one warning for a fix that failed."""

import logging
import warnings
from dataclasses import dataclass
from typing import Literal

from . import matrix, state

logger = logging.getLogger("tokenizer_compat")


class TokenizerCompatWarning(UserWarning):
    """A correctness fix could not attach."""


@dataclass(frozen=True)
class FixStatus:
    """The state of one fix, and the reason for it."""

    state: Literal["active", "waiting", "not needed", "switched off", "failed"]
    reason: str

    def __str__(self) -> str:
        return f"{self.state}: {self.reason}"


def record_success(name: str) -> None:
    state.outcomes[name] = FixStatus("active", f"attached to {_target(name)}")


def record_failure(name: str, cause: str) -> None:
    """Mark a fix as failed, and warn the first time. It never raises, since it runs inside the user's program."""
    if has_failed(name):
        return
    state.outcomes[name] = outcome = FixStatus("failed", f"cannot attach to {_target(name)}: {cause}")
    if matrix.fixes()[name].correctness:
        message = f"tokenizer_compat: the fix {name} {outcome.reason}. Stock behaviour remains."
        try:
            warnings.warn(message, TokenizerCompatWarning, stacklevel=2)
        except TokenizerCompatWarning:  # under -W error
            logger.warning(message)


def has_failed(name: str) -> bool:
    return name in state.outcomes and state.outcomes[name].state == "failed"


def _target(name: str) -> str:
    package = matrix.fixes()[name].package
    return f"{package} {matrix.installed_version(package) or ''}".rstrip()

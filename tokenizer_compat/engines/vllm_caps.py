"""vLLM's caps on the forms of a request's bad words, and on their tokens. A worker that is given more raises."""

import sys
from importlib import import_module
from typing import NamedTuple

from ..patching import matrix

_SETTINGS = ("VLLM_MAX_NUM_BAD_WORDS", "VLLM_MAX_BAD_WORDS_TOTAL_TOKENS")
_uses_v2_runner: set[bool] = set()  # of the engines that this process has made


class Cap(NamedTuple):
    most: int
    cure: str = ""  # what lifts it


def note_runner(is_v2: bool) -> None:
    """Remember which runner an engine has chosen, in the releases that choose by the model."""
    _uses_v2_runner.add(is_v2)


def in_force() -> list[Cap]:
    """Return the cap on forms, and the cap on tokens."""
    envs = import_module("vllm.envs")
    if matrix.stock_does("caps_bad_words_by_settings", "vllm"):
        return [Cap(getattr(envs, name), f"raise {name} (now {getattr(envs, name)})") for name in _SETTINGS]
    if matrix.stock_does("caps_bad_words_in_the_v2_runner", "vllm") and _may_be_v2(envs.VLLM_USE_V2_MODEL_RUNNER):
        return [Cap(matrix.read()["vllm_caps"][name], "set VLLM_USE_V2_MODEL_RUNNER=0") for name in _SETTINGS]
    return [Cap(sys.maxsize)] * 2


def _may_be_v2(forced: bool | None) -> bool:
    return _uses_v2_runner != {False} if forced is None else forced

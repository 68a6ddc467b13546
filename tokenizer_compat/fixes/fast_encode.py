"""Puts fastokens, or else the backend's fastest call, behind `tokenizer(...)` and `encode`."""

from types import ModuleType

from ..encoding import fast_call
from ..patching.patcher import Patcher


def attach(patcher: Patcher, module: ModuleType) -> None:
    fast_call.attach(patcher, module.PreTrainedTokenizerFast)

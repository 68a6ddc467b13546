"""Gives every overflow window, where the backend stops tokenizing at the length that it truncates to.

https://github.com/huggingface/tokenizers/issues/2091
"""

from types import ModuleType

from ..encoding import seam
from ..patching.patcher import Patcher


def attach(patcher: Patcher, module: ModuleType) -> None:
    seam.join(patcher, module.PreTrainedTokenizerFast)

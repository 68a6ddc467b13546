"""Switches off the clean-up that a BPE inherits from its config, which deletes real spaces.

https://github.com/huggingface/transformers/pull/44915
"""

from types import ModuleType

from ..loading import seam
from ..patching.patcher import Patcher


def attach(patcher: Patcher, module: ModuleType) -> None:
    seam.join(patcher, module)

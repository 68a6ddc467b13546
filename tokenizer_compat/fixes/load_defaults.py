"""Gives a load on v5 the padding side, type ids and special tokens that it has on v4.

Those that no file records come from the class, and v5 builds another class, or has changed that class's defaults.
https://github.com/huggingface/transformers/issues/48128
"""

from types import ModuleType

from ..loading import seam
from ..patching.patcher import Patcher


def attach(patcher: Patcher, module: ModuleType) -> None:
    seam.join(patcher, module)

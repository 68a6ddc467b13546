"""Puts the C decoder behind `decode` and `batch_decode`."""

from types import ModuleType

from ..decoding import methods
from ..loading import seam
from ..patching.patcher import Patcher


def attach(patcher: Patcher, module: ModuleType) -> None:
    methods.attach(patcher, module.PreTrainedTokenizerFast)
    seam.join(patcher, module)

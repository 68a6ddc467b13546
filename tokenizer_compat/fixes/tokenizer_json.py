"""Makes a load follow tokenizer.json, where v5's classes rebuild the pipeline from parts of their own.

https://github.com/huggingface/transformers/issues/45812
"""

from types import ModuleType

from ..loading import hooks, seam
from ..patching.patcher import Patcher


def attach(patcher: Patcher, module: ModuleType) -> None:
    hooks.attach(patcher, module.PreTrainedTokenizerFast)
    seam.join(patcher, module)

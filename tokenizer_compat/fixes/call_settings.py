"""Keeps a call's truncation and padding to that call.

Stock sets them on the shared backend, so threads get each other's, and the last call's are saved and pickled.
https://github.com/huggingface/transformers/issues/47085
"""

from types import ModuleType

from ..encoding import seam
from ..patching.patcher import Patcher


def attach(patcher: Patcher, module: ModuleType) -> None:
    seam.join(patcher, module.PreTrainedTokenizerFast)

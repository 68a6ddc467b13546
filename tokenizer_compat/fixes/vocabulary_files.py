"""Saves the SentencePiece model, the vocabulary and the merges beside tokenizer.json, and none that is stale.

v5 drops them all. https://github.com/ggml-org/llama.cpp/issues/19152
"""

from types import ModuleType

from ..loading import seam as loading
from ..patching.patcher import Patcher
from ..saving import seam as saving


def attach(patcher: Patcher, module: ModuleType) -> None:
    saving.keep_vocabulary_files(patcher, module.PreTrainedTokenizerFast)
    loading.join(patcher, module)

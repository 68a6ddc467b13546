"""Puts the C stream into TensorRT-LLM's incremental detokenizer."""

import sys
from types import ModuleType

from ..engines import streams
from ..patching.patcher import Patcher


def attach(patcher: Patcher, module: ModuleType) -> None:
    home = sys.modules[module.TransformersTokenizer.__module__]  # newer releases only import it into `module`
    patcher.wrap_as_seen(home, "DecodeStream", streams.make)

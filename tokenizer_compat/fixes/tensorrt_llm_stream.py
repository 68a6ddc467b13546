"""Puts the C stream into TensorRT-LLM's incremental detokenizer."""

import sys
from types import ModuleType

from ..engines import seams, streams
from ..patching.patcher import Patcher


def attach(patcher: Patcher, module: ModuleType) -> None:
    home = sys.modules[module.TransformersTokenizer.__module__]  # newer releases only import it into `module`
    seams.wrap_as_seen(patcher, home, "DecodeStream", streams.make)

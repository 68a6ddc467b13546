"""A stand-in for TensorRT-LLM, whose wheels do not install without a GPU stack.

It has upstream's module paths, base classes and signatures for what the shim touches, and the least behaviour that
shows whether the shim works. Each module names the facts that were checked against upstream's source.
"""

__version__ = "1.2.1"

from .llmapi.llm import LLM
from .sampling_params import SamplingParams

__all__ = ["LLM", "SamplingParams"]

"""vLLM's detokenizer steps a DecodeStream, which is slow, and repeats a prompt that ends in mid-character."""

from types import ModuleType

from ..engines import seams, streams
from ..patching.patcher import Patcher


def attach(patcher: Patcher, module: ModuleType) -> None:
    seams.require(module, "FastIncrementalDetokenizer")
    path = "DecodeStream" if hasattr(module, "DecodeStream") else "tokenizers.decoders.DecodeStream"
    patcher.wrap_as_seen(module, path, streams.make)

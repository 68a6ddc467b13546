"""SGLang gives llguidance a tokenizer's JSON itself, past the function that llguidance's fix patches."""

from functools import partial
from types import ModuleType

from ..engines import llguidance_tokenizer
from ..patching.patcher import Patcher


def attach(patcher: Patcher, module: ModuleType) -> None:
    patcher.wrap_as_seen(module, "LLTokenizer", partial(llguidance_tokenizer.make, patcher))

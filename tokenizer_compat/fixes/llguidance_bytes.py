"""llguidance misreads the added words that have a guard, and its older releases refuse such a tokenizer."""

from functools import partial
from types import ModuleType

from ..engines import llguidance_tokenizer
from ..patching.patcher import Patcher


def attach(patcher: Patcher, module: ModuleType) -> None:
    patcher.wrap_as_seen(module, "LLTokenizer", partial(llguidance_tokenizer.make, patcher))

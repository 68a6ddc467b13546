"""Makes constructors read their files. v5's `BertTokenizerFast(vocab_file=...)` has five tokens, and says nothing."""

from functools import partial
from types import ModuleType

from ..loading import load as loads
from ..patching.patcher import Patcher
from ..upstream import classes
from ..v4 import constructors, styles


def attach(patcher: Patcher, module: ModuleType) -> None:
    def wrap(cls: type) -> None:
        if classes.is_stock(cls) and "__init__" in vars(cls):
            patcher.wrap(cls, "__init__", partial(constructors.init, cls, _is_loading))

    wrap(module.PreTrainedTokenizerFast)
    styles.watch(patcher, module.PreTrainedTokenizerFast, wrap)


def _is_loading(cls: type) -> bool:
    """Whether the class is being built around a tokenizer.json that the load has already read."""
    load = loads.of_class(cls)
    return bool(load and load.assembly and load.assembly.is_open)

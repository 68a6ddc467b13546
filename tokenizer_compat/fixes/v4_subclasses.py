"""Makes a third party's tokenizer class that was written for v4, as most remote code is, work on every release.

Most patches wait for a class that needs them, so that other programs pay nothing.
"""

from types import ModuleType

from ..patching.patcher import Patcher
from ..upstream import classes, unpickling
from ..v4 import styles


def attach(patcher: Patcher, module: ModuleType) -> None:
    def review(cls: type) -> None:
        if not classes.is_stock(cls):
            from ..v4 import subclasses

            subclasses.serve(patcher, cls)

    if hasattr(module, "PreTrainedTokenizerFast"):  # a class that is pickled by value gets its methods late
        unpickling.listen(patcher, module.PreTrainedTokenizerFast, lambda tokenizer: review(type(tokenizer)))
        return
    styles.watch(patcher, module.PreTrainedTokenizerBase, review)

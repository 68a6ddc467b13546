"""Clean-up is for WordPiece, whose decoder invents spaces. On a BPE it deletes real ones: "n != 0" becomes "n!= 0".

https://github.com/huggingface/transformers/pull/44915
"""

from collections.abc import Callable
from types import ModuleType
from typing import Any

from ..core import comparison, pipeline
from ..patching import classes, flags, loads
from ..patching.loads import Load
from ..patching.patcher import Patcher


def attach(patcher: Patcher, module: ModuleType) -> None:
    loads.add_step(patcher, module.PreTrainedTokenizerFast, _load)


def _load(load: Load, proceed: Callable[[], Any]) -> Any:
    tokenizer = proceed()
    asked = load.arguments.get(flags.CLEAN_UP) or (load.config | load.arguments).get(flags.CLEAN_UP_BPE)
    asked = asked or classes.ALWAYS_CLEAN_UP.intersection(classes.lineage(load.cls))
    if getattr(tokenizer, flags.CLEAN_UP, False) and not asked and pipeline.is_space_keeping_bpe(tokenizer._tokenizer):
        setattr(tokenizer, flags.CLEAN_UP, False)
        load.changes.append(comparison.change(flags.CLEAN_UP, "deletes spaces", "off", "if n != 0 : say 'more' ."))
    return tokenizer

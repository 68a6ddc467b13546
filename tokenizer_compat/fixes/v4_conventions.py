"""Gives the packages in TOKENIZER_COMPAT_V4 v4's conventions, where v5 changed one on purpose."""

from functools import partial
from types import ModuleType

from ..patching import switch
from ..patching.patcher import Patcher


def attach(patcher: Patcher, module: ModuleType) -> None:
    named = frozenset(name.partition(".")[0].replace("-", "_") for name in switch.listed_in("TOKENIZER_COMPAT_V4"))
    if not named:
        return
    from ..v4 import conventions

    if hasattr(module, "PreTrainedTokenizerFast"):
        patcher.wrap(module.PreTrainedTokenizerFast, "tokenize", partial(conventions.tokenize, named))
        return
    base = module.PreTrainedTokenizerBase
    for name in ("add_special_tokens", "apply_chat_template", "batch_decode", "decode", "encode"):
        patcher.wrap(base, name, partial(getattr(conventions, name), named))
    patcher.wrap(base, "__getattr__", partial(conventions.get_attribute, named))
    patcher.replace(base, "special_tokens_map", conventions.special_tokens_map(named, vars(base)["special_tokens_map"]))

"""Has v4 read what v5 saves: a class name that v4 lacks, and a list where v4 expects a dict."""

import sys
from types import ModuleType
from typing import Any

from ..loading import seam
from ..patching.patcher import Function, Patcher
from ..upstream import classes
from ..upstream.protocols import Arguments


def attach(patcher: Patcher, module: ModuleType) -> None:
    if hasattr(module, "get_tokenizer_config"):
        patcher.wrap(module, "get_tokenizer_config", _name_a_known_class)
    else:
        seam.join(patcher, module)


def _name_a_known_class(stock: Function, /, *args: Any, **kwargs: Any) -> Arguments:
    config: Arguments = stock(*args, **kwargs)
    name = config.get("tokenizer_class", "")
    is_from_v5 = name == "TokenizersBackend" or (name and config.get("backend") == "tokenizers")
    find_class = sys.modules["transformers.models.auto.tokenization_auto"].tokenizer_class_from_name
    if is_from_v5 and "auto_map" not in config and not find_class(classes.plain_name(name) + "Fast"):
        return config | {"tokenizer_class": classes.GENERIC}
    return config

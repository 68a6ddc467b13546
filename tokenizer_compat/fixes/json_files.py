"""Reads a checkpoint's JSON files as people save them, and names the file and the cause where it cannot.

Stock refuses a byte order mark, takes the text "false" for true, and lets `json.load` fail without naming the file. It
also crashes on a key such as "add_special_tokens": https://github.com/huggingface/transformers/issues/36032
"""

import inspect
import os
import sys
from types import ModuleType
from typing import Any

from ..loading import load as loads
from ..loading import seam
from ..patching.patcher import Function, Patcher
from ..pipeline import files
from ..upstream import classes, config_file
from ..upstream.protocols import Arguments


def attach(patcher: Patcher, module: ModuleType) -> None:
    if hasattr(module, "TokenizerFast"):
        seam.join(patcher, module)
    else:
        patcher.wrap_as_seen(module, "json.load", _json_load)


def _json_load(stock: Function, /, *args: Any, **kwargs: Any) -> Any:
    path = getattr(args[0], "name", None) if args else None
    if not isinstance(path, str) or not os.path.isfile(path):
        return stock(*args, **kwargs)
    if path.endswith(("tokenizer_config.json", "special_tokens_map.json")):
        return _without_names_of_methods(config_file.read(path))
    try:
        return stock(*args, **kwargs)
    except ValueError:
        return files.read_json(path)


def _without_names_of_methods(config: Arguments) -> Arguments:
    """Drop the keys that name a method, unless the class takes an argument of that name."""
    load = loads.current.get()
    cls = load.cls if load else sys.modules["transformers.tokenization_utils_base"].PreTrainedTokenizerBase
    clashing = {key for key in config if inspect.isroutine(getattr(cls, key, None))}
    taken = classes.defaults(cls) if clashing else {}
    return {key: value for key, value in config.items() if key not in clashing or key in taken}

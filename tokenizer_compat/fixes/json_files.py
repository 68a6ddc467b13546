"""Reads a checkpoint's JSON files as people save them, and names the file and the cause where it cannot.

Stock refuses a byte order mark, takes the text "false" for true, and lets `json.load` fail without naming the file.
"""

import os
from types import ModuleType
from typing import Any

from ..loading import seam
from ..patching.patcher import Function, Patcher
from ..pipeline import files
from ..upstream import config_file


def attach(patcher: Patcher, module: ModuleType) -> None:
    if hasattr(module, "TokenizerFast"):
        seam.join(patcher, module)
    else:
        patcher.wrap_json(module, "load", _json_load)


def _json_load(stock: Function, /, *args: Any, **kwargs: Any) -> Any:
    path = getattr(args[0], "name", None) if args else None
    if not isinstance(path, str) or not os.path.isfile(path):
        return stock(*args, **kwargs)
    if path.endswith(("tokenizer_config.json", "special_tokens_map.json")):
        return config_file.read(path)
    try:
        return stock(*args, **kwargs)
    except ValueError:
        return files.read_json(path)

"""Stock lets `json.load` fail without naming the file, and refuses the byte order mark that Windows editors write."""

import os
from types import ModuleType
from typing import Any

from ..core import files
from ..patching.patcher import Args, Kwargs, Patcher, Wrapped


def attach(patcher: Patcher, module: ModuleType) -> None:
    patcher.wrap_json_load(module, _json_load)


def _json_load(wrapped: Wrapped, _: None, args: Args, kwargs: Kwargs) -> Any:
    path = getattr(args[0], "name", None) if args else None
    if not isinstance(path, str) or not os.path.isfile(path):
        return wrapped(*args, **kwargs)
    try:
        value = wrapped(*args, **kwargs)
    except ValueError:
        pass
    else:
        if isinstance(value, dict) or not path.endswith("tokenizer_config.json"):
            return value
    return files.read_json(path)

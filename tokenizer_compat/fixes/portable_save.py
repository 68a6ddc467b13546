"""Stock saves a class that rebuilds another pipeline on the next load, and v5 writes keys on which v4 crashes."""

import logging
import os
from types import ModuleType
from typing import Any

from ..patching import saved_config
from ..patching.patcher import Args, Kwargs, Patcher, Wrapped

logger = logging.getLogger("tokenizer_compat")


def attach(patcher: Patcher, module: ModuleType) -> None:
    patcher.wrap(module.PreTrainedTokenizerFast, "_save_pretrained", _save_pretrained)


def _save_pretrained(wrapped: Wrapped, tokenizer: Any, args: Args, kwargs: Kwargs) -> Any:
    """This seam comes after the config is written and before anything is pushed to the Hub."""
    saved = wrapped(*args, **kwargs)
    config_file = next((str(path) for path in saved if str(path).endswith("tokenizer_config.json")), None)
    whole = any(str(path).endswith("tokenizer.json") for path in saved)  # not with v4's legacy_format=True
    if config_file and whole and (obstacle := saved_config.make_portable(tokenizer, config_file)):
        logger.warning(
            "tokenizer_compat: %s: %s, so without tokenizer_compat this folder may give other ids or text. "
            "Serve it with TOKENIZER_COMPAT=1, or load it with PreTrainedTokenizerFast.",
            os.path.dirname(config_file),
            obstacle.reason,
        )
    return saved

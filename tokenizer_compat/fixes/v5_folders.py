"""v5 saves a class name that v4 lacks, and a list where v4 expects a dict. On v4, this reads both."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

from ..patching import loads
from ..patching.loads import Load
from ..patching.patcher import Args, Kwargs, Patcher, Wrapped


def attach(patcher: Patcher, module: ModuleType) -> None:
    if hasattr(module, "get_tokenizer_config"):
        patcher.wrap_function(module, "get_tokenizer_config", _name_a_known_class(module))
    else:
        loads.add_step(patcher, module.PreTrainedTokenizerFast, _load)


def _name_a_known_class(auto: ModuleType) -> Callable[..., Any]:
    def get_tokenizer_config(wrapped: Wrapped, _: None, args: Args, kwargs: Kwargs) -> Any:
        config = wrapped(*args, **kwargs)
        name = config.get("tokenizer_class")
        is_v5 = name == "TokenizersBackend" or (name and config.get("backend") == "tokenizers")
        if (
            is_v5
            and "auto_map" not in config
            and not auto.tokenizer_class_from_name(name.removesuffix("Fast") + "Fast")
        ):
            return config | {"tokenizer_class": "PreTrainedTokenizerFast"}
        return config

    return get_tokenizer_config


def _load(load: Load, proceed: Callable[[], Any]) -> Any:
    listed = load.config.get("extra_special_tokens")
    named = load.config.get("model_specific_special_tokens")
    if isinstance(listed, list) or named:
        as_v4: Kwargs = {"extra_special_tokens": (listed if isinstance(listed, dict) else {}) | (named or {})}
        if isinstance(listed, list):
            earlier = load.config.get("additional_special_tokens") or []
            as_v4["additional_special_tokens"] = earlier + [token for token in listed if token not in earlier]
        load.passed = as_v4 | load.passed
    return proceed()

"""What is particular about some of transformers' tokenizer classes. Names are without the "Fast" suffix."""

import inspect
from typing import Any

LEFT_TO_STOCK = {
    "CpmTokenizer": "it segments text with jieba before the pipeline",
    "MLukeTokenizer": "it shifts ids by an offset of its own",
    "RoFormerTokenizer": "its pre-tokenizer is Python code, which no file can hold",
}
# Their post-processor follows their language, task or question token, and they cannot work without those tokens.
STATEFUL = {
    "MBart50Tokenizer",
    "MBartTokenizer",
    "NllbTokenizer",
    "SeamlessM4TTokenizer",
    "SplinterTokenizer",
    "WhisperTokenizer",
}
# save_vocabulary writes the `_vocab` and `_merges` that they were built from.
KEEP_THEIR_VOCABULARY = {"WhisperTokenizer"}
# Byte-level, and yet upstream has them clean up on purpose in every release.
ALWAYS_CLEAN_UP = {"LukeTokenizer"}
# Defaults that the class needs and that its files do not record.
OWN_DEFAULTS: dict[str, dict[str, Any]] = {
    "LayoutLMv3Tokenizer": {"add_prefix_space": True},  # its input is always split into words
    "Siglip2Tokenizer": {"do_lower_case": True},
}

# What a class can define and still be replaced by config keys.
_NO_BEHAVIOUR = {
    *("add_bos_token", "add_eos_token", "update_post_processor", "mask_token", "do_lower_case"),
    *("model", "model_input_names", "padding_side", "truncation_side", "prefix_tokens", "cls_token_type_id"),
    *("pretrained_vocab_files_map", "slow_tokenizer_class", "vocab_files_names", "can_save_slow_tokenizer"),
    *("save_vocabulary", "convert_from_spm_model", "build_inputs_with_special_tokens", "get_special_tokens_mask"),
    *("create_token_type_ids_from_sequences", "_special_token_mask"),
    # Where a class has nothing else, these only assert that add_prefix_space is set for words that come split.
    *("_encode_plus", "_batch_encode_plus"),
}


def plain_name(name: str) -> str:
    return name.removesuffix("Fast")


def is_stock(cls: type) -> bool:
    return cls.__module__.startswith("transformers.")


def lineage(cls: type) -> list[str]:
    return [plain_name(base.__name__) for base in cls.__mro__ if is_stock(base)]


def own_behaviour(cls: type) -> list[str]:
    """The methods that would be lost if the generic class took the place of `cls`."""
    fast_class = next(base for base in cls.__mro__ if base.__name__ in ("TokenizersBackend", "PreTrainedTokenizerFast"))
    own = (base for base in cls.__mro__ if base not in fast_class.__mro__)
    return sorted({name for base in own for name in vars(base) if not name.startswith("__")} - _NO_BEHAVIOUR)


def defaults(cls: type) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for base in reversed(cls.__mro__[:-1]):
        if "__init__" in vars(base):
            parameters = inspect.signature(vars(base)["__init__"]).parameters.values()
            found |= {each.name: each.default for each in parameters if each.default is not each.empty}
    return found

"""Which files of a model's folder belong to its tokenizer, and what they say of where they came from."""

from collections.abc import Collection
from fnmatch import fnmatchcase

from .protocols import Arguments
from .source_files import SENTENCEPIECE

ADAPTER_CONFIG = "adapter_config.json"
MODEL_CARD = "README.md"
TEMPLATES = "additional_chat_templates"
_VOCABULARIES = (
    *SENTENCEPIECE,
    "vocab.json",
    "vocab.txt",
    "tekken.json",
    "tiktoken.model",
    "*.spm",
    "*.tiktoken",
)
# All that a load may read. No pattern matches weights.
TOKENIZER_FILES = (
    *_VOCABULARIES,
    *("tokenizer.json", "tokenizer.*.json", "tokenizer.model.v*", "tokenizer_config.json", "config.json"),
    *("special_tokens_map.json", "added_tokens.json", "merges.txt", "normalizer.json", "entity_vocab.json"),
    *("bpe.codes", "dict.txt", "emoji.json", "vocab-src.json", "vocab-tgt.json", "target_vocab.json"),
    *("chat_template.jinja", f"{TEMPLATES}/*.jinja"),
)

# Stock v5 puts this among the arguments of each tokenizer that it loads, and so into each config that it then saves.
# A save with the shim takes it out, unless the source had it or the load was left to stock.
STOCK_V5_MARK = "is_local"


def holds_tokenizer(names: Collection[str]) -> bool:
    """Whether a folder with these entries holds a tokenizer. A vocabulary counts only beside a model's config."""
    if "tokenizer.json" in names or "tokenizer_config.json" in names:
        return True
    return "config.json" in names and any(fnmatchcase(name, each) for name in names for each in _VOCABULARIES)


def holds_model(names: Collection[str]) -> bool:
    """Whether it holds a tokenizer, or an adapter, which has its base's."""
    return holds_tokenizer(names) or ADAPTER_CONFIG in names


def may_be_rebuilt(config: Arguments) -> bool:
    """Whether stock v5 loaded and then saved the tokenizer, and so may have replaced parts of it with its own."""
    return STOCK_V5_MARK in config

"""Rewrites the config that stock has just saved, so that stock v4 and v5 both load the folder as it was saved.

Stock names a class that rebuilds another pipeline on the next load, and v5 writes keys on which v4 crashes.
"""

import logging
import os
from types import ModuleType
from typing import Any

from huggingface_hub import try_to_load_from_cache

from ..core import edits, files, pipeline, precedence, stock_shapes
from ..core.pipeline import Pipeline
from ..patching import classes, flags, matrix
from ..patching.patcher import Args, Kwargs, Patcher, Wrapped

logger = logging.getLogger("tokenizer_compat")

GENERIC = "PreTrainedTokenizerFast"
# Each has been applied to tokenizer.json, and stock would apply it a second time, or crash on it.
_APPLIED = ("fix_mistral_regex", "from_slow", "tokenizer_file", "is_local", "local_files_only")


def attach(patcher: Patcher, module: ModuleType) -> None:
    fast_class = module.PreTrainedTokenizerFast

    def save(wrapped: Wrapped, tokenizer: Any, args: Args, kwargs: Kwargs) -> Any:
        """This seam comes after the config is written and before anything is pushed to the Hub."""
        saved = wrapped(*args, **kwargs)
        config_file = next((str(path) for path in saved if str(path).endswith("tokenizer_config.json")), None)
        whole = any(str(path).endswith("tokenizer.json") for path in saved)  # not with v4's legacy_format=True
        if config_file and whole and not classes.LEFT_TO_STOCK.keys() & classes.lineage(type(tokenizer)):
            _make_portable(tokenizer, fast_class, config_file)
        return saved

    patcher.wrap(fast_class, "_save_pretrained", save)


def _make_portable(tokenizer: Any, fast_class: type, config_file: str) -> None:
    config = {key: value for key, value in files.read_json(config_file).items() if key not in _APPLIED}
    current = pipeline.read(tokenizer._tokenizer)
    folder = os.path.dirname(config_file)
    _write_special_tokens(tokenizer, config)
    _write_flags(tokenizer, current, config)
    obstacle = _write_class(tokenizer, fast_class, current, config) or _forced_class(tokenizer, current, folder)
    files.write_json(config_file, config)
    if obstacle:
        logger.warning(
            "tokenizer_compat: %s: %s, so without tokenizer_compat this folder may give other ids or text. "
            "Serve it with TOKENIZER_COMPAT=1, or load its tokenizer.json with PreTrainedTokenizerFast.",
            folder,
            obstacle,
        )


def _write_special_tokens(tokenizer: Any, config: dict[str, Any]) -> None:
    """v5 reads v4's two keys, but not the other way round."""
    extra = config.pop("extra_special_tokens", None)
    named = (extra if isinstance(extra, dict) else {}) | (config.pop("model_specific_special_tokens", None) or {})
    named = {key: config.get(key, token) for key, token in named.items()}
    if isinstance(extra, list) and extra:
        config["additional_special_tokens"] = extra
    if not config.get("additional_special_tokens"):
        config.pop("additional_special_tokens", None)
    if named := {key: token for key, token in named.items() if token}:
        config["extra_special_tokens"] = named


def _write_flags(tokenizer: Any, current: Pipeline, config: dict[str, Any]) -> None:
    """Each key that a later load applies must say what the pipeline does."""
    config.pop("add_prefix_space", None)  # v4's Llama and T5 take any value as a call to convert from SentencePiece
    if pipeline.find(current, "pre_tokenizer", "ByteLevel"):
        config["add_prefix_space"] = current["pre_tokenizer"].get("add_prefix_space", False)
    if bert := pipeline.find(current, "normalizer", "BertNormalizer"):
        config |= {key: bert[flag] for key, flag in edits.BERT_FLAGS.items() if key != "clean_text"}
    if (roberta := pipeline.find(current, "post_processor", "RobertaProcessing")) and "trim_offsets" in config:
        config["trim_offsets"] = roberta["trim_offsets"]
    special = flags.special_tokens(tokenizer)
    for edge in precedence.EDGE_KEYS:
        config.pop(f"add_{edge}_token", None)
        if set(precedence.BOS_EOS_CLASSES).intersection(classes.lineage(type(tokenizer))):
            config[f"add_{edge}_token"] = special.has_edge(current, edge)

    cleans = bool(getattr(tokenizer, flags.CLEAN_UP))
    if cleans and current["model"]["type"] == "BPE":
        cleans = bool(getattr(tokenizer, flags.CLEAN_UP_BPE, True))
        config[flags.CLEAN_UP_BPE] = cleans
    config[flags.CLEAN_UP] = cleans


def _write_class(tokenizer: Any, fast_class: type, current: Pipeline, config: dict[str, Any]) -> str | None:
    """Return what stands in the way, if anything does."""
    cls = next(base for base in type(tokenizer).__mro__ if base.__name__.startswith(config["tokenizer_class"]))
    name = classes.plain_name(cls.__name__)
    if not classes.is_stock(cls):
        return None  # its author decides what it builds
    survives = stock_shapes.survives(name, current, flags.special_tokens(tokenizer).names)
    if survives and name not in matrix.read()["classes_since_v5"]:
        return None
    if classes.own_behaviour(cls, fast_class):
        return f"stock transformers 5 rebuilds the pipeline of {name}, whose own methods no other class has"
    config["tokenizer_class"] = GENERIC
    config |= {key: getattr(tokenizer, key) for key in ("model_input_names", "padding_side", "truncation_side")}
    return None


def _forced_class(tokenizer: Any, current: Pipeline, folder: str) -> str | None:
    model_type = files.model_type(folder) or files.model_type(_source_folder(tokenizer.name_or_path))
    names = flags.special_tokens(tokenizer).names
    lineage = classes.lineage(type(tokenizer))
    for forced_type, name in matrix.read()["forced_classes"].items():
        # With no config.json at hand, the class is the best evidence, unless many other types use it too.
        applies = forced_type == model_type if model_type else name in lineage and name != "GPT2Tokenizer"
        if applies and not stock_shapes.survives(name, current, names):
            return f"for the model type {forced_type}, stock transformers 5 always rebuilds the pipeline of {name}"
    return None


def _source_folder(name: str) -> str:
    if os.path.isdir(name):
        return name
    try:
        cached = try_to_load_from_cache(name, "config.json")
    except ValueError:  # not a Hub name
        cached = None
    return os.path.dirname(cached) if isinstance(cached, str) else name

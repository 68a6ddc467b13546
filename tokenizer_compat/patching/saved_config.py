"""Rewrites a saved tokenizer_config.json, so that stock v4 and v5 both load the folder as it was saved."""

import os
from typing import Any, NamedTuple

from huggingface_hub import try_to_load_from_cache

from ..core import edits, files, pipeline, precedence, stock_shapes
from ..core.pipeline import Pipeline
from . import classes, flags, matrix

GENERIC = "PreTrainedTokenizerFast"
# These were for one load only. Stock would apply them a second time, or crash on them.
_SPENT = ("fix_mistral_regex", "from_slow", "tokenizer_file", "is_local", "local_files_only")


class Obstacle(NamedTuple):
    reason: str
    forced: bool  # no choice of class gets around it


def make_portable(tokenizer: Any, config_file: str, *, generic: bool = False) -> Obstacle | None:
    """Return what stands in the way, if anything does. `generic` gives up the class even if it has its own methods."""
    config = {key: value for key, value in files.read_json(config_file).items() if key not in _SPENT}
    _write_special_tokens(config)
    if "SplinterTokenizer" in classes.lineage(type(tokenizer)):
        config.pop("additional_special_tokens", None)  # v4's class passes its own, and crashes on a second
    obstacle = None
    if not classes.LEFT_TO_STOCK.keys() & classes.lineage(type(tokenizer)):
        current = pipeline.read(tokenizer._tokenizer)
        _write_flags(tokenizer, current, config)
        own_methods = _write_class(tokenizer, current, config, generic)
        obstacle = _forced_class(tokenizer, current, os.path.dirname(config_file)) or own_methods
    files.write_json(config_file, config)
    return obstacle


def _write_special_tokens(config: dict[str, Any]) -> None:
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
    special, lineage = flags.special_tokens(tokenizer), classes.lineage(type(tokenizer))
    for edge in precedence.EDGE_KEYS:
        config.pop(f"add_{edge}_token", None)
        if set(precedence.BOS_EOS_CLASSES).intersection(lineage):
            config[f"add_{edge}_token"] = special.has_edge(current, edge)

    cleans = bool(getattr(tokenizer, flags.CLEAN_UP))
    if cleans and current["model"]["type"] == "BPE" and not classes.ALWAYS_CLEAN_UP.intersection(lineage):
        cleans = bool(getattr(tokenizer, flags.CLEAN_UP_BPE, True))
        config[flags.CLEAN_UP_BPE] = cleans
    config[flags.CLEAN_UP] = cleans


def _write_class(tokenizer: Any, current: Pipeline, config: dict[str, Any], generic: bool) -> Obstacle | None:
    cls = type(tokenizer)
    name = classes.plain_name(cls.__name__)
    if not classes.is_stock(cls):
        return None  # its author decides what it builds
    survives = stock_shapes.survives(name, current, flags.special_tokens(tokenizer).names)
    if survives and name not in matrix.read()["classes_since_v5"] and not generic:
        return None
    if classes.own_behaviour(cls) and not generic:
        return Obstacle(f"stock transformers 5 rebuilds the pipeline of {name}, which has methods of its own", False)
    config["tokenizer_class"] = GENERIC
    config |= {key: getattr(tokenizer, key) for key in ("model_input_names", "padding_side", "truncation_side")}
    return None


def _forced_class(tokenizer: Any, current: Pipeline, folder: str) -> Obstacle | None:
    model_type = files.model_type(folder) or files.model_type(_source_folder(tokenizer.name_or_path))
    names = flags.special_tokens(tokenizer).names
    lineage = classes.lineage(type(tokenizer))
    for forced_type, name in matrix.read()["forced_classes"].items():
        # With no config.json at hand, the class is the best evidence, unless many other types use it too.
        applies = forced_type == model_type if model_type else name in lineage and name != "GPT2Tokenizer"
        if applies and not stock_shapes.survives(name, current, names):
            reason = (
                f"for the model type {forced_type}, stock transformers 5 forces {name}, which rebuilds the pipeline"
            )
            return Obstacle(reason, model_type is not None)
    return None


def _source_folder(name: str) -> str:
    if os.path.isdir(name):
        return name
    try:
        cached = try_to_load_from_cache(name, "config.json")
    except ValueError:  # not a Hub name
        cached = None
    return os.path.dirname(cached) if isinstance(cached, str) else name

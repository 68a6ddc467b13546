"""Edits a tokenizer_config.json that is about to be saved, so that stock v4 and v5 both load the folder as it is."""

import os
from typing import Literal, NamedTuple

from huggingface_hub import try_to_load_from_cache
from tokenizers import AddedToken

from ..patching import matrix
from ..pipeline import backends, components, edits, files, template, tokenizer_file
from ..pipeline.schema import Pipeline
from ..upstream import classes, clean_up, edge_tokens, extra_tokens, flags, layout, load_report, stock_shapes
from ..upstream.protocols import Arguments, FastTokenizer

# These were for one load only. Stock would apply them a second time, or crash on them.
_SPENT = ("fix_mistral_regex", "from_slow", "tokenizer_file", "is_local", "local_files_only", "fast_tokenizer_files")


class Obstacle(NamedTuple):
    """Why a saved folder may give another result without the shim, and what to do about it."""

    kind: Literal["forced_class", "rebuilding_class", "second_bos"]
    reason: str
    advice: str = "Serve it with TOKENIZER_COMPAT=1, or load it with PreTrainedTokenizerFast."


def rewritten(
    tokenizer: FastTokenizer, config: Arguments, folder: str, *, generic: bool
) -> tuple[Arguments, list[Obstacle]]:
    """Return the config to save, and what no config can mend. `generic` gives up a class that has its own methods."""
    traits = classes.traits(type(tokenizer))
    extra = extra_tokens.read(config)
    if traits.lists_its_own_special_tokens:
        extra = extra._replace(listed=[])
    report = load_report.of(tokenizer)
    is_sound = report and not report["left_to_stock"] and not report.get("may_be_rebuilt")
    mark = {layout.STOCK_V5_MARK: True} if layout.may_be_rebuilt(config) and not is_sound else {}  # `check` reads it
    config = {key: value for key, value in config.items() if key not in (*_SPENT, *extra_tokens.KEYS)} | extra.for_v4()
    config |= mark
    auto_map = config.get("auto_map")
    if isinstance(auto_map, dict) and isinstance(remote := auto_map.get("AutoTokenizer"), str):
        config["auto_map"] = auto_map | {"AutoTokenizer": [None, remote]}  # stock's, for a name without "Tokenizer"
    added = tokenizer._tokenizer.get_added_tokens_decoder()  # v5 leaves them out, and converters look for them here
    config.setdefault("added_tokens_decoder", {i: _fields(token) for i, token in added.items()})
    if traits.left_to_stock:
        return config, []
    pipeline = components.read(backends.readable(tokenizer._tokenizer))
    _write_flags(tokenizer, pipeline, config)
    own_methods = _write_class(tokenizer, pipeline, config, generic)
    obstacles = [_forced_class(tokenizer, pipeline, folder) or own_methods, _second_bos(tokenizer, pipeline)]
    return config, list(filter(None, obstacles))


def _fields(token: AddedToken) -> dict[str, object]:
    return {field: getattr(token, field) for field in tokenizer_file.TOKEN_FIELDS}


def _write_flags(tokenizer: FastTokenizer, pipeline: Pipeline, config: Arguments) -> None:
    """Make each key that a later load applies say what the pipeline does."""
    config.pop("add_prefix_space", None)  # v4's Llama and T5 take any value as a call to convert from SentencePiece
    if (splitter := pipeline["pre_tokenizer"]) and components.find(pipeline, "pre_tokenizer", "ByteLevel"):
        config["add_prefix_space"] = splitter.get("add_prefix_space", False)
    if bert := components.find(pipeline, "normalizer", "BertNormalizer"):
        config |= {key: bert[flag] for key, flag in edits.BERT_FLAGS.items() if key != "clean_text"}
    if (roberta := components.find(pipeline, "post_processor", "RobertaProcessing")) and "trim_offsets" in config:
        config["trim_offsets"] = roberta["trim_offsets"]
    for edge in template.EDGES:
        config.pop(key := f"add_{edge}_token", None)
        if key in classes.traits(type(tokenizer)).config_keys:
            config[key] = edge_tokens.adds(tokenizer, pipeline["post_processor"], edge)
    config |= clean_up.portable_flags(tokenizer)


def _write_class(tokenizer: FastTokenizer, pipeline: Pipeline, config: Arguments, generic: bool) -> Obstacle | None:
    """Name the generic class in the place of one that would rebuild another pipeline, unless methods would be lost."""
    cls = type(tokenizer)
    if not classes.is_stock(cls):
        return None  # its author decides what it builds
    name = classes.plain_name(cls.__name__)
    if not generic:
        if _survives(name, tokenizer, pipeline) and not classes.named(name).is_missing_somewhere:
            return None
        if classes.own_behaviour(cls):
            reason = f"stock transformers 5 rebuilds the pipeline of {name}, which has methods of its own"
            return Obstacle("rebuilding_class", reason)
    config["tokenizer_class"] = classes.GENERIC
    config |= {key: getattr(tokenizer, key) for key in ("model_input_names", "padding_side", "truncation_side")}
    return None


def _forced_class(tokenizer: FastTokenizer, pipeline: Pipeline, folder: str) -> Obstacle | None:
    model_type = files.model_type(folder) or files.model_type(_source_folder(tokenizer.name_or_path))
    lineage = classes.lineage(type(tokenizer))
    for forced_type, name in matrix.read()["forced_classes"].items():
        # With no config.json at hand, the class is the best evidence of the model's type.
        applies = (
            forced_type == model_type if model_type else name in lineage and not classes.named(name).is_widely_used
        )
        if applies and not _survives(name, tokenizer, pipeline):
            reason = (
                f"for the model type {forced_type}, stock transformers 5 forces {name}, which rebuilds the pipeline"
            )
            return Obstacle("forced_class" if model_type else "rebuilding_class", reason)
    return None


def _second_bos(tokenizer: FastTokenizer, pipeline: Pipeline) -> Obstacle | None:
    if tokenizer.init_kwargs.get(flags.NO_SECOND_BOS) and edge_tokens.adds(
        tokenizer, pipeline["post_processor"], "bos"
    ):
        return Obstacle(
            "second_bos",
            "stock transformers will double the BOS of a rendered chat, which no file can prevent",
            "Serve it with TOKENIZER_COMPAT=1, or encode rendered chats with add_special_tokens=False.",
        )
    return None


def _survives(class_name: str, tokenizer: FastTokenizer, pipeline: Pipeline) -> bool:
    return stock_shapes.survives(classes.named(class_name).shape, pipeline, edge_tokens.names(tokenizer))


def _source_folder(name: str) -> str:
    if os.path.isdir(name):
        return name
    try:
        cached = try_to_load_from_cache(name, "config.json")
    except ValueError:  # not a Hub name
        cached = None
    return os.path.dirname(cached) if isinstance(cached, str) else name

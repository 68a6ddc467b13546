"""Each argument of a load, as the smallest edit to a pipeline."""

import copy
from collections.abc import Callable, Mapping
from typing import Any, Literal

from .components import MARK_SPACES, PREPEND, SPACE, STRIP, find, join, metaspace, replace, split, steps
from .schema import Component, Pipeline, Step

BERT_FLAGS: dict[str, Literal["lowercase", "strip_accents", "handle_chinese_chars", "clean_text"]] = {
    "do_lower_case": "lowercase",
    "strip_accents": "strip_accents",
    "tokenize_chinese_chars": "handle_chinese_chars",
    "clean_text": "clean_text",
}
# Tekken's own pattern, which early conversions of Mistral's tokenizers replaced with Llama 3's.
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
TEKKEN_PATTERN = (
    rf"[^\r\n\p{{L}}\p{{N}}]?{_UPPER}*{_LOWER}+|[^\r\n\p{{L}}\p{{N}}]?{_UPPER}+{_LOWER}*"
    r"|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
_ONE_SPACE = metaspace("always", replacement=" ")


def edited(pipeline: Pipeline, arguments: Mapping[str, Any]) -> Pipeline:
    """Return a copy with the arguments applied. One that is None, or means nothing to this pipeline, is ignored."""
    result = copy.deepcopy(pipeline)
    if bert := find(result, "normalizer", "BertNormalizer"):
        for key, flag in BERT_FLAGS.items():
            if arguments.get(key) is not None:
                bert[flag] = bool(arguments[key])
            elif key == "strip_accents" and key in arguments:  # here None has a meaning: follow lowercase
                bert[flag] = None
    for key, edit in _EDITS.items():
        if arguments.get(key) is not None:
            edit(result, arguments[key])
    return result


def with_regex(pipeline: Pipeline, regex: str) -> Pipeline:
    """Return a copy whose first Split has this regex."""
    result = copy.deepcopy(pipeline)
    if first := find(result, "pre_tokenizer", "Split"):
        first["pattern"] = {"Regex": regex}
    return result


def adds_prefix_space(pipeline: Pipeline) -> bool:
    """Whether it puts a space before the text, in any of the three ways."""
    return PREPEND in steps("normalizer", pipeline["normalizer"]) or any(
        step.get("add_prefix_space") or step.get("prepend_scheme", "never") != "never"
        for step in steps("pre_tokenizer", pipeline["pre_tokenizer"])
    )


def _add_prefix_space(pipeline: Pipeline, on: bool) -> None:
    if roberta := find(pipeline, "post_processor", "RobertaProcessing"):
        byte_level = find(pipeline, "pre_tokenizer", "ByteLevel")
        roberta["add_prefix_space"] = bool(on) if byte_level else roberta["add_prefix_space"]
    if adds_prefix_space(pipeline) == bool(on):
        return
    splitters = steps("pre_tokenizer", pipeline["pre_tokenizer"])
    if not on:
        _remove(pipeline, "normalizer", lambda step: step == PREPEND)
        _remove(pipeline, "pre_tokenizer", lambda step: step == _ONE_SPACE)
        _remove(pipeline, "decoder", lambda step: step == STRIP)
        if byte_level := find(pipeline, "pre_tokenizer", "ByteLevel"):
            byte_level["add_prefix_space"] = False
        _set_prepend_scheme(pipeline, "never")
    elif splitters and splitters[0]["type"] == "ByteLevel":
        splitters[0]["add_prefix_space"] = True
    elif find(pipeline, "pre_tokenizer", "ByteLevel"):
        # Its own flag would put a space before every piece that the earlier steps cut.
        _insert(pipeline, "pre_tokenizer", 0, _ONE_SPACE.copy())
    elif own := find(pipeline, "pre_tokenizer", "Metaspace"):
        _set_prepend_scheme(pipeline, "always" if own["split"] else "first")
        _strip_on_decoding(pipeline)
    elif MARK_SPACES in steps("normalizer", pipeline["normalizer"]):
        _insert(pipeline, "pre_tokenizer", 0, metaspace("first"))
        _strip_on_decoding(pipeline)


def _legacy(pipeline: Pipeline, on: bool) -> None:
    """Set whether the text after each special token gets a space of its own."""
    own = find(pipeline, "pre_tokenizer", "Metaspace")
    if not on and PREPEND in steps("normalizer", pipeline["normalizer"]):
        _remove(pipeline, "normalizer", lambda step: step in (PREPEND, MARK_SPACES))
        _insert(pipeline, "pre_tokenizer", 0, metaspace("first"))
    elif own and own["replacement"] == SPACE and own["prepend_scheme"] == ("first" if on else "always"):
        _set_prepend_scheme(pipeline, "always" if on else "first")


def _do_lower_case(pipeline: Pipeline, on: bool) -> None:
    if not on:
        _remove(pipeline, "normalizer", lambda step: step["type"] == "Lowercase")
    elif not find(pipeline, "normalizer", "BertNormalizer") and not find(pipeline, "normalizer", "Lowercase"):
        _insert(pipeline, "normalizer", 0, {"type": "Lowercase"})


def _keep_accents(pipeline: Pipeline, on: bool) -> None:
    strips = find(pipeline, "normalizer", "StripAccents")
    if on and strips:
        _remove(pipeline, "normalizer", lambda step: step["type"] in ("NFKD", "StripAccents"))
    elif not on and not strips:
        _insert(pipeline, "normalizer", 0, {"type": "StripAccents"})
        _insert(pipeline, "normalizer", 0, {"type": "NFKD"})


def _split_by_punct(pipeline: Pipeline, on: bool) -> None:
    if not on:
        _remove(pipeline, "pre_tokenizer", lambda step: step["type"] == "Punctuation")
    elif not find(pipeline, "pre_tokenizer", "Punctuation"):
        _insert(pipeline, "pre_tokenizer", 0, {"type": "Punctuation", "behavior": "Isolated"})


def _trim_offsets(pipeline: Pipeline, on: bool) -> None:
    for step in steps("post_processor", pipeline["post_processor"]):
        if "trim_offsets" in step:
            step["trim_offsets"] = bool(on)


def _wordpieces_prefix(pipeline: Pipeline, prefix: str) -> None:
    if decoder := find(pipeline, "decoder", "WordPiece"):
        decoder["prefix"] = prefix


def _fix_mistral_regex(pipeline: Pipeline, on: bool) -> None:
    byte_level = find(pipeline, "pre_tokenizer", "ByteLevel")
    if on and byte_level:
        if existing := find(pipeline, "pre_tokenizer", "Split"):
            existing.update(split(TEKKEN_PATTERN))
        else:
            byte_level["use_regex"] = False
            _insert(pipeline, "pre_tokenizer", 0, split(TEKKEN_PATTERN))


_EDITS: dict[str, Callable[[Pipeline, Any], None]] = {
    "fix_mistral_regex": _fix_mistral_regex,
    "add_prefix_space": _add_prefix_space,
    "legacy": _legacy,
    "do_lower_case": _do_lower_case,
    "keep_accents": _keep_accents,
    "split_by_punct": _split_by_punct,
    "trim_offsets": _trim_offsets,
    "wordpieces_prefix": _wordpieces_prefix,
}


def _set_prepend_scheme(pipeline: Pipeline, scheme: str) -> None:
    for step in (find(pipeline, "pre_tokenizer", "Metaspace"), find(pipeline, "decoder", "Metaspace")):
        if step:
            step["prepend_scheme"] = scheme
    if scheme != "always" and all(find(pipeline, "pre_tokenizer", kind) for kind in ("WhitespaceSplit", "Metaspace")):
        # It drops the spaces, which would leave the words without their marks.
        _remove(pipeline, "pre_tokenizer", lambda step: step["type"] == "WhitespaceSplit")
        _insert(pipeline, "normalizer", None, replace(r"\s+", " ", regex=True))
        _insert(pipeline, "normalizer", None, {"type": "Strip", "strip_left": False, "strip_right": True})


def _strip_on_decoding(pipeline: Pipeline) -> None:
    if find(pipeline, "decoder", "Fuse") and not find(pipeline, "decoder", "Strip"):
        kinds = [step["type"] for step in steps("decoder", pipeline["decoder"])]
        if "Metaspace" not in kinds:
            _insert(pipeline, "decoder", kinds.index("Fuse") + 1, STRIP.copy())


def _insert(pipeline: Pipeline, name: Component, position: int | None, step: Step) -> None:
    parts = steps(name, pipeline[name])
    parts.insert(len(parts) if position is None else position, step)
    pipeline[name] = join(name, parts)


def _remove(pipeline: Pipeline, name: Component, unwanted: Callable[[Step], bool]) -> None:
    parts = steps(name, pipeline[name])
    if any(map(unwanted, parts)):
        pipeline[name] = join(name, [step for step in parts if not unwanted(step)])

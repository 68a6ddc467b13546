"""The pipelines that some of transformers' classes rebuild, on every supported release.

A saved folder keeps its class only if its pipeline has the class's shape. tests/test_classes.py checks each shape
against the class in each release.
"""

from collections.abc import Callable, Mapping

from ..pipeline import comparison, components, template
from ..pipeline.schema import Part, Pipeline, Step

Names = Mapping[str, str]  # the named special tokens
Shape = Callable[[Pipeline, Names], Pipeline]  # what the class makes of a saved pipeline

_BYTE_LEVEL: Step = {"type": "ByteLevel", "add_prefix_space": False, "use_regex": True}
_QWEN = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?%s+|\p{N}| ?[^\s%s\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
QWEN2_REGEX = _QWEN % (r"\p{L}", r"\p{L}")
QWEN3_5_REGEX = _QWEN % (r"[\p{L}\p{M}]", r"\p{L}\p{M}")


def survives(shape: Shape | None, current: Pipeline, names: Names) -> bool:
    """Whether a class of this shape would rebuild the pipeline as it is."""
    if shape is None:
        return False
    rebuilt = shape(current, names)
    return all(_essence(name, rebuilt) == _essence(name, current) for name in components.PARTS)


def gpt2(current: Pipeline, names: Names) -> Pipeline:
    splitter = _BYTE_LEVEL | {"add_prefix_space": _has_prefix_space(current)}
    return current | {"model": {"type": "BPE"}, "normalizer": None, "pre_tokenizer": splitter, "decoder": _BYTE_LEVEL}


def roberta(current: Pipeline, names: Names) -> Pipeline:
    step = _cls_sep("RobertaProcessing", names) | {"trim_offsets": True, "add_prefix_space": _has_prefix_space(current)}
    return gpt2(current, names) | {"post_processor": step}


def bert(current: Pipeline, names: Names) -> Pipeline:
    normalizer: Step = {"type": "BertNormalizer", "clean_text": True}
    return {
        "model": {
            "type": "WordPiece",
            "unk_token": names.get("unk_token"),
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
        },
        "normalizer": (current["normalizer"] or normalizer) | normalizer,
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": _cls_sep("BertProcessing", names),
        "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": True},
    }


def qwen2(current: Pipeline, names: Names, regex: str = QWEN2_REGEX) -> Pipeline:
    splitter = components.join("pre_tokenizer", [components.split(regex), _BYTE_LEVEL | {"use_regex": False}])
    return gpt2(current, names) | {"normalizer": {"type": "NFC"}, "pre_tokenizer": splitter}


def qwen3_5(current: Pipeline, names: Names) -> Pipeline:
    return qwen2(current, names, QWEN3_5_REGEX)


def gemma(current: Pipeline, names: Names) -> Pipeline:
    return {
        "model": {"type": "BPE", "byte_fallback": True},
        "normalizer": components.MARK_SPACES,
        "pre_tokenizer": None,
        "post_processor": _bos_eos(current, names),
        "decoder": components.join("decoder", components.FALLBACK_DECODER),
    }


def _essence(name: Part, whole: Pipeline) -> object:
    """Return what must be the same in one part for the ids and the text to be."""
    if name == "model":  # with no unknown token there is nothing to fuse, and with all bytes, none is needed
        unused = ("unk_token", "fuse_unk") if whole[name].get("byte_fallback") else ()
        return {flag: value for flag, value in whole[name].items() if flag not in unused}
    if name == "post_processor":
        _, special = template.as_template(whole[name])
        return template.trimming(whole[name]), special["single"], special["pair"]
    return comparison.canonical(name, whole)


def _has_prefix_space(current: Pipeline) -> bool:
    splitter = current["pre_tokenizer"]
    return splitter is not None and splitter.get("add_prefix_space", False)


def _cls_sep(kind: str, names: Names) -> Step:
    return {"type": kind, "cls": (names.get("cls_token", ""), 0), "sep": (names.get("sep_token", ""), 0)}


def _bos_eos(current: Pipeline, names: Names) -> Step | None:
    """Return the post-processor that v4 rebuilds from the two flags."""
    rebuilt = None
    for edge in template.EDGES:
        if (token := names.get(f"{edge}_token")) and token in template.edge_tokens(current["post_processor"], edge):
            rebuilt = template.add(rebuilt, edge, token, 0)
    return rebuilt

"""Which pipelines survive being rebuilt by a stock class, on every supported release.

A saved folder keeps its class only if its pipeline is one of these. tests/test_classes.py checks each shape against
the class in each release.
"""

from collections.abc import Callable, Mapping
from typing import Any

from . import comparison, pipeline, template
from .pipeline import Pipeline, Step

Names = Mapping[str, str]  # the named special tokens
Shape = Callable[[Pipeline, Names], dict[str, Any]]  # the components that the class decides

_BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "use_regex": True}
_NFC = {"type": "NFC"}
_QWEN = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?%s+|\p{N}| ?[^\s%s\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"


def survives(class_name: str, current: Pipeline, names: Names) -> bool:
    if class_name not in SHAPES:
        return False
    rebuilt = current | SHAPES[class_name](current, names)
    return all(_essence(name, rebuilt) == _essence(name, current) for name in current)


def _essence(name: str, whole: Pipeline) -> Any:
    if name == "model":  # with no unknown token there is nothing to fuse, and with all bytes, none is needed
        unused = ("unk_token", "fuse_unk") if whole[name].get("byte_fallback") else ()
        return {flag: value for flag, value in whole[name].items() if flag not in unused}
    if name == "post_processor":
        trims, special = comparison.canonical(name, whole)
        return trims, special["single"], special["pair"]
    return comparison.canonical(name, whole)


def _gpt2(current: Pipeline, names: Names) -> dict[str, Any]:
    prefix = (current["pre_tokenizer"] or {}).get("add_prefix_space", False)
    splitter = _BYTE_LEVEL | {"add_prefix_space": prefix}
    return {"model": {"type": "BPE"}, "normalizer": None, "pre_tokenizer": splitter, "decoder": _BYTE_LEVEL}


def _roberta(current: Pipeline, names: Names) -> dict[str, Any]:
    shape = _gpt2(current, names)
    prefix = shape["pre_tokenizer"]["add_prefix_space"]
    return shape | {"post_processor": _cls_sep("RobertaProcessing", names, trim_offsets=True, add_prefix_space=prefix)}


def _bert(current: Pipeline, names: Names) -> dict[str, Any]:
    normalizer = current["normalizer"] or {}
    return {
        "model": {
            "type": "WordPiece",
            "unk_token": names.get("unk_token"),
            "continuing_subword_prefix": "##",
            "max_input_chars_per_word": 100,
        },
        "normalizer": normalizer | {"type": "BertNormalizer", "clean_text": True},
        "pre_tokenizer": {"type": "BertPreTokenizer"},
        "post_processor": _cls_sep("BertProcessing", names),
        "decoder": {"type": "WordPiece", "prefix": "##", "cleanup": True},
    }


def _qwen(letters: str) -> Shape:
    pattern = _QWEN % (f"[{letters}]" if letters != r"\p{L}" else letters, letters)
    split = {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}
    splitter = pipeline.join("pre_tokenizer", [split, _BYTE_LEVEL | {"use_regex": False}])
    return lambda current, names: {
        "model": {"type": "BPE"},
        "normalizer": _NFC,
        "pre_tokenizer": splitter,
        "decoder": _BYTE_LEVEL,
    }


def _gemma(current: Pipeline, names: Names) -> dict[str, Any]:
    return {
        "model": {"type": "BPE", "byte_fallback": True},
        "normalizer": pipeline.MARK_SPACES,
        "pre_tokenizer": None,
        "post_processor": _bos_eos(current, names),
        "decoder": pipeline.join("decoder", pipeline.FALLBACK_DECODER),
    }


def _cls_sep(kind: str, names: Names, **flags: bool) -> Step:
    return {"type": kind, "cls": [names.get("cls_token", ""), 0], "sep": [names.get("sep_token", ""), 0], **flags}


def _bos_eos(current: Pipeline, names: Names) -> Step | None:
    """What v4 rebuilds from the two flags."""
    rebuilt = None
    for edge in ("bos", "eos"):
        if (token := names.get(f"{edge}_token")) and token in template.edge_tokens(current["post_processor"], edge):
            rebuilt = template.add(rebuilt, edge, token, 0)
    return rebuilt


SHAPES: dict[str, Shape] = {
    **dict.fromkeys(("GPT2Tokenizer", "CodeGenTokenizer", "WhisperTokenizer"), _gpt2),
    **dict.fromkeys(("RobertaTokenizer", "BartTokenizer", "LayoutLMv3Tokenizer"), _roberta),
    **dict.fromkeys(("BertTokenizer", "DistilBertTokenizer", "LayoutLMv2Tokenizer"), _bert),
    "Qwen2Tokenizer": _qwen(r"\p{L}"),
    "Qwen3_5Tokenizer": _qwen(r"\p{L}\p{M}"),
    "GemmaTokenizer": _gemma,
}

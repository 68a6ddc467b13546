"""What outranks tokenizer.json: the arguments of the call, then the config keys that v4 applied."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from tokenizers import Tokenizer

from . import edits, template
from .pipeline import MARK_SPACES, SPACE, Pipeline, find, steps
from .template import Edge

GENERIC_CLASSES = ("PreTrainedTokenizer", "TokenizersBackend")
BOS_EOS_CLASSES = ("LlamaTokenizer", "CodeLlamaTokenizer", "GemmaTokenizer", "CohereTokenizer", "GPTNeoXTokenizer")
# The special tokens that may stand at each edge of a text.
EDGE_KEYS: dict[Edge, tuple[str, str]] = {"bos": ("bos_token", "cls_token"), "eos": ("eos_token", "sep_token")}

# The BertNormalizer flags that v4 took from the config, by class.
_CASE_KEYS = ("do_lower_case", "strip_accents")
_BERT_KEYS = {
    **dict.fromkeys(("LayoutLMv2", "MPNet", "Splinter"), _CASE_KEYS),
    **dict.fromkeys(
        "Bert ConvBert DistilBert DPRContextEncoder DPRQuestionEncoder DPRReader Electra Funnel LayoutLM Lxmert "
        "MobileBert Realm RetriBert SqueezeBert".split(),
        (*_CASE_KEYS, "tokenize_chinese_chars"),
    ),
}
_MISTRAL_TYPES = ("mistral", "mistral3", "ministral", "ministral3", "pixtral", "voxtral")
# v5 saves these defaults for classes that never applied them.
_SAVED_DEFAULTS: dict[str, dict[str, bool | None]] = {
    "DPR": {"do_lower_case": False},
    "ConvBert": {"do_lower_case": True, "tokenize_chinese_chars": True, "strip_accents": None},
}


@dataclass(frozen=True)
class SpecialTokens:
    """The named special tokens, such as "bos_token", that the tokenizer ends up with."""

    names: Mapping[str, str]
    backend: Tokenizer

    def set_edge(self, pipeline: Pipeline, edge: Edge, on: bool) -> None:
        own, other = (self.names.get(key) for key in EDGE_KEYS[edge])
        if own is None or (token_id := self.backend.token_to_id(own)) is None:
            return
        if on:
            keep = [other] if other else []
            pipeline["post_processor"] = template.add(pipeline["post_processor"], edge, own, token_id, keep)
        else:
            pipeline["post_processor"] = template.remove(pipeline["post_processor"], edge, own)

    def has_edge(self, pipeline: Pipeline, edge: Edge) -> bool:
        return self.names.get(EDGE_KEYS[edge][0]) in template.edge_tokens(pipeline["post_processor"], edge)

    def follow_renames(self, pipeline: Pipeline, former: Mapping[str, str]) -> None:
        """An argument that renames a special token renames it in the template, unless it keeps a name there."""
        for edge, keys in EDGE_KEYS.items():
            current = [self.names.get(key) for key in keys]
            for key, new in zip(keys, current, strict=True):
                if new and key in former and former[key] not in current:
                    pipeline["post_processor"] = template.rename(
                        pipeline["post_processor"], edge, former[key], new, self.backend.token_to_id(new)
                    )


def from_config(config: Mapping[str, Any], declared: Sequence[str], file: Pipeline) -> dict[str, Any]:
    """The keys of tokenizer_config.json that count as arguments, under classes of these names (less "Fast")."""
    keys: list[str] = ["fix_mistral_regex"]
    top = file["pre_tokenizer"] or {}
    if top.get("type") == "ByteLevel" and config.get("add_prefix_space") != top["add_prefix_space"]:
        keys.append("add_prefix_space")
    if (file["normalizer"] or {}).get("type") == "BertNormalizer":
        keys += [key for name in declared for key in _BERT_KEYS.get(name.removesuffix("Tokenizer"), ())]
    if any(name in BOS_EOS_CLASSES for name in declared):
        keys += ["add_bos_token", "add_eos_token"]
    applied = {key: config[key] for key in keys if key in config}
    if config.get("backend") == "tokenizers":  # only v5 writes this
        for family, defaults in _SAVED_DEFAULTS.items():
            if any(name.startswith(family) for name in declared):
                applied = {key: value for key, value in applied.items() if (key, value) not in defaults.items()}
    return applied


def resolve(
    file: Pipeline, arguments: Mapping[str, Any], special: SpecialTokens, renamed: Mapping[str, str]
) -> Pipeline:
    """The pipeline that a load should give. `renamed` has the former value of each special token in `arguments`."""
    wanted = edits.edited(file, arguments)
    special.follow_renames(wanted, renamed)
    for edge in EDGE_KEYS:
        if (on := arguments.get(f"add_{edge}_token")) is not None:
            special.set_edge(wanted, edge, bool(on))
    return wanted


def is_mistral(backend: Tokenizer, model_type: str | None) -> bool:
    """By the model's type, or by Tekken's layout: a thousand special tokens, then the bytes in order."""
    return model_type in _MISTRAL_TYPES or [backend.id_to_token(1000 + byte) for byte in (0, 32, 65)] == ["Ā", "Ġ", "A"]


def destroys_text(pipeline: Pipeline, backend: Tokenizer) -> bool:
    """Whether it turns spaces into "▁" over a byte-level vocabulary, which has no way to spell that."""
    own = find(pipeline, "pre_tokenizer", "Metaspace")
    marks = (own and own["replacement"] == SPACE) or MARK_SPACES in steps("normalizer", pipeline["normalizer"])
    return bool(
        marks
        and not find(pipeline, "pre_tokenizer", "ByteLevel")
        and all(backend.token_to_id(token) is not None for token in ("Ġ", "Ċ"))
        and all(backend.token_to_id(token) is None for token in (SPACE, "<0xE2>"))
    )

"""A tokenizer's pipeline as JSON, less its vocabulary: cheap to read, edit, compare and put back."""

import json
from typing import Any

from tokenizers import Tokenizer

Step = dict[str, Any]
Pipeline = dict[str, Any]  # "model" (its type and flags) and each of COMPONENTS (a Step or None)

# Each component, and the key under which its Sequence lists its steps.
COMPONENTS = {
    "normalizer": "normalizers",
    "pre_tokenizer": "pretokenizers",
    "post_processor": "processors",
    "decoder": "decoders",
}
MODEL_FLAGS = {
    "BPE": (
        "unk_token",
        "continuing_subword_prefix",
        "end_of_word_suffix",
        "fuse_unk",
        "byte_fallback",
        "ignore_merges",
        "dropout",
    ),
    "WordPiece": ("unk_token", "continuing_subword_prefix", "max_input_chars_per_word"),
    "WordLevel": ("unk_token",),
}
SPACE = "▁"  # how SentencePiece spells a space
# The steps of a SentencePiece-style BPE, such as Llama 2's.
PREPEND = {"type": "Prepend", "prepend": SPACE}
MARK_SPACES = {"type": "Replace", "pattern": {"String": " "}, "content": SPACE}
UNMARK_SPACES = {"type": "Replace", "pattern": {"String": SPACE}, "content": " "}
FALLBACK_DECODER: list[Step] = [UNMARK_SPACES, {"type": "ByteFallback"}, {"type": "Fuse"}]
STRIP = {"type": "Strip", "content": " ", "start": 1, "stop": 0}


def read(backend: Tokenizer) -> Pipeline:
    return {"model": read_model(backend.model)} | {name: read_component(backend, name) for name in COMPONENTS}


def read_component(backend: Tokenizer, name: str) -> Step | None:
    component = getattr(backend, name)
    if component is None:
        return None
    try:
        return dict(json.loads(component.__getstate__()))
    except Exception:  # one that is written in Python has no JSON
        return {"type": "Custom"}


def read_model(model: Any) -> Step:
    kind = type(model).__name__
    if kind == "Unigram":  # it has no getters, but shows both of its flags on a character that it lacks
        try:
            return {"type": kind, "unknown": [token.id for token in model.tokenize("\U0010fffd")]}
        except Exception:
            return {"type": kind, "unknown": []}
    return {"type": kind} | {flag: value for flag in MODEL_FLAGS.get(kind, ()) if (value := getattr(model, flag))}


def write(backend: Tokenizer, wanted: Pipeline, current: Pipeline | None = None) -> None:
    """Set the components that are in `wanted`, except those that `current` shows to be there already."""
    for name in COMPONENTS:
        if name in wanted and (current is None or wanted[name] != current[name]):
            setattr(backend, name, build(name, wanted[name]))
            if name == "normalizer":
                backend.add_tokens([])  # makes it match the added tokens by their new normalized forms


def build(name: str, step: Step | None) -> Any:
    """The `tokenizers` object for a component's JSON."""
    if step is None:
        return None
    empty = {"type": "WordLevel", "vocab": {}, "unk_token": ""}
    return getattr(Tokenizer.from_str(json.dumps({name: step, "model": empty})), name)


def steps(name: str, component: Step | None) -> list[Step]:
    """A component's steps in order, with Sequences flattened."""
    if component is None:
        return []
    if component["type"] != "Sequence":
        return [component]
    return [step for inner in component[COMPONENTS[name]] for step in steps(name, inner)]


def join(name: str, parts: list[Step]) -> Step | None:
    if len(parts) > 1:
        return {"type": "Sequence", COMPONENTS[name]: parts}
    return parts[0] if parts else None


def find(pipeline: Pipeline, name: str, kind: str) -> Step | None:
    return next((step for step in steps(name, pipeline[name]) if step["type"] == kind), None)


def replace(pattern: str, content: str, *, regex: bool = False) -> Step:
    return {"type": "Replace", "pattern": {"Regex" if regex else "String": pattern}, "content": content}


def metaspace(prepend_scheme: str, replacement: str = SPACE) -> Step:
    return {"type": "Metaspace", "replacement": replacement, "prepend_scheme": prepend_scheme, "split": False}


def is_space_keeping_bpe(backend: Tokenizer) -> bool:
    """Whether it is a ByteLevel or SentencePiece-style BPE, whose decoder invents no spaces."""
    decoder = steps("decoder", read_component(backend, "decoder"))
    return type(backend.model).__name__ == "BPE" and any(
        step["type"] in ("ByteLevel", "Metaspace", "ByteFallback") or step == UNMARK_SPACES for step in decoder
    )

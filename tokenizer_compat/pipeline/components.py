"""A backend's pipeline as JSON, less its vocabulary: cheap to read, edit, compare and put back."""

import json
from typing import Any, Literal, cast

from tokenizers import Tokenizer, models

from .schema import Component, Model, Part, Pipeline, Step

COMPONENTS: tuple[Component, ...] = ("normalizer", "pre_tokenizer", "post_processor", "decoder")
PARTS: tuple[Part, ...] = ("model", *COMPONENTS)
SEQUENCE_KEYS: dict[Component, Literal["normalizers", "pretokenizers", "processors", "decoders"]] = {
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
PREPEND: Step = {"type": "Prepend", "prepend": SPACE}
MARK_SPACES: Step = {"type": "Replace", "pattern": {"String": " "}, "content": SPACE}
UNMARK_SPACES: Step = {"type": "Replace", "pattern": {"String": SPACE}, "content": " "}
FALLBACK_DECODER: list[Step] = [UNMARK_SPACES, {"type": "ByteFallback"}, {"type": "Fuse"}]
STRIP: Step = {"type": "Strip", "content": " ", "start": 1, "stop": 0}


def read(backend: Tokenizer) -> Pipeline:
    """Return the backend's whole pipeline."""
    found = {name: read_component(backend, name) for name in COMPONENTS}
    return cast(Pipeline, {"model": read_model(backend.model)} | found)


def read_component(backend: Tokenizer, name: Component) -> Step | None:
    """Return one component's JSON. One that is written in Python has none, and reads as the type "Custom"."""
    component = getattr(backend, name)
    if component is None:
        return None
    try:
        return cast(Step, json.loads(component.__getstate__()))
    except Exception:
        return {"type": "Custom"}


def read_steps(backend: Tokenizer, name: Component) -> list[Step]:
    """Return one component's steps, in order."""
    return steps(name, read_component(backend, name))


def read_model(model: models.Model) -> Model:
    """Return a model's type and flags, without the cost of its vocabulary."""
    kind = type(model).__name__
    if kind == "Unigram":  # it has no getters
        try:
            return {"type": kind, "unknown": [token.id for token in model.tokenize("\U0010fffd")]}
        except Exception:
            return {"type": kind, "unknown": []}
    flags = {flag: value for flag in MODEL_FLAGS.get(kind, ()) if (value := getattr(model, flag))}
    return cast(Model, {"type": kind} | flags)


def write_model(model: models.Model, flags: Model) -> None:
    """Give a model these flags, in place."""
    for flag in MODEL_FLAGS.get(flags["type"], ()):
        if ((value := getattr(model, flag)) or None) != (flags.get(flag) or None):
            setattr(model, flag, flags.get(flag, False if isinstance(value, bool) else None))
            if flags["type"] == "BPE":
                model._clear_cache()


def write(backend: Tokenizer, wanted: Pipeline, current: Pipeline | None = None) -> None:
    """Set the components of `wanted`, except those that `current` shows to be there already."""
    for name in COMPONENTS:
        if current is None or wanted[name] != current[name]:
            write_component(backend, name, wanted[name])


def write_component(backend: Tokenizer, name: Component, component: Step | None) -> None:
    setattr(backend, name, build(name, component))
    if name == "normalizer":
        backend.add_tokens([])  # makes it match the added tokens by their new normalized forms


def build(name: Component, component: Step | None) -> Any:
    """Return the `tokenizers` object for a component's JSON."""
    if component is None:
        return None
    empty = {"type": "WordLevel", "vocab": {}, "unk_token": ""}
    return getattr(Tokenizer.from_str(json.dumps({name: component, "model": empty})), name)


def with_parts(pipeline: Pipeline, donor: Pipeline, *names: Part) -> Pipeline:
    """Return a copy of `pipeline` that has the named parts of `donor`."""
    return cast(Pipeline, {name: (donor if name in names else pipeline)[name] for name in PARTS})


def steps(name: Component, component: Step | None) -> list[Step]:
    """Return a component's steps in order, with Sequences flattened."""
    if component is None:
        return []
    if component["type"] != "Sequence":
        return [component]
    return [step for inner in component[SEQUENCE_KEYS[name]] for step in steps(name, inner)]


def join(name: Component, parts: list[Step]) -> Step | None:
    """Return the component that has these steps."""
    if len(parts) > 1:
        return cast(Step, {"type": "Sequence", SEQUENCE_KEYS[name]: parts})
    return parts[0] if parts else None


def find(pipeline: Pipeline, name: Component, kind: str) -> Step | None:
    """Return a component's first step of this type."""
    return next((step for step in steps(name, pipeline[name]) if step["type"] == kind), None)


def replace(pattern: str, content: str, *, regex: bool = False) -> Step:
    return {"type": "Replace", "pattern": {"Regex" if regex else "String": pattern}, "content": content}


def split(regex: str) -> Step:
    return {"type": "Split", "pattern": {"Regex": regex}, "behavior": "Isolated", "invert": False}


def metaspace(prepend_scheme: str, replacement: str = SPACE) -> Step:
    return {"type": "Metaspace", "replacement": replacement, "prepend_scheme": prepend_scheme, "split": False}

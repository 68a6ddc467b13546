"""The one comparison of two tokenizations, behind the load warning, `explain`, audit mode and `check`."""

import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NamedTuple, TypedDict

from tokenizers import AddedToken, Tokenizer

from . import pipeline, probes, template
from .pipeline import COMPONENTS, MODEL_FLAGS, Pipeline, Step

Probe = str | tuple[str, str]

PAIR = (" Is it red?", "It is a red fox.")


class Output(NamedTuple):
    ids: list[int]
    type_ids: list[int]
    text: str
    offsets: list[tuple[int, int]]


class Difference(NamedTuple):
    probe: Probe
    aspect: str  # the first field of Output that differs
    stock: Output
    fixed: Output


class Change(TypedDict):
    """Plain data, since it is kept on the tokenizer and travels in its pickle."""

    component: str
    stock: str
    fixed: str
    example: str | None


Observer = Callable[[Probe], Output]


def observer(backend: Tokenizer, decode: Callable[[list[int]], str] | None = None) -> Observer:
    def observe(probe: Probe) -> Output:
        try:
            encoding = backend.encode(*probe) if isinstance(probe, tuple) else backend.encode(probe)
        except Exception as error:  # such as a model that lacks its unknown token
            return Output([], [], f"error: {error}", [])
        ids = encoding.ids
        text = decode(ids) if decode else backend.decode(ids, skip_special_tokens=False)
        return Output(ids, encoding.type_ids, text, encoding.offsets)

    return observe


def differences(stock: Observer, fixed: Observer, lines: Iterable[Probe]) -> Iterator[Difference]:
    for probe in lines:
        one, other = stock(probe), fixed(probe)
        if one != other:
            aspect = next(name for name, a, b in zip(Output._fields, one, other, strict=True) if a != b)
            yield Difference(probe, aspect, one, other)


def default_probes(special_token: str | None) -> list[Probe]:
    return [*probes.LINES, *(probes.around(special_token) if special_token else ()), PAIR]


def changes(stock: Pipeline, fixed: Pipeline, backend: Tokenizer) -> list[Change]:
    """The components whose difference changes some output. `backend` has the model of `fixed`, and is not shared.

    Both pipelines run on that one model, so this costs a few milliseconds and no second build.
    """
    suspects = [name for name in ("model", *COMPONENTS) if canonical(name, stock) != canonical(name, fixed)]
    if not suspects:
        return []
    if stock["model"] != fixed["model"] and (
        stock["model"]["type"] != fixed["model"]["type"] or fixed["model"]["type"] not in MODEL_FLAGS
    ):
        rest = changes(stock | {"model": fixed["model"]}, fixed, backend)
        return [change("model", stock["model"], fixed["model"]), *rest]

    lines = default_probes(_TWIN_TOKEN)
    if fixed["model"].get("ignore_merges") != stock["model"].get("ignore_merges"):
        lines += _entries_that_merges_miss(backend, fixed)
    expected = cache(observer(_twin(backend, fixed)))
    if "model" in suspects:  # its flags are about to be changed under both
        list(map(expected, lines))

    def first_difference(candidate: Pipeline) -> Difference | None:
        with _model_flags(backend.model, candidate["model"]):
            return next(differences(observer(_twin(backend, candidate)), expected, lines), None)

    overall = first_difference(stock)
    if overall is None:
        return []
    alone = {name: first_difference(fixed | {name: stock[name]}) for name in suspects if len(suspects) > 1}
    culprits = {name: found for name, found in alone.items() if found} or dict.fromkeys(suspects, overall)
    return [change(name, stock[name], fixed[name], found.probe) for name, found in culprits.items()]


def change(component: str, stock: Any, fixed: Any, example: Probe | None = None) -> Change:
    shown = example if example is None or isinstance(example, str) else " | ".join(example)
    return Change(component=component, stock=describe(stock), fixed=describe(fixed), example=shown)


def describe(value: Any) -> str:
    """A component in one short line."""
    if isinstance(value, str):
        return value
    if not value:
        return "none"
    if value["type"] == "Sequence":
        return " + ".join(describe(step) for name in COMPONENTS.values() for step in value.get(name, ())) or "none"
    if value["type"] == "TemplateProcessing":
        forms = (
            " ".join(
                ("$" if "Sequence" in piece else "") + "{id}:{type_id}".format(**next(iter(piece.values())))
                for piece in value[form]
            )
            for form in ("single", "pair")
        )
        return "Template({}; {})".format(*forms)
    flags = {key: next(iter(flag.values())) if key == "pattern" else flag for key, flag in value.items()}
    shown = (f"{key}={_clip(json.dumps(flag, ensure_ascii=False))}" for key, flag in flags.items() if key != "type")
    return f"{value['type']}({', '.join(shown)})"


def canonical(name: str, whole: Pipeline) -> Any:
    """One component without the differences that are known to change no output."""
    if name == "model":
        return whole[name]
    if name == "post_processor":
        others, special = template.as_template(whole[name])
        return [step["add_prefix_space"] for step in others if step.get("trim_offsets")], special
    parts = pipeline.steps(name, whole[name])
    if name == "pre_tokenizer" and pipeline.MARK_SPACES in pipeline.steps("normalizer", whole["normalizer"]):
        parts = [step for step in parts if step["type"] != "Split" or step["pattern"] != {"String": " "}]
    used = ("type", "add_prefix_space", "use_regex") if name == "pre_tokenizer" else ("type",)
    return [{key: step[key] for key in used} if step["type"] == "ByteLevel" else step for step in parts]


_TWIN_TOKEN = "<|special|>"


def _twin(backend: Tokenizer, components: Pipeline) -> Tokenizer:
    twin = Tokenizer(backend.model)
    pipeline.write(twin, components)
    twin.add_special_tokens([AddedToken(_TWIN_TOKEN, normalized=False)])
    return twin


@contextmanager
def _model_flags(model: Any, flags: Step) -> Iterator[None]:
    before = {
        flag: getattr(model, flag)
        for flag in MODEL_FLAGS.get(flags["type"], ())
        if (getattr(model, flag) or None) != (flags.get(flag) or None)
    }

    def assign(values: dict[str, Any]) -> None:
        for flag, value in values.items():
            setattr(model, flag, value)
        if values and flags["type"] == "BPE":
            model._clear_cache()

    assign({flag: flags.get(flag, False if isinstance(value, bool) else None) for flag, value in before.items()})
    try:
        yield
    finally:
        assign(before)


def _entries_that_merges_miss(backend: Tokenizer, fixed: Pipeline) -> list[Probe]:
    """Only these show whether `ignore_merges` is set. They come late in a vocabulary, so a sample finds some."""
    size = backend.get_vocab_size(with_added_tokens=False)
    with _model_flags(backend.model, fixed["model"] | {"ignore_merges": False}):
        model = backend.model
        sample = filter(None, map(backend.id_to_token, range(size - 1, -1, -max(1, size // 4000))))
        missed = (token for token in sample if len(model.tokenize(token)) > 1)
        decoder = pipeline.build("decoder", fixed["decoder"])
        texts = (decoder.decode([token]) if decoder else token for token in missed)
        return [text for text, _ in zip(texts, range(20), strict=False)]


def _clip(text: str) -> str:
    return text if len(text) <= 48 else text[:45] + "..."

"""Tells which parts of two pipelines change some output, for the load warning, `explain` and audit mode."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from tokenizers import AddedToken, Tokenizer, models

from . import components, probes, template
from .changes import Change, change, describe
from .components import MODEL_FLAGS, PARTS, with_parts
from .differences import FAILED, Difference, Output, Tally
from .probes import Probe
from .schema import Model, Part, Pipeline

_TWIN_TOKEN = "<|special|>"


def changes(stock: Pipeline, fixed: Pipeline, backend: Tokenizer) -> list[Change]:
    """Return the parts whose difference changes some output. `backend` has the model of `fixed`, and is not shared.

    Both pipelines run on that one model, so this costs a few milliseconds and no second build.
    """
    suspects = [name for name in PARTS if canonical(name, stock) != canonical(name, fixed)]
    if not suspects:
        return []
    if stock["model"] != fixed["model"] and (
        stock["model"]["type"] != fixed["model"]["type"] or fixed["model"]["type"] not in MODEL_FLAGS
    ):
        rest = changes(with_parts(stock, fixed, "model"), fixed, backend)
        return [change("pipeline", "model", describe(stock["model"]), describe(fixed["model"])), *rest]

    lines = probes.standard(_TWIN_TOKEN)
    if fixed["model"].get("ignore_merges") != stock["model"].get("ignore_merges"):
        lines += _entries_that_merges_miss(backend, fixed)
    expected = _outputs(_twin(backend, fixed), lines)

    def first_difference(candidate: Pipeline) -> Difference | None:
        with _model_flags(backend.model, candidate["model"]):
            return next(iter(Tally().add(lines, _outputs(_twin(backend, candidate), lines), expected).examples), None)

    overall = first_difference(stock)
    if overall is None:
        return []
    alone = {name: first_difference(with_parts(fixed, stock, name)) for name in suspects if len(suspects) > 1}
    culprits = {name: found for name, found in alone.items() if found} or dict.fromkeys(suspects, overall)
    return [
        change("pipeline", name, describe(stock[name]), describe(fixed[name]), found.probe)
        for name, found in culprits.items()
    ]


def canonical(name: Part, whole: Pipeline) -> object:
    """Return one part without the differences that are known to change no output."""
    if name == "model":
        return whole[name]
    if name == "post_processor":
        return template.trimming(whole[name]), template.as_template(whole[name])[1]
    parts = components.steps(name, whole[name])
    if name == "pre_tokenizer" and components.MARK_SPACES in components.steps("normalizer", whole["normalizer"]):
        parts = [step for step in parts if step["type"] != "Split" or step["pattern"] != {"String": " "}]
    used = ("type", "add_prefix_space", "use_regex") if name == "pre_tokenizer" else ("type",)
    return [{key: step.get(key) for key in used} if step["type"] == "ByteLevel" else step for step in parts]


def output(backend: Tokenizer, probe: Probe) -> Output:
    """Return all that a bare backend makes of a line or a pair."""
    try:
        encoding = backend.encode(*probe) if isinstance(probe, tuple) else backend.encode(probe)
    except Exception:  # such as a model that lacks its unknown token
        return FAILED
    ids = encoding.ids
    return Output(ids, encoding.type_ids, backend.decode(ids, skip_special_tokens=False), encoding.offsets)


def _outputs(backend: Tokenizer, lines: list[Probe]) -> list[Output]:
    return [output(backend, line) for line in lines]


def _twin(backend: Tokenizer, pipeline: Pipeline) -> Tokenizer:
    twin = Tokenizer(backend.model)
    components.write(twin, pipeline)
    twin.add_special_tokens([AddedToken(_TWIN_TOKEN, normalized=False)])
    return twin


@contextmanager
def _model_flags(model: models.Model, flags: Model) -> Iterator[None]:
    """Give the model these flags inside."""
    before = {
        flag: getattr(model, flag)
        for flag in MODEL_FLAGS.get(flags["type"], ())
        if (getattr(model, flag) or None) != (flags.get(flag) or None)
    }

    def assign(values: Mapping[str, object]) -> None:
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
    """Return texts that show whether `ignore_merges` is set. They come late in a vocabulary, so a sample finds some."""
    size = backend.get_vocab_size(with_added_tokens=False)
    with _model_flags(backend.model, fixed["model"] | {"ignore_merges": False}):
        model = backend.model
        sample = filter(None, map(backend.id_to_token, range(size - 1, -1, -max(1, size // 4000))))
        missed = (token for token in sample if len(model.tokenize(token)) > 1)
        decoder = components.build("decoder", fixed["decoder"])
        texts = (decoder.decode([token]) if decoder else token for token in missed)
        return [text for text, _ in zip(texts, range(20), strict=False)]

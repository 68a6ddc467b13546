"""Tells which parts of two pipelines change some output, for the load warning, `explain` and audit mode."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import islice

from tokenizers import AddedToken, Tokenizer, models

from . import components, examples, probes, template
from .changes import Change, change, describe, evidenced
from .components import MODEL_FLAGS, PARTS, with_parts
from .differences import FAILED, Output, Tally, differing
from .probes import Line
from .schema import Model, Part, Pipeline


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

    added = backend.get_added_tokens_decoder().values()
    special = [token for token in added if token.special]
    plain = next((token for token in special if not (token.lstrip or token.rstrip)), special[0] if special else None)
    lines = probes.standard(plain and plain.content)
    if fixed["model"].get("ignore_merges") != stock["model"].get("ignore_merges"):
        lines += entries_that_merges_miss(backend)
    text = "".join(map(probes.as_text, lines))
    met = [token for token in added if token.content in text]
    right = _twin(backend, fixed, met)
    expected = [output(right, line) for line in lines]

    def matters(name: Part) -> bool:
        with _running(with_parts(fixed, stock, name), backend, met) as twin:
            return any(differing(output(twin, line), wanted) for line, wanted in zip(lines, expected, strict=True))

    with _running(stock, backend, met) as twin:
        overall = Tally().add(lines, (output(twin, line) for line in lines), expected)
    if not overall.affected:
        return []
    if len(suspects) > 1:  # those that matter on their own, or else all, which matter together
        suspects = list(filter(matters, suspects)) or suspects

    def token(token_id: int) -> str:
        return str(right.id_to_token(token_id) or backend.id_to_token(token_id))

    shown = examples.example(overall.examples[0], {"stock": token, "fixed": token})
    found = (change("pipeline", name, describe(stock[name]), describe(fixed[name])) for name in suspects)
    return [evidenced(each, shown, overall.count()) for each in found]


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


def entries_that_merges_miss(backend: Tokenizer) -> list[str]:
    """Return texts that show whether `ignore_merges` is set. They come late in a vocabulary, so a sample finds some."""
    model, decoder = backend.model, backend.decoder
    if not isinstance(model, models.BPE):
        return []
    size, added = backend.get_vocab_size(with_added_tokens=False), backend.get_added_tokens_decoder()
    with _model_flags(model, components.read_model(model) | {"ignore_merges": False}):
        ids = (i for i in range(size - 1, -1, -max(1, size // 4000)) if i not in added)
        sample = filter(None, map(backend.id_to_token, ids))
        texts = (decoder.decode([token]) if decoder else token for token in sample if _is_split(model, token))
        return list(islice((text for text in texts if "\ufffd" not in text), 20))


def output(backend: Tokenizer, probe: Line) -> Output:
    """Return all that a bare backend makes of a line or a pair."""
    try:
        encoding = backend.encode(*probe) if isinstance(probe, tuple) else backend.encode(probe)
    except Exception:  # such as a model that lacks its unknown token
        return FAILED
    ids = encoding.ids
    return Output(ids, encoding.type_ids, backend.decode(ids, skip_special_tokens=False), encoding.offsets)


def _is_split(model: models.Model, token: str) -> bool:
    try:
        return len(model.tokenize(token)) > 1
    except Exception:  # it lacks one of the characters, and its unknown token too
        return False


def _twin(backend: Tokenizer, pipeline: Pipeline, added: list[AddedToken]) -> Tokenizer:
    twin = Tokenizer(backend.model)
    components.write(twin, pipeline)
    twin.add_tokens(added)
    return twin


@contextmanager
def _running(pipeline: Pipeline, backend: Tokenizer, added: list[AddedToken]) -> Iterator[Tokenizer]:
    """Yield a twin with this pipeline, the model's flags included."""
    with _model_flags(backend.model, pipeline["model"]):
        yield _twin(backend, pipeline, added)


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

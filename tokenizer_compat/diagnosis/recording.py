"""What a tokenizer gives in one environment, as a lock keeps it."""

from dataclasses import dataclass
from typing import NamedTuple

from ..pipeline import backends, comparison, components, probes
from ..pipeline.differences import Output
from ..pipeline.probes import Probe
from ..upstream import wrappers
from . import observation, probing, text_digests
from .observation import Observer
from .setting import Setting
from .sources import Source
from .text_digests import Part, Text


class Rules(NamedTuple):
    """Digests of how a text is split. They count only if a file changes, since releases build them differently."""

    merges: str  # or a Unigram's scores
    splitting: str  # the normalizer and the pre-tokenizer


@dataclass(frozen=True)
class Recording:
    settings: dict[str, str]
    outputs: dict[Probe, Output]
    rules: Rules | None  # None for a tokenizer that is not built on the tokenizers library
    text_parts: list[Part]


def record(source: Source, setting: Setting, text: Text | None) -> Recording:
    """Return what a program gets under this setting, which becomes that of the process."""
    observer = load(source, setting)
    lines = probing.all_probes(observer.tokenizer)
    outputs = dict(zip(lines, observer.outputs(lines), strict=True))
    parts = text_digests.digest_parts(observer, text) if text else []
    return Recording(settings(observer, source), outputs, rules(observer), parts)


def load(source: Source, setting: Setting) -> Observer:
    """Make this the setting of the process, and load the tokenizer as a program does."""
    setting.apply()
    observer = Observer(source.checkpoint.load())
    observer.require_working()
    return observer


def settings(observer: Observer, source: Source) -> dict[str, str]:
    """Return the tokenizer's settings, and whether a call gives type ids, if the model has a use for them."""
    if not (source.has_type_embeddings and observer.takes_text):
        return observer.settings()
    gives_them = "token_type_ids" in observer.tokenizer(*probes.PAIR)
    return observer.settings() | {"token_type_ids": "returned" if gives_them else "not returned"}


def rules(observer: Observer) -> Rules | None:
    if not wrappers.is_fast(observer.tokenizer):
        return None
    backend = backends.readable(observer.tokenizer.backend_tokenizer)
    model: str = backend.model.__getstate__().decode()
    start = max(model.rfind('"merges":['), model.rfind('"vocab":['))  # cheaper than to parse a large model
    pipeline = components.read(backend)
    splitting = [comparison.canonical(name, pipeline) for name in ("normalizer", "pre_tokenizer")]
    return Rules(observation.digest(model[start:] if start >= 0 else ""), observation.digest(splitting))

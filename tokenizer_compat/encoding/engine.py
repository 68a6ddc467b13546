"""Builds fastokens for a backend once that has been given enough text, and checks it before it is trusted."""

import json
import os
import threading
from array import array
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from typing import Any

from tokenizers import Tokenizer

from .._native import split_rows
from ..patching import matrix
from ..pipeline import probes
from ..upstream import model_text
from . import digits, forks
from .layout import Flat, Rows
from .snapshot import Snapshot

WORTH_BUILDING = 2**20  # characters. The backend takes about as long over these as a small build does.
LONG = 8_000  # characters, from which fastokens may let go of the GIL, or start threads
_WORTH_WAITING = 40  # characters in one call for each entry of the vocabulary: the backend would take longer
_SAMPLES, _SAMPLE_LENGTH = 100, 300  # of the program's own texts, which the engine is checked on
_starting = threading.Lock()


class Engine:
    """fastokens for one model, normalizer, pre-tokenizer and set of added tokens."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.parts = _parts(snapshot)
        self.why_not: str | None = _why_not(snapshot)  # the reason, once it is known that there will be no engine
        self.encode: Any = None  # fastokens' own method, once it is trusted, for a text of under `LONG` characters
        self._tokenizer: Any = None
        self._ints: tuple[int, ...] = ()  # each id as an object, for rows to share
        self._characters = 0
        self._samples: list[str] = []
        self._builder: threading.Thread | None = None

    def count(self, snapshot: Snapshot, backend: Tokenizer, texts: Sequence[str]) -> None:
        """Note texts that are about to be encoded, and build in the background once there have been enough."""
        if self.why_not:
            return
        size = sum(map(len, texts))
        self._characters += size
        is_a_bulk_job = bool(self._builder) and size >= WORTH_BUILDING  # whose calls would only slow the build
        due = min(self._characters * _SAMPLES // WORTH_BUILDING, _SAMPLES) - len(self._samples)
        if due > 0 and not self._builder:
            self._samples += [text[:_SAMPLE_LENGTH] for text in texts[:: len(texts) // due + 1]]
        if self._characters >= WORTH_BUILDING and not self._builder and _starting.acquire(blocking=False):
            try:
                self._builder = self._builder or forks.start(partial(self._build, snapshot, model_text.source(backend)))
            finally:
                _starting.release()
        is_huge = size > _WORTH_WAITING * backend.get_vocab_size(with_added_tokens=False)
        if self._builder and (is_a_bulk_job or is_huge):
            self._builder.join()

    def rows(self, texts: Sequence[str]) -> Rows:
        """Return the ids of each text."""
        if len(texts) <= 4 and max(map(len, texts)) < LONG:
            return [self.encode(text).ids for text in texts]
        with forks.Busy(texts):
            ids, bounds = self._tokenizer.encode_batch_flat(texts)
        return split_rows(ids, bounds, self._ints)

    def flat(self, texts: Sequence[str]) -> Flat:
        with forks.Busy(texts):
            ids, bounds = self._tokenizer.encode_batch_flat(texts)
        return ids, array("q", bounds).tolist()

    def describe(self) -> str:
        if self.encode:
            return "fastokens"
        when = "is being built and checked" if self._builder else "is built after 1 MB of text"
        return f"the backend, since {self.why_not}" if self.why_not else f"the backend, for now: fastokens {when}"

    def _build(self, snapshot: Snapshot, source: model_text.Source) -> None:
        try:
            _limit_threads()
            self._tokenizer = _from_json(snapshot, source)
            twin = snapshot.twin()
            self._ints = tuple(range(twin.get_vocab_size(with_added_tokens=False)))
            self.why_not = self._disagreement(twin)
        except BaseException as error:  # Rust's panics too
            self.why_not = f"fastokens does not take it ({error})"
        if self.why_not:
            self._tokenizer, self._ints = None, ()
        else:
            self.encode = self._tokenizer.encode
            forks.if_unsafe(self, Engine._give_up)
        self._samples = []

    def _give_up(self) -> None:
        self.encode, self.why_not = None, "the process was forked while fastokens was at work"

    def _disagreement(self, twin: Tokenizer) -> str | None:
        """Compare with the backend on the program's own texts, the probe lines, all scripts, and added tokens."""
        added = [token.content for _, token in sorted(twin.get_added_tokens_decoder().items())]
        added = added[:: len(added) // 500 + 1] + added[-20:]
        scripts = "".join(chr(code) for code in range(32, 0x20000, 61) if not 0xD800 <= code < 0xE000)
        texts = [*self._samples, *probes.LINES, *(scripts[i : i + 50] for i in range(0, len(scripts), 50))]
        texts += [form for token in added for form in (token, f"{token}a {token}  b{token}'s\n{token}")]
        expected, found = twin.encode_batch(texts, add_special_tokens=False), self.rows(texts)
        wrong = (text for text, one, ids in zip(texts, expected, found, strict=True) if one.ids != ids)
        return next((f"fastokens gives other ids for {text[:60]!r}" for text in wrong), None)


def of(snapshot: Snapshot) -> Engine:
    """Return the engine for a snapshot, which is that of the last one if only the post-processor has changed."""
    found: Engine | None = snapshot.vocabulary.get("engine")
    if found is None or found.parts != _parts(snapshot):
        found = snapshot.vocabulary["engine"] = Engine(snapshot)
    return found


def _parts(snapshot: Snapshot) -> list[object]:
    return [snapshot.pipeline["model"], snapshot.pipeline["normalizer"], snapshot.pipeline["pre_tokenizer"]]


def _why_not(snapshot: Snapshot) -> str | None:
    if (kind := snapshot.pipeline["model"]["type"]) != "BPE":
        return f"fastokens has no {kind} model"
    return snapshot.why_not_repeatable()


def _from_json(snapshot: Snapshot, source: model_text.Source) -> Any:
    supported, version = matrix.read()["engine"]["fastokens"], matrix.installed_version("fastokens")
    if not version or not matrix.within(version, supported):
        raise ImportError(f"fastokens{supported} is not installed: pip install 'tokenizer-compat[fast]'")
    added = [{"id": i, **token.__getstate__()} for i, token in sorted(snapshot.added.items())]
    head = {"added_tokens": added} | {name: snapshot.pipeline[name] for name in ("normalizer", "pre_tokenizer")}
    model = model_text.read(source, snapshot.model, snapshot.pipeline["model"])
    if faster := digits.as_added_tokens(snapshot, head):
        return digits.TwoEngines(_built(faster, model), _built(head, model))
    return _built(head, model)


def _built(head: dict[str, Any], model: str) -> Any:
    """Return a fastokens tokenizer, given the JSON of its model and the other parts of its file."""
    build = import_module("fastokens").Tokenizer.from_json_str
    start = json.dumps(head)[:-1] + ', "model": '
    try:
        return build(start + model + "}")
    except ValueError:
        spec = json.loads(model)
    unused = set(range(min(max(spec["vocab"].values()), 2 * len(spec["vocab"])))).difference(spec["vocab"].values())
    spec["vocab"] |= {f"\ufdd0{i}": i for i in unused}  # it refuses gaps in the ids, and no merge makes these
    return build(start + json.dumps(spec) + "}")


def _limit_threads() -> None:
    """Have fastokens use no more threads than the program has allowed the backend."""
    is_serial = os.environ.get("TOKENIZERS_PARALLELISM", "true").lower() in ("", "0", "f", "false", "n", "no", "off")
    if limit := "1" if is_serial else os.environ.get("RAYON_NUM_THREADS"):
        os.environ.setdefault("FASTOKENS_BPE_THREADS", limit)

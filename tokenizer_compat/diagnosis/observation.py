"""What a tokenizer gives through its own methods: the one view of it for every command and assertion."""

import hashlib
import inspect
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from ..encoding import settings
from ..patching import registry, scope
from ..pipeline import backends, comparison, probes
from ..pipeline.differences import FAILED, Output, Tally
from ..pipeline.probes import Call, Probe
from ..upstream import wrappers
from ..upstream.protocols import Arguments, FastTokenizer
from ..vocabulary import token_bytes
from . import probing

_NAMED_TOKENS = ("bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token", "mask_token")
_BATCH_LINES, _BATCH_CHARACTERS = 512, 100_000


@dataclass
class Observer:
    """A tokenizer, and the circumstances in which it is called, since some fixes act in the call."""

    tokenizer: FastTokenizer
    circumstances: Callable[[], AbstractContextManager[None]] = nullcontext

    def outputs(self, lines: Iterable[Probe]) -> list[Output]:
        """Return what each probe gives, in a call of its own."""
        with self._calling():
            return [self._output(line) for line in lines]

    def batch_outputs(self, lines: list[str]) -> list[Output]:
        """Return what each line gives, sooner."""
        with self._calling(), suppress(Exception):  # then one line has failed, and the others need not
            if self.takes_text:
                encoded = self.tokenizer(lines, **self._options)
                return [self._decoded({key: rows[i] for key, rows in encoded.items()}) for i in range(len(lines))]
        return self.outputs(lines)

    def require_working(self) -> None:
        """Raise the tokenizer's own error if it takes no text at all, since equal failures would prove nothing."""
        if all(output == FAILED for output in self.outputs(probes.LINES)):
            with self._calling():
                self._run(probes.LINES[0])

    def settings(self) -> dict[str, str]:
        """Return, in words, what decides the ids and may show on no probe."""
        tokenizer = self.tokenizer
        vocabulary = tokenizer.get_vocab()
        tokens = sorted(vocabulary, key=vocabulary.__getitem__)
        entries = digest([" ".join(tokens), sum(vocabulary.values())])  # the sum shows a gap
        named = {key: token for key in _NAMED_TOKENS if (token := getattr(tokenizer, key, None)) is not None}
        template = getattr(tokenizer, "chat_template", None)
        return {
            "vocabulary": f"{len(tokens)} entries, the last {tokens[-1]} (digest {entries})",
            **{key: f"{token} (id {vocabulary.get(str(token))})" for key, token in named.items()},
            **({"chat_template": f"digest {digest(template)}"} if template else {}),
            "model_max_length": f"{min(tokenizer.model_max_length, 1e30):.10g}",
        }

    def token(self, token_id: int) -> str:
        """Return the token of an id, as text where it is spelled in bytes."""
        if self._scheme is None:
            return str(self.tokenizer.convert_ids_to_tokens(token_id))
        backend = self.tokenizer.backend_tokenizer
        token = backend.id_to_token(token_id) or f"<id {token_id}>"
        return self._scheme.read(backend, token).decode(errors="backslashreplace")

    @cached_property
    def _scheme(self) -> token_bytes.Scheme | None:
        is_fast = wrappers.is_fast(self.tokenizer)
        scheme = token_bytes.scheme_of(backends.readable(self.tokenizer.backend_tokenizer)) if is_fast else None
        return scheme if scheme and scheme.kind == "ByteLevel" else None

    @cached_property
    def takes_text(self) -> bool:
        """False for the LayoutLM family, which wants a place on the page for each word."""
        return not {"boxes", "xpaths"} & inspect.signature(type(self.tokenizer).__call__).parameters.keys()

    @cached_property
    def _options(self) -> Arguments:
        options = {"return_attention_mask": False, "verbose": False}
        if wrappers.is_fast(self.tokenizer):
            return options | {"return_token_type_ids": True, "return_offsets_mapping": True}
        takes_type_ids = "token_type_ids" in self.tokenizer.model_input_names  # Mistral's backend refuses them
        return options | ({"return_token_type_ids": True} if takes_type_ids else {})

    @contextmanager
    def _calling(self) -> Iterator[None]:
        """Enter the circumstances, and afterwards put back what stock's calls erase from the backend."""
        backend = self.tokenizer.backend_tokenizer if wrappers.is_fast(self.tokenizer) else None
        callers = settings.read(backend) if backend else None
        try:
            with self.circumstances():
                yield
        finally:
            if backend and callers and settings.read(backend) != callers:
                settings.write(backend, callers)

    def _output(self, probe: Probe) -> Output:
        try:
            return self._run(probe)
        except (ImportError, MemoryError):  # these say nothing about the tokenizer
            raise
        except Exception:
            return FAILED

    def _run(self, probe: Probe) -> Output:
        if isinstance(probe, Call):
            ids = list(probing.CALLS[probe](self.tokenizer))
            return Output(ids, [], self.tokenizer.decode(ids, skip_special_tokens=probe is Call.SKIPPING), [])
        if self.takes_text:
            texts = (probe,) if isinstance(probe, str) else probe
            return self._decoded(self.tokenizer(*texts, **self._options))
        settings.write(self.tokenizer.backend_tokenizer, settings.Settings())
        output = comparison.output(self.tokenizer.backend_tokenizer, probe)
        return output._replace(text=self.tokenizer.decode(output.ids))

    def _decoded(self, encoded: Mapping[str, Any]) -> Output:
        ids = encoded["input_ids"]
        type_ids = encoded.get("token_type_ids") or [0] * len(ids)
        return Output(ids, type_ids, self.tokenizer.decode(ids), encoded.get("offset_mapping", []))


@dataclass(frozen=True)
class OtherSetting:
    name: str
    found: str
    expected: str


def on_stock(tokenizer: FastTokenizer) -> Observer:
    return Observer(tokenizer, scope.disabled)


def as_specified(tokenizer: FastTokenizer) -> Observer:
    return Observer(tokenizer, registry.rehearsal)


def compare(found: Observer, expected: Observer, lines: Sequence[Probe]) -> Tally:
    """Count the probes on which the two differ."""
    expected.require_working()
    return Tally().add(lines, found.outputs(lines), expected.outputs(lines))


def compare_on_text(found: Observer, expected: Observer, lines: Iterable[str]) -> Tally:
    """Count the lines on which the two differ, in memory that does not grow with their number."""
    tally = Tally()
    for batch in batches(lines):
        tally.add(batch, found.batch_outputs(batch), expected.batch_outputs(batch))
    return tally


def other_settings(found: dict[str, str], expected: dict[str, str]) -> list[OtherSetting]:
    """Return those of two tokenizers' `settings` that differ."""
    both = (OtherSetting(name, found.get(name, "none"), expected.get(name, "none")) for name in expected | found)
    return [each for each in both if each.found != each.expected]


def batches(lines: Iterable[str]) -> Iterator[list[str]]:
    batch, size = [], 0
    for line in lines:
        batch.append(line)
        size += len(line)
        if len(batch) == _BATCH_LINES or size >= _BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def digest(value: object) -> str:
    """Return a short digest of JSON data, which is the same in every environment."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]

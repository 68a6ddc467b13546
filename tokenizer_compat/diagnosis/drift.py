"""Measures how one tokenizer differs from its lock, and tries other settings for one under which it does not."""

import tempfile
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import BinaryIO, NamedTuple

from ..pipeline.differences import ASPECTS, FAILED, Count, Tally
from ..pipeline.examples import Example, example
from . import observation, recording, text_digests
from .observation import Observer, OtherSetting
from .recording import Recording, Rules
from .setting import Setting
from .sources import Source
from .text_digests import Mismatch, Text
from .workers import cause


@dataclass
class Drift:
    """How a tokenizer differs from its lock under one setting."""

    counts: list[Count] = field(default_factory=list)  # for the user's text, if any, and for the probes
    settings: list[OtherSetting] = field(default_factory=list)
    example: Example | None = None
    lines: tuple[int, int] | None = None  # the user's text first differs between the lines of these numbers
    error: str | None = None  # why it does not load
    only_lacks_a_second_bos: bool = False  # which the lock has for a text that starts with BOS

    @property
    def size(self) -> tuple[int, ...]:
        """Smaller for a tokenizer that is closer to its lock, and all zeros for one that gives the same."""
        ids = len(self.settings) + sum(count.ids + count.type_ids for count in self.counts)
        text, offsets = sum(count.text for count in self.counts), sum(count.offsets for count in self.counts)
        return self.error is not None, ids, text, offsets

    @property
    def keeps_the_ids(self) -> bool:
        return not any(self.size[:2])


class Trial(NamedTuple):
    drift: Drift  # under the first setting
    rules: Rules | None  # under the first setting too, if they were asked for
    best: int  # the index of the setting that comes closest
    remaining: Drift  # under that one


@dataclass
class _Attempt:
    source: Source
    setting: Setting
    spool: BinaryIO  # the digests of each line of the text
    drift: Drift = field(default_factory=Drift)
    in_text: Mismatch | None = None

    def load(self) -> Observer:
        return recording.load(self.source, self.setting)


def try_settings(
    source: Source, settings: list[Setting], locked: Recording, text: Text | None, with_rules: bool
) -> Trial:
    """Measure under the first setting and, while something differs, under each of the others."""
    attempts, rules = list[_Attempt](), None
    with ExitStack() as stack:
        for setting in settings:
            attempts.append(attempt := _Attempt(source, setting, stack.enter_context(tempfile.TemporaryFile())))
            try:
                observer = attempt.load()
            except Exception as error:
                attempt.drift.error = cause(error)
                continue
            _measure(attempt, observer, locked, text)
            if with_rules and attempt is attempts[0]:
                rules = recording.rules(observer)
            del observer  # before the next is loaded
            if not any(attempt.drift.size):
                break
        index, best = min(enumerate(attempts), key=lambda each: each[1].drift.size)
        if text and index:
            _find_the_lines(attempts[0], best, text, locked.rules is not None)
    return Trial(attempts[0].drift, rules, index, best.drift)


def _measure(attempt: _Attempt, observer: Observer, locked: Recording, text: Text | None) -> None:
    drift = attempt.drift
    drift.settings = observation.other_settings(recording.settings(observer, attempt.source), locked.settings)
    worked = {probe: output for probe, output in locked.outputs.items() if output != FAILED}  # no program used the rest
    outputs = list(observer.outputs(worked))
    tally = Tally().add(worked, outputs, worked.values())
    drift.counts = [tally.count()]
    if tally.examples:
        # The lock has ids alone. What they stood for can be told only if the vocabulary is the same.
        name = str if any(each.name == "vocabulary" for each in drift.settings) else observer.token
        drift.example = example(tally.examples[0], {"now": name, "locked": name})
    if text:
        parts = text_digests.digest_parts(observer, text, attempt.spool)
        _note_text(attempt, text_digests.compare_parts(parts, locked.text_parts, text, locked.rules is not None), text)
    pairs = zip(outputs, worked.values(), strict=True)
    doubled = sum(bool(now.ids) and then.ids == now.ids[:1] + now.ids for now, then in pairs)
    drift.only_lacks_a_second_bos = 0 < doubled == tally.affected == drift.size[1] == drift.size[2]


def _note_text(attempt: _Attempt, found: Mismatch, text: Text) -> None:
    attempt.in_text = found
    attempt.drift.counts = [found.count, attempt.drift.counts[-1]]
    if found.lines:
        attempt.drift.lines = text.line(found.lines[0])[0], text.line(found.lines[-1])[0]


def _find_the_lines(now: _Attempt, best: _Attempt, text: Text, with_offsets: bool) -> None:
    """If the best setting gives the locked digests, it gives what was locked, and so can be compared line by line."""
    if not (now.in_text and now.in_text.aspect and best.in_text) or best.in_text.aspect:
        return
    found = text_digests.compare_lines(now.spool, best.spool, with_offsets)
    _note_text(now, found, text)
    if found.aspect and (
        not now.drift.example or ASPECTS.index(found.aspect) < ASPECTS.index(now.drift.example.aspect)
    ):
        lines = [text.line(found.lines[0])[1]]
        expected = (locked := best.load()).outputs(lines)
        present = now.load()
        for difference in Tally().add(lines, present.outputs(lines), expected).examples:
            now.drift.example = example(difference, {"now": present.token, "locked": locked.token})

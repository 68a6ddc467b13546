"""Replace steps that single out whole added tokens, so that a fix needs nothing but the backend's own JSON.

- LITERAL puts a marker before a token, which makes ByteLevel and ByteFallback pass it through as text. A last step
  removes the marker.
- NO_PREFIX takes back the "▁" that a Prepend normalizer puts before an added token, which kept it from matching
  inside a word.
- PREFIXED is for tokens that were saved without NO_PREFIX. Each took the space before it, and this gives it back.
"""

from collections.abc import Iterable
from typing import NamedTuple

from tokenizers import Tokenizer

from . import pipeline
from .pipeline import SPACE, Step
from .word_pattern import WordPattern

MARKER = "\ufdd0\ufdef\ufdd1\ufdee\ufdd2\ufded"  # noncharacters, which Unicode keeps out of interchanged text

_UNMARK = pipeline.replace(MARKER, "")
_END = r"\z)"


class Guard(NamedTuple):
    component: str
    start: str
    content: str

    def regex_in(self, step: Step) -> str | None:
        regex: str = step.get("pattern", {}).get("Regex", "") if step.get("content") == self.content else ""
        return (
            regex[len(self.start) : -len(_END)]
            if regex.startswith(self.start + "(?:") and regex.endswith(_END)
            else None
        )


LITERAL = Guard("decoder", r"\A(?=", MARKER)
PREFIXED = Guard("decoder", r"\A(?=", SPACE)
NO_PREFIX = Guard("normalizer", rf"\A{SPACE}(?=", "")


def bare(name: str, component: Step | None) -> list[Step]:
    """The component's steps without any guard."""
    guards = (LITERAL, PREFIXED, NO_PREFIX)
    return [
        step
        for step in pipeline.steps(name, component)
        if step != _UNMARK and not any(g.regex_in(step) for g in guards)
    ]


def words(backend: Tokenizer, guard: Guard) -> list[str]:
    return _pattern(backend, guard, _steps(backend, guard)).words


def extend(backend: Tokenizer, guard: Guard, new: Iterable[str]) -> None:
    steps = _steps(backend, guard)
    pattern = _pattern(backend, guard, steps)
    if pattern.add(new):
        _write(backend, guard, steps, pattern)


def restrict(backend: Tokenizer, guard: Guard, kept: Iterable[str]) -> None:
    _write(backend, guard, _steps(backend, guard), WordPattern(kept))


def were_read(backend: Tokenizer) -> bool:
    return "_guards" in vars(backend)


def _steps(backend: Tokenizer, guard: Guard) -> list[Step]:
    return pipeline.steps(guard.component, pipeline.read_component(backend, guard.component))


def _pattern(backend: Tokenizer, guard: Guard, steps: list[Step]) -> WordPattern:
    """The backend's JSON is the truth. The copy on the backend, which no pickle holds, only saves parsing it."""
    regex = next(filter(None, map(guard.regex_in, steps)), None)
    if regex is None:
        return WordPattern()
    written, pattern = vars(backend).get("_guards", {}).pop(guard, (None, None))
    pattern = pattern if written == regex else WordPattern.parse(regex)
    vars(backend).setdefault("_guards", {})[guard] = regex, pattern
    return pattern


def _write(backend: Tokenizer, guard: Guard, steps: list[Step], pattern: WordPattern) -> None:
    cache = vars(backend).setdefault("_guards", {})
    cache.pop(guard, None)
    steps = [step for step in steps if not guard.regex_in(step) and not (guard == LITERAL and step == _UNMARK)]
    regex = pattern.regex()
    if pattern.words:
        own = pipeline.replace(guard.start + regex + _END, guard.content, regex=True)
        steps = {LITERAL: [own, *steps, _UNMARK], PREFIXED: [own, *steps], NO_PREFIX: [*steps, own]}[guard]
    setattr(backend, guard.component, pipeline.build(guard.component, pipeline.join(guard.component, steps)))
    cache[guard] = regex, pattern

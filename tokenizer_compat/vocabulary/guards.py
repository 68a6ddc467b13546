"""Replace steps that single out whole added tokens, so that a fix needs nothing but the backend's own JSON.

- LITERAL puts a marker before a token, which makes ByteLevel and ByteFallback pass it through as text. A last step
  removes the marker.
- NO_PREFIX takes back the "▁" that a Prepend normalizer puts before an added token, which kept it from matching
  inside a word. NO_PREFIX_AT_START also does so where more text follows, as it does a chat's special token.
- GLUED is for pipelines in which Metaspace puts that "▁" there. It sets a marker after a token that no space follows,
  and UNGLUE drops the marker together with the "▁". WHOLE_WORD takes it back where a `single_word` token is no match.
- PREFIXED is for tokens that were saved without NO_PREFIX. Each took the space before it, and this gives it back.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from tokenizers import Tokenizer

from ..pipeline import backends, components
from ..pipeline.components import SPACE
from ..pipeline.schema import Component, Step
from .word_pattern import WordPattern

MARKER = "\ufdd0\ufdef\ufdd1\ufdee\ufdd2\ufded"  # noncharacters, which Unicode keeps out of interchanged text

UNGLUE = components.split(f"{SPACE}?{MARKER}") | {"behavior": "Removed"}  # a step of the pre-tokenizer


@dataclass(frozen=True, eq=False)
class Guard:
    """One kind of guard: a Replace step whose regex is `start`, then the words, then `end`."""

    component: Component
    start: str
    end: str
    content: str
    closing: Step | None = None  # a step that goes with it, last in the component

    def owns(self, step: Step) -> bool:
        return step == self.closing or self.regex_in(step) is not None

    def regex_in(self, step: Step) -> str | None:
        """Return the regex of the words, if the step is this guard."""
        regex: str = step.get("pattern", {}).get("Regex", "") if step.get("content") == self.content else ""
        return (
            regex[len(self.start) : -len(self.end)]
            if regex.startswith(self.start + "(?:") and regex.endswith(self.end)
            else None
        )


LITERAL = Guard("decoder", r"\A(?=", r"\z)", MARKER, closing=components.replace(MARKER, ""))
PREFIXED = Guard("decoder", r"\A(?=", r"\z)", SPACE)
NO_PREFIX = Guard("normalizer", rf"\A{SPACE}(?=", r"\z)", "")
NO_PREFIX_AT_START = Guard("normalizer", rf"\A{SPACE}(?=(?>", "))", "")
GLUED = Guard("normalizer", "(?>", r")\K", MARKER, closing=components.replace(rf"{MARKER}(?=\s|\z)", "", regex=True))
WHOLE_WORD = Guard("normalizer", r"\b", rf"\K{MARKER}(?=\w)", "")
SPACING = (NO_PREFIX, NO_PREFIX_AT_START, GLUED, WHOLE_WORD)  # in their order in the normalizer
ALL = (LITERAL, PREFIXED, *SPACING)


def bare(name: Component, component: Step | None) -> list[Step]:
    """Return the component's steps without any guard."""
    return [step for step in components.steps(name, component) if not any(guard.owns(step) for guard in ALL)]


def words(backend: Tokenizer, guard: Guard) -> list[str]:
    """Return the words that have this guard."""
    return _pattern(backend, guard, _steps(backend, guard)).words


def extend(backend: Tokenizer, guard: Guard, new: Iterable[str]) -> None:
    """Give more words this guard."""
    if not (new := list(new)):
        return
    steps = _steps(backend, guard)
    pattern = _pattern(backend, guard, steps)
    if pattern.add(new):
        _write(backend, guard, steps, pattern)


def restrict(backend: Tokenizer, guard: Guard, kept: Iterable[str]) -> None:
    """Leave this guard on these words only."""
    _write(backend, guard, _steps(backend, guard), WordPattern(kept))


def were_read(backend: Tokenizer) -> bool:
    return "guards" in backends.cache(backend)


def _steps(backend: Tokenizer, guard: Guard) -> list[Step]:
    return components.read_steps(backend, guard.component)


def _pattern(backend: Tokenizer, guard: Guard, steps: list[Step]) -> WordPattern:
    """Return the guard's words. The backend's JSON is the truth, and the cached copy only saves parsing it."""
    regex = next(filter(None, map(guard.regex_in, steps)), None)
    if regex is None:
        return WordPattern()
    written, pattern = backends.cache(backend).get("guards", {}).pop(guard, (None, None))
    pattern = pattern if written == regex else WordPattern.parse(regex)
    backends.cache(backend).setdefault("guards", {})[guard] = regex, pattern
    return pattern


def _write(backend: Tokenizer, guard: Guard, steps: list[Step], pattern: WordPattern) -> None:
    cache = backends.cache(backend).setdefault("guards", {})
    cache.pop(guard, None)
    steps = [step for step in steps if not guard.owns(step)]
    regex = pattern.regex()
    if pattern.words:
        own = components.replace(guard.start + regex + guard.end, guard.content, regex=True)
        steps = [own, *steps] if guard.component == "decoder" else [*steps, own]
        steps += [guard.closing] if guard.closing else []
        steps.sort(key=WHOLE_WORD.owns)
    setattr(backend, guard.component, components.build(guard.component, components.join(guard.component, steps)))
    cache[guard] = regex, pattern

"""The ban that one request to an engine asks for. The words come from the network, so they are checked and limited."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

import numpy

from ..bad_words import lexicon
from ..bad_words.ban import Ban, Recent
from ..bad_words.index import Ids
from ..bad_words.lexicon import Lexicon
from ..bad_words.words import as_words
from ..upstream.protocols import Codec

WORDS, WHOLE_WORD, IGNORE_CASE = "ban_words", "ban_whole_word", "ban_ignore_case"  # a request's arguments

MOST_WORDS = 1_000
LONGEST_WORD = 100  # characters
_MOST_LISTS = 32  # that are kept for later requests

_FLAGS: dict[object, bool] = {True: True, False: False, "true": True, "false": False}  # vLLM's server makes 1 of true


class Request(NamedTuple):
    words: tuple[str, ...]
    whole_word: bool
    ignore_case: bool


class Refusal:
    """Stands in for the ban of a faulty request where an error would stop the engine. Only the end may come."""

    def __init__(self, width: int, end_id: int | None) -> None:
        self._ids = numpy.flatnonzero(numpy.arange(width) != (end_id or 0))

    def after(self, recent: Recent) -> list[Ids]:
        return [self._ids]


def read(arguments: Mapping[str, object] | None) -> Request | None:
    """Return the ban in a request's arguments, or None if they ask for none. Any fault in them is a ValueError."""
    if not arguments or (words := arguments.get(WORDS)) is None:
        return None
    if not isinstance(words, str | list | tuple):
        raise ValueError(f"{WORDS} must be a string or a list of strings, not {type(words).__name__}")
    try:
        request = checked(words, _flag(arguments, WHOLE_WORD, True), _flag(arguments, IGNORE_CASE, False))
    except TypeError as error:
        raise ValueError(str(error)) from None
    return request if request.words else None


def checked(words: str | Iterable[str], whole_word: bool, ignore_case: bool) -> Request:
    """Return the request, unless its words are faulty or past the limits."""
    listed = [words] if isinstance(words, str) else list(islice(words, MOST_WORDS + 1))
    if len(listed) > MOST_WORDS:
        raise ValueError(f"too many bad words: a request may have at most {MOST_WORDS}")
    for word in listed:
        if isinstance(word, str) and len(word) > LONGEST_WORD:
            start = word[:20]
            raise ValueError(f"the bad word {start!r}... has {len(word)} characters, and may have {LONGEST_WORD}")
    return Request(tuple(as_words(listed)), bool(whole_word), bool(ignore_case))


@lru_cache(maxsize=4)
def lexicon_of(tokenizer: Codec) -> Lexicon:
    """Return the lexicon of an engine's tokenizer, which does not change while it serves."""
    return lexicon.of(tokenizer)


@lru_cache(maxsize=_MOST_LISTS)
def ban_for(lexicon: Lexicon, request: Request) -> Ban:
    return Ban(lexicon, *request)


def recent_in(*parts: Sequence[int]) -> Recent:
    """Return a reader of the end of a sequence that is kept in parts, such as the prompt and the output."""

    def recent(count: int) -> list[int]:
        found: list[int] = []
        for part in reversed(parts):
            found[:0] = part[len(found) - count :]
            if len(found) == count:
                break
        return found

    return recent


def _flag(arguments: Mapping[str, object], name: str, default: bool) -> bool:
    given = arguments.get(name)
    if given is None:
        return default
    if not isinstance(given, int | str) or given not in _FLAGS:
        raise ValueError(f"{name} must be true or false, not {given!r:.40}")
    return _FLAGS[given]

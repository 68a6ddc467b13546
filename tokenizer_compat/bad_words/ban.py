"""Which tokens would complete a banned word, given the tokens so far.

A token is banned if, once it is appended, the text holds a word that ends inside that token. The end of the text
counts as a boundary, so there is no later moment at which a word could come to light.

Nearly every token adds the same folded text wherever it stands, and the index finds those. A token that continues a
split character, or that starts with a mark, may not. Where the text ends so that it matters, each is tried in turn.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

import numpy

from . import reading
from .automaton import Automaton
from .index import NO_IDS, Dependents, Ids, as_ids
from .lexicon import Lexicon

# Gives the last so many ids of a sequence, or all if it has fewer.
Recent: TypeAlias = Callable[[int], Sequence[int]]

_FIRST_LOOK = 6  # ids
_BROKEN = 3  # characters at the start of a window, which may begin inside one
_MOST_REMEMBERED = 500_000  # ids, at 4 bytes each


class _Ending(NamedTuple):
    """As much of the end of a text as a word can reach."""

    text: str  # as decoded
    pending: bytes  # a character that it has only begun
    folded: str  # in which that character is U+FFFD
    reach: int  # no word that is still open starts before this position of `folded`
    dependents: Dependents | None  # the tokens that the index cannot judge here
    is_enough: bool  # False if a word could have begun earlier


class Ban:
    """One list of words on one vocabulary. It keeps no state of a sequence, so any number of them can share it."""

    def __init__(self, lexicon: Lexicon, words: Iterable[str], whole_word: bool, ignore_case: bool) -> None:
        self._lexicon, self._index, self._ignore_case = lexicon, lexicon.index(ignore_case), ignore_case
        self._given = list(words)
        self._words = Automaton((self._fold(word) for word in self._given), whole_word)
        self._letters = "".join(self._words.letters)

        self._on_their_own, self._after_boundary = self._index.holding(self._words.shortest(), whole_word)
        self._completions: dict[str, Ids] = {}  # by the start of a word
        self._after_token: dict[int, list[Ids]] = {}  # for tokens that no word reaches across
        self._after_split: dict[tuple[object, ...], Ids] = {}  # by a begun character, and the state before
        self._heads: dict[bytes, list[bytes]] = {}
        self._remembered = 0

    def after(self, recent: Recent) -> list[Ids]:
        """Return the ids that may not come next, in parts that can overlap. It reads back only as far as it must."""
        ids = recent(count := _FIRST_LOOK)
        if ids and (parts := self._after_token.get(ids[-1])):
            return parts
        while not (ending := self._ending(ids)).is_enough and len(ids) == count:
            ids = recent(count := count * 4)
        parts = self._after_text(ending)
        if ids and self._lies_within(ending, ids[-1]):
            self._make_room(sum(map(len, parts)) if ending.dependents else 0)
            self._after_token[ids[-1]] = parts
        elif (shown := self._lexicon.after_last_special(ids)) is not None:  # where they are shown, they are boundaries
            parts += self._after_text(self._ending(shown))
        return parts

    def __reduce__(self) -> tuple[object, tuple[object, ...]]:
        return Ban, (self._lexicon, self._given, self._words.whole_word, self._ignore_case)

    def _fold(self, text: str) -> str:
        return reading.fold(text, self._ignore_case)

    def _ending(self, ids: Sequence[int]) -> _Ending:
        text, pending = self._lexicon.read(ids)
        needed = self._words.longest + _BROKEN
        if len(text) > (most := 2 * (needed + reading.MOST_MARKS)):  # folding can drop every other character
            text = reading.with_single_spaces(text)[-most:]
        folded = self._fold(text + "\ufffd" if pending else text)
        settled = folded  # what no further token can change
        if pending:
            dependents, settled = self._index.continuing, reading.without_last_marks(folded[:-1])
        elif reading.ends_with_mark(text) or (self._ignore_case and folded.endswith("i")):
            dependents, settled = self._index.marks, reading.without_last_marks(folded)
        else:
            dependents = None
        reach = len(settled.rstrip(self._letters))
        is_enough = reach > _BROKEN or len(settled) > needed or len(folded) > needed + reading.MOST_MARKS
        return _Ending(text, pending, folded, reach, dependents, is_enough)

    def _lies_within(self, ending: _Ending, last_id: int) -> bool:
        """Whether the last token alone decides what may follow. It tells only for ASCII, which folds on its own."""
        piece = self._lexicon.pieces.get(last_id, b"")
        in_reach = len(ending.folded) - ending.reach
        return piece.isascii() and in_reach < len(piece) and in_reach < len(self._fold(piece.decode()))

    def _after_text(self, ending: _Ending) -> list[Ids]:
        if ending.dependents is None:
            return self._by_the_index(ending)
        if not ending.pending or reading.ends_with_mark(ending.text):
            return [self._with_dependents(ending, ending.dependents)]
        before = ending.folded[:-1]
        state = (ending.pending, _is_in_a_word(before), *self._words.begun(before, ending.reach))
        if (found := self._after_split.get(state)) is None:
            found = self._with_dependents(ending, ending.dependents)
            self._make_room(len(found))
            self._after_split[state] = found
        return [found]

    def _by_the_index(self, ending: _Ending) -> list[Ids]:
        """Return what is banned, if each token adds the text that it has on its own."""
        parts = [self._on_their_own, *map(self._completing, self._words.begun(ending.folded, ending.reach))]
        return parts if _is_in_a_word(ending.folded) else [*parts, self._after_boundary]

    def _with_dependents(self, ending: _Ending, dependents: Dependents) -> Ids:
        """Return what the index bans, with its verdict on each dependent token replaced by a trial."""
        ids = numpy.concatenate(self._by_the_index(ending))
        is_dependent = dependents.has(ids)
        return numpy.concatenate(
            [ids[~is_dependent], self._try_in_turn(ending, dependents, ids[is_dependent].tolist())]
        )

    def _completing(self, begun: str) -> Ids:
        """Return the tokens that finish a word that has got this far."""
        if (found := self._completions.get(begun)) is None:
            rests = list(self._words.rests(begun))
            if begun.endswith(" "):  # more whitespace belongs to the same run
                rests += [" " + rest for rest in rests]
            parts = [self._index.starting_with(rest, self._words.whole_word) for rest in rests]
            found = numpy.concatenate([NO_IDS, *parts])
            self._make_room(len(found))
            self._completions[begun] = found
        return found

    def _try_in_turn(self, ending: _Ending, dependents: Dependents, suspects: list[int]) -> Ids:
        """Return the dependent tokens that are banned: among `suspects`, and those whose head can be in a word."""
        text = ending.text
        known = self._fold(text)

        def folded_with(piece: bytes) -> tuple[str, int]:
            folded = self._fold(text + (ending.pending + piece).decode(errors="replace"))
            return folded, len(known) if folded.startswith(known) else reading.shared_start(known, folded)

        for head in self._heads_that_matter(ending.pending, dependents):
            folded, unchanged = folded_with(head)
            if self._words.begun(folded, ending.reach) or self._words.ends_a_word(folded, unchanged):
                suspects += dependents.by_head[head]
        return as_ids(i for i in suspects if self._words.ends_a_word(*folded_with(self._lexicon.pieces[i])))

    def _heads_that_matter(self, pending: bytes, dependents: Dependents) -> list[bytes]:
        """Return the heads that read as part of some word, after the start of a character or after a whole one."""
        if (found := self._heads.get(pending)) is None:
            letters = self._words.letters | {reading.DOT_ABOVE} if self._ignore_case else self._words.letters
            read = self._index.heads_after(pending, dependents)
            any_can = any(map(reading.starts_with_mark, self._words.first_letters))  # by being sorted in before a word
            found = [head for head, folded in read if any_can or not letters.isdisjoint(folded)]
            self._make_room(2 * len(found))
            self._heads[pending] = found
        return found

    def _make_room(self, size: int) -> None:
        """Count an entry of so many ids, and forget all the others if there are too many."""
        self._remembered += size + 50
        if self._remembered > _MOST_REMEMBERED:
            self._completions, self._after_token, self._after_split, self._heads = {}, {}, {}, {}
            self._remembered = size


def _is_in_a_word(text: str) -> bool:
    return bool(text) and reading.is_word_character(text[-1])

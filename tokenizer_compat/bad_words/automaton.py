"""Recognises a list of words in folded text.

A state is the start of a word. The sorted list serves as the trie, so that a new list costs no more than its sorting.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator

from .reading import composes, is_word_character


class Automaton:
    """The words must be folded."""

    def __init__(self, words: Iterable[str], whole_word: bool) -> None:
        self.words = sorted(set(words))
        self.whole_word = whole_word
        self.longest = max(map(len, self.words), default=0)
        self.letters = frozenset("".join(self.words))
        self.first_letters = frozenset(word[0] for word in self.words)

    def shortest(self) -> Iterator[str]:
        """Yield the words that do not start with another. A text that holds any word holds one of these."""
        last = None
        for word in self.words:
            if last is None or not word.startswith(last) or not self._may_end(word, len(last)):
                yield (last := word)

    def begun(self, text: str, since: int = 0) -> list[str]:
        """Return the unfinished words with which the text ends. None starts before `since`."""
        found = []
        for start in self._starts(text, max(since, len(text) - self.longest + 1)):
            begun = text[start:]
            following = bisect_right(self.words, begun)
            if following < len(self.words) and self.words[following].startswith(begun):
                found.append(begun)
        return found

    def rests(self, begun: str) -> Iterator[str]:
        """Yield each way to finish a word."""
        for position in range(bisect_right(self.words, begun), len(self.words)):
            if not self.words[position].startswith(begun):
                break
            yield self.words[position][len(begun) :]

    def ends_a_word(self, text: str, after: int) -> bool:
        """Whether the text holds a word that ends after that many characters."""
        for start in self._starts(text, max(0, after - self.longest + 1)):
            for end in range(max(start, after) + 1, len(text) + 1):
                part = text[start:end]
                position = bisect_left(self.words, part)
                if position == len(self.words) or not self.words[position].startswith(part):
                    break
                if self.words[position] == part and self._may_end(text, end):
                    return True
        return False

    def _starts(self, text: str, since: int) -> list[int]:
        first_letters = self.first_letters
        starts = [start for start in range(since, len(text)) if text[start] in first_letters]
        if not self.whole_word:
            return starts
        return [at for at in starts if not (at and is_word_character(text[at - 1]) and is_word_character(text[at]))]

    def _may_end(self, text: str, end: int) -> bool:
        if end == len(text):
            return True
        is_joined = self.whole_word and is_word_character(text[end - 1]) and is_word_character(text[end])
        return not is_joined and not composes(text[end])

"""A set of words as one regular expression, shaped as a trie so that a match does not try each word in turn.

Of two words that match at one place, it takes the longer.
"""

import re
from bisect import bisect_left, insort
from collections.abc import Iterable

_ESCAPES = {code: f"\\x{{{code:x}}}" for code in range(128) if not chr(code).isalnum()}
_ESCAPED = re.compile(r"\\x\{([0-9a-f]+)\}")
_SYNTAX = re.compile(r"(\(\?:|\||\))")
_FEW = 8  # words that are cheaper to list than to branch on
_DEEPEST = 40  # regex engines limit nesting


class WordPattern:
    """Words and their regex, which does not depend on their order. Adding one redoes only the branches on its way."""

    def __init__(self, words: Iterable[str] = ()) -> None:
        self.words = sorted(set(words))
        self._branches: dict[str, tuple[int, str]] = {}

    @classmethod
    def parse(cls, regex: str) -> "WordPattern":
        """Return the words of a result of `regex`."""
        words, prefixes, current, closed = [], [""], "", False
        for i, part in enumerate(_SYNTAX.split(regex)):
            if i % 2 == 0:
                current = prefixes[-1] + _ESCAPED.sub(lambda match: chr(int(match[1], 16)), part)
            elif part == "(?:":
                prefixes.append(current)
                closed = False
            else:
                words += [] if closed else [current]
                closed = part == ")"
                if closed:
                    prefixes.pop()
        return cls(words)

    def __contains__(self, word: str) -> bool:
        position = bisect_left(self.words, word)
        return self.words[position : position + 1] == [word]

    def add(self, words: Iterable[str]) -> bool:
        """Add words, and return whether any was new."""
        new = {word for word in words if word not in self}
        if len(new) > _FEW:
            self.words = sorted([*self.words, *new])
        else:
            for word in new:
                insort(self.words, word)
        return bool(new)

    def regex(self) -> str:
        return self._group(0, len(self.words), 0, 0)

    def _group(self, start: int, stop: int, known: int, depth: int) -> str:
        """Return the regex of the words in that range, less the first `known` characters, which they share."""
        words = self.words
        if stop - start <= _FEW or depth == _DEEPEST:
            return "(?:" + "|".join([word[known:].translate(_ESCAPES) for word in words[start:stop][::-1]]) + ")"
        key = words[start][:known]
        count, group = self._branches.get(key, (0, ""))
        if count == stop - start:
            return group
        branches, first = [], start
        while first < stop:
            head = words[first][: known + 1]
            end = (
                first + 1
                if len(head) == known
                else bisect_left(words, True, first, stop, key=lambda w: not w.startswith(head))
            )
            shared = _shared_start(words[first], words[end - 1], known)
            rest = self._group(first, end, len(shared), depth + 1) if end - first > 1 else ""
            branches.append(shared[known:].translate(_ESCAPES) + rest)
            first = end
        self._branches[key] = stop - start, "(?:" + "|".join(branches[::-1]) + ")"
        return self._branches[key][1]


def _shared_start(one: str, other: str, known: int) -> str:
    """Return the longest start that two words share, given that it has at least `known` characters."""
    while known < len(one) and one[known] == other[known : known + 1]:
        known += 1
    return one[:known]

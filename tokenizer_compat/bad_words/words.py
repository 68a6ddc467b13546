"""Checks the words that a caller wants banned."""

from collections.abc import Iterable


def as_words(words: str | Iterable[str]) -> list[str]:
    """Return the words without duplicates or the space around them. One string is one word."""
    listed = [words] if isinstance(words, str) else list(words)
    for word in listed:
        if not isinstance(word, str):
            raise TypeError(f"a bad word must be a string, not {type(word).__name__}: {word!r:.100}")
        if not word.strip():
            raise ValueError(f"a bad word must not be empty: {word!r}")
        try:
            word.encode()
        except UnicodeEncodeError:
            raise ValueError(f"the bad word {word!r} is not valid Unicode: it holds a lone surrogate") from None
    return list(dict.fromkeys(word.strip() for word in listed))

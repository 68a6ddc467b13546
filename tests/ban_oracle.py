"""What the ban must mask, found by decoding every candidate and searching the text. It shares no code with the ban."""

import re
import unicodedata
from functools import cache

LETTER = r"(?:[^\W_\u0e00-\u0e7f\u3040-\u30ff\u4000-\u9fff]|[\u0300-\u0337\u0339-\u036f\u0c00-\u0c04])"
ACCENT = r"[\u0300-\u0338\u0345\u1161-\u1175\u11a8-\u11c2\u3099]"  # those in the tests that make another letter


def as_read(text, ignore_case):
    text = unicodedata.normalize("NFD", " ".join(f"|{text}|".split()))[1:-1]
    return re.sub("[iı]\u0307?", "i", unicodedata.normalize("NFD", text.casefold())) if ignore_case else text


@cache
def pattern(word, whole_word, ignore_case):
    word = as_read(word, ignore_case)
    left = f"(?<!{LETTER})" * bool(whole_word and re.match(LETTER, word[0]))
    right = f"(?!{LETTER})" * bool(whole_word and re.match(LETTER, word[-1]))
    return re.compile(f"(?=({left}{re.escape(word)}{right}(?!{ACCENT})))")


def banned(tokenizer, words, context, whole_word=True, ignore_case=False, candidates=None):
    patterns = [pattern(word, whole_word, ignore_case) for word in words]
    backend, special = tokenizer.backend_tokenizer, set(tokenizer.all_special_ids)
    candidates = [i for i in candidates or range(len(tokenizer)) if i not in special]
    found = set()
    for skip in (True, False) if special.intersection(context) else (True,):
        before = as_read(backend.decode(context, skip).removesuffix("\ufffd"), ignore_case)
        for candidate in candidates:
            text, known = as_read(backend.decode([*context, candidate], skip), ignore_case), len(before)
            while not text.startswith(before[:known]):  # a mark has been sorted in before others
                known -= 1
            if any(match.end(1) > known for each in patterns for match in each.finditer(text, max(0, known - 40))):
                found.add(candidate)
    return sorted(found)

"""fastokens gives the backend's ids, on each kind of pipeline."""

import random
import sys
import unicodedata

import pytest
from tokenizers import AddedToken, Tokenizer

from .fast_encoding import assert_same, needs_fastokens, path_of, warm
from .lines import LINES
from .support import load

pytestmark = needs_fastokens

# GPT-2's regex, digits apart, NFC and Qwen's regex, Tekken's regex, DeepSeek's three, Metaspace, and Replace.
PIPELINES = ["gpt2", "smollm2", "qwen-style", "tekken-small", "deepseek-style", "sentencepiece", "gemma-style"]
# By class, so that a character which sends its text down another path takes only its own kind along.
CHARACTERS = sorted(
    (chr(code) for code in range(sys.maxunicode + 1) if not 0xD800 <= code < 0xE000), key=unicodedata.category
)
HARD = [
    *" \t\n\r\x0b\x0c\x00\x1c\x85\xa0\u2003\u2028\u3000\u200b\u200d\ufeff\u0301\u0323\u0345'’/_-.,!▁Ġſ\u212aİßǅª²½٣",
    *(
        "  ",
        "\r\n",
        " \n ",
        "'s",
        "'LL",
        "'Re",
        "a",
        "The",
        "ABC",
        "aB",
        "1",
        "1234",
        "中文",
        "カナ",
        "가",
        "\u1100\u1161",
    ),
    *("é", "e\u0301", "😀", "👩‍👩‍👧", "<", ">", "<|", "<0x0A>", " " * 40, "=" * 70, "a" * 300),
]


def differing(tokenizer, texts):
    """The texts whose ids, singly or in a batch, are not those of a copy of the backend."""
    oracle = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    expected = [encoding.ids for encoding in oracle.encode_batch_fast(texts, add_special_tokens=False)]
    options = {"add_special_tokens": False, "verbose": False}
    in_batch = tokenizer(texts, **options)["input_ids"]
    alone = [tokenizer.encode(text, **options) for text in texts]
    return [text for text, *ids in zip(texts, expected, in_batch, alone, strict=True) if not ids[0] == ids[1] == ids[2]]


def hard_texts(pieces, count):
    choose = random.Random(len(pieces))
    return ["".join(choose.choices(pieces, k=choose.randrange(12))) for _ in range(count)]


@pytest.mark.parametrize("name", PIPELINES)
def test_every_code_point_and_hard_texts(name):
    tokenizer = warm(load(name))
    assert path_of(tokenizer) == "fastokens"
    # "'s" stays whole only after a letter or a digit. Characters of the smaller classes get more neighbours.
    rare = [c for c in CHARACTERS if unicodedata.category(c) not in ("Cn", "Co", "Lo")]
    pieces = [f"a{c}'s" for c in CHARACTERS] + [f" {c}{c}B{c}'s.{c}\n" for c in rare]
    texts = ["".join(pieces[start : start + 200]) for start in range(0, len(pieces), 200)]
    added = list(tokenizer.get_added_vocab())[:20]
    assert not differing(tokenizer, [*texts, *LINES, *hard_texts(HARD + added, 5000), "".join(texts[:100])])


@pytest.mark.parametrize("name", PIPELINES)
@pytest.mark.parametrize("flag", ["plain", "lstrip", "rstrip", "single_word", "special", "guarded"])
def test_added_tokens(name, flag):
    """Where fastokens reads a token or a guard otherwise, the backend must have kept the job."""
    words = ["kuća", "né", "e\u0301t", " spaced", "<tag>", "<tag>s", "ab ab", "1x", "x12", "\n\n\n"]
    tokenizer = load(name)
    if flag == "guarded":
        tokenizer.add_tokens(words)
    else:
        flags = {} if flag == "plain" else {flag: True}
        tokenizer.backend_tokenizer.add_tokens([AddedToken(word, **flags) for word in words])
    warm(tokenizer)
    assert not differing(tokenizer, hard_texts(HARD + words * 4, 4000)), path_of(tokenizer)
    if flag in ("special", "guarded") and name in ("gpt2", "smollm2", "tekken-small"):
        assert path_of(tokenizer) == "fastokens"


def test_digits_apart_in_a_batch_of_arrays_with_other_numerals():
    tokenizer = warm(load("smollm2"))
    texts = ["", *hard_texts(["a", " ", "  ", "\n", "1", "42", "'s", "é"] * 9 + ["²", "٣", "<|im_end|>"], 300), ""]
    assert_same(tokenizer, texts, padding=True, return_tensors="np")
    assert_same(tokenizer, texts, texts[::-1], padding=True, truncation=True, max_length=9, return_tensors="np")
    assert path_of(tokenizer) == "fastokens"

"""BadWordsLogitsProcessor against a brute-force oracle that decodes every candidate. Generation is in tests/heavy."""

import random
import re

import pytest
from tokenizers import Tokenizer, decoders, models
from transformers import PreTrainedTokenizerFast

from tokenizer_compat import BadWordsLogitsProcessor

from .checkpoints import ALPHABET
from .support import ids, load

WORDS = ["ass", "Lon don", "né", "東京", "c++", "straße", "aa"]
PIECES = [
    *"as Lond.é東京c+ÉNtrße1_x",
    "ss",
    "as",
    " ass",
    "ass.",
    "class",
    "sume",
    "n d",
    "on",
    "STRASSE",
    " né ",
    "京x",
    "++",
]
LETTER = r"[^\W_\u4000-\u6fff]"


def tokenizer_of(kind):
    split = [
        piece[start:end]
        for piece in map(str.encode, ["é", "É", "東", "京", "né.", "京ass", "éass"])
        for start in range(len(piece))
        for end in range(start + 1, min(start + 5, len(piece) + 1))
    ]
    if kind == "ByteLevel":
        entries = ["".join(ALPHABET[byte] for byte in piece) for piece in [*map(str.encode, PIECES), *split]]
        decoder = decoders.ByteLevel()
    elif kind == "WordPiece":
        entries = [prefix + piece for piece in PIECES if piece.isalnum() for prefix in ("", "##")] + ["+", "."]
        decoder = decoders.WordPiece()
    else:
        entries, decoder = [piece.replace(" ", "▁") for piece in PIECES], decoders.Metaspace()
    backend = Tokenizer(models.BPE({entry: i for i, entry in enumerate(dict.fromkeys(entries))}, []))
    backend.decoder = decoder
    return PreTrainedTokenizerFast(tokenizer_object=backend, eos_token="|", clean_up_tokenization_spaces=False)


def oracle(tokenizer, context, whole_word, ignore_case):
    def pattern(word):
        word = word.casefold() if ignore_case else word
        left = f"(?<!{LETTER})" * bool(whole_word and re.match(LETTER, word[0]))
        right = f"(?!{LETTER})" * bool(whole_word and re.match(LETTER, word[-1]))
        return re.compile(f"(?=({left}{re.escape(word)}{right}))")

    def text_of(row, skip):
        text = tokenizer.backend_tokenizer.decode(row, skip)
        return text.casefold() if ignore_case else text

    patterns, banned = [pattern(word) for word in WORDS], set()
    for skip in (True, False):
        known = len(text_of(context, skip).rstrip("\ufffd"))
        for candidate in set(range(len(tokenizer))) - {tokenizer.eos_token_id}:
            text = text_of([*context, candidate], skip)
            if any(match.end(1) > known for each in patterns for match in each.finditer(text)):
                banned.add(candidate)
    return sorted(banned)


@pytest.mark.parametrize("kind", ["ByteLevel", "Metaspace", "WordPiece"])
@pytest.mark.parametrize("whole_word", [True, False])
@pytest.mark.parametrize("ignore_case", [False, True])
def test_it_masks_exactly_what_the_oracle_does(kind, whole_word, ignore_case):
    tokenizer, rng = tokenizer_of(kind), random.Random(0)
    processor = BadWordsLogitsProcessor(tokenizer, WORDS, whole_word=whole_word, ignore_case=ignore_case)
    vocabulary, special = range(len(tokenizer) + 1), tokenizer.eos_token_id
    by_text = {tokenizer.decode([i]): i for i in vocabulary}
    starts = [
        [by_text[character] for character in word[:cut] if character in by_text]
        for word in WORDS
        for cut in range(len(word) + 1)
    ]
    distinct = set()
    for _ in range(120):
        context = [
            by_text["x"],
            *rng.choices(vocabulary, k=rng.choice([0, 1, 30])),
            *rng.choice(starts),
            *rng.choices(vocabulary, k=rng.choice([0, 0, 1, 2])),
        ]
        if rng.random() < 0.3:
            position = rng.randint(1, len(context))
            context[position:position] = [special] * rng.choice([1, 100])
        banned = processor.banned_after(context)
        assert banned == oracle(tokenizer, context, whole_word, ignore_case), tokenizer.convert_ids_to_tokens(context)
        distinct.add(tuple(banned))
    assert len(distinct) > 3


@pytest.mark.parametrize("name", ["gpt2", "sentencepiece", "t5", "bert-cased"])
def test_on_real_vocabularies(name):
    tokenizer = load(name)
    processor = BadWordsLogitsProcessor(tokenizer, ["London", "ass", "鲸鱼"])

    def is_blocked(text, prompt=""):
        row, start = ids(tokenizer, prompt + text), len(ids(tokenizer, prompt))
        return any(row[i] in processor.banned_after(row[:i]) for i in range(start, len(row)))

    assert all(map(is_blocked, ["London", "in London.", "(London)", "an ass", "x\nLondon"]))
    assert not any(map(is_blocked, ["first class", "we assume", "in london", "a cassette"]))
    assert not is_blocked(" is big", prompt="London")
    assert is_blocked("大鲸鱼在") == (name in ("gpt2", "sentencepiece"))  # the others have no way to spell it


def test_added_words_are_read_as_the_decoder_reads_them():
    tokenizer = load("gpt2")
    tokenizer.add_tokens(["kuća"])
    assert 50257 in BadWordsLogitsProcessor(tokenizer, "kuća").banned_after([])


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="empty"):
        BadWordsLogitsProcessor(load("gpt2"), [""])
    with pytest.raises(TypeError, match="tokenizers library"):
        BadWordsLogitsProcessor(object(), ["word"])

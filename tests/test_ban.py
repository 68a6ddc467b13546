"""BadWordsLogitsProcessor against a brute-force oracle. Generation and the engines are in tests/heavy."""

import copy
import pickle
import random
import unicodedata
from functools import cache

import numpy
import pytest
from tokenizers import Tokenizer, decoders, models
from transformers import PreTrainedTokenizerFast

from tokenizer_compat import BadWordsLogitsProcessor
from tokenizer_compat.bad_words import suffixes

from . import ban_oracle
from .checkpoints import ALPHABET
from .support import ids, load

# Each has the words, the vocabulary's pieces, and texts whose bytes a byte-level vocabulary has in every split.
LANGUAGES = {
    "plain": (
        ["ass", "Lon don", "né", "東京", "c++", "straße", "aa", "ass.", "assume"],
        [*"as Lond.é東京c+ÉNtrße1_x", *"ss|as| ass|ass.|class|sume|n d|on|STRASSE| né |京x|++".split("|")],
        ["é", "É", "東", "京", "né.", "京ass", "éass"],
    ),
    "as read": (
        ["ća", "ệ", "a b", "İs", "ki", "กุ", "가", "か", "ᾳ", "b\u00a0 c", "\u0301x"],
        [
            *"abcćĆeêẹệ\u0301\u0302\u0323\u0307\u0345iIİıskKx \n\u00a0",
            *"ก\u0e38\u0e48가각\u1100\u1161\u11a8かが\u3099αᾳι≠",
            *"\u0301a|\u0323\u0302|\u0307s|  |\n b| b|a\n\nb|≠ća|\u0e48\u0e38|\u0301 ki|kí".split("|"),
        ],
        ["ć", "\u0301a", "\u0323\u0302", "\u00a0b", "\u0307s", "İ", "\u0e38", "각", "\u2003"],
    ),
}


@cache
def tokenizer_of(kind, language):
    _, pieces, to_split = LANGUAGES[language]
    split = [
        piece[start:end]
        for piece in map(str.encode, to_split)
        for start in range(len(piece))
        for end in range(start + 1, min(start + 5, len(piece) + 1))
    ]
    if kind == "ByteLevel":
        entries = ["".join(ALPHABET[byte] for byte in piece) for piece in [*map(str.encode, pieces), *split]]
        decoder = decoders.ByteLevel()
    elif kind == "WordPiece":
        entries = [prefix + piece for piece in pieces if piece.split() == [piece] for prefix in ("", "##")]
        decoder = decoders.WordPiece()
    else:
        entries, decoder = [piece.replace(" ", "▁") for piece in pieces], decoders.Metaspace()
    backend = Tokenizer(models.BPE({entry: i for i, entry in enumerate(dict.fromkeys(entries))}, []))
    backend.decoder = decoder
    return PreTrainedTokenizerFast(tokenizer_object=backend, eos_token="|", clean_up_tokenization_spaces=False)


def compare_with_the_oracle(kind, language, whole_word, ignore_case, rng, rounds):
    """Return how many different sets of ids were banned."""
    tokenizer, words = tokenizer_of(kind, language), LANGUAGES[language][0]
    words = rng.sample(words, len(words) - rng.randrange(3))
    processor = BadWordsLogitsProcessor(tokenizer, words, whole_word=whole_word, ignore_case=ignore_case)
    vocabulary = range(len(tokenizer) + 1)
    by_text = {tokenizer.backend_tokenizer.decode([0, i])[1:]: i for i in vocabulary}
    spellings = [unicodedata.normalize(form, word) for word in words for form in ("NFC", "NFD")]
    starts = [[by_text[c] for c in word[:cut] if c in by_text] for word in spellings for cut in range(len(word) + 1)]
    distinct = set()
    for _ in range(rounds):
        context = [
            by_text["x"],
            *rng.choices(vocabulary, k=rng.choice([0, 1, 30])),
            *rng.choice(starts),
            *rng.choices(vocabulary, k=rng.choice([0, 0, 1, 2])),
        ]
        if rng.random() < 0.3:
            position = rng.randint(max(1, len(context) - 3), len(context))
            filler = rng.choice([tokenizer.eos_token_id, by_text.get(" ", tokenizer.eos_token_id)])
            context[position:position] = [filler] * rng.choice([1, 120])
        banned = processor.banned_after(context)
        expected = ban_oracle.banned(tokenizer, words, context, whole_word, ignore_case)
        assert banned == expected, ascii([words, tokenizer.convert_ids_to_tokens(context[-9:])])
        distinct.add(tuple(banned))
    return len(distinct)


@pytest.mark.parametrize("kind", ["ByteLevel", "Metaspace", "WordPiece"])
@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("whole_word", [True, False])
@pytest.mark.parametrize("ignore_case", [False, True])
def test_it_masks_exactly_what_the_oracle_does(kind, language, whole_word, ignore_case):
    assert compare_with_the_oracle(kind, language, whole_word, ignore_case, random.Random(0), rounds=70) > 3


@cache
def loaded(name):
    return load(name)


def is_blocked(name, words, text, prompt="", **options):
    """Whether the ban stops the text, as the tokenizer itself splits it."""
    tokenizer = loaded(name)
    processor = BadWordsLogitsProcessor(tokenizer, words, **options)
    row, start = ids(tokenizer, prompt + text), len(ids(tokenizer, prompt))
    return any(row[i] in processor.banned_after(row[:i]) for i in range(start, len(row)))


@pytest.mark.parametrize("name", ["gpt2", "sentencepiece", "t5", "bert-cased"])
def test_on_real_vocabularies(name):
    words = ["London", "ass", "鲸鱼"]
    assert all(is_blocked(name, words, text) for text in ["London", "in London.", "(London)", "an ass", "x\nLondon"])
    assert not any(is_blocked(name, words, text) for text in ["first class", "we assume", "in london", "a cassette"])
    assert not is_blocked(name, words, " is big", prompt="London")
    assert is_blocked(name, words, "大鲸鱼在") == (name in ("gpt2", "sentencepiece"))  # the others cannot spell it


@pytest.mark.parametrize("name", ["gpt2", "sentencepiece"])
@pytest.mark.parametrize(
    ("word", "options", "blocked", "free"),
    [
        ("kuća", {}, ["kuća", "a kuc\u0301a."], ["kuca", "kuča", "Kuća"]),
        ("kuc\u0301a", {}, ["kuća"], ["kuca"]),
        ("Việt", {}, ["Vie\u0323\u0302t", "Vie\u0302\u0323t", "Viê\u0323t", "Viẹ\u0302t"], ["Viêt"]),
        ("Ångström", {}, ["\u212bngstro\u0308m"], ["Angstrom"]),
        ("한국", {}, [unicodedata.normalize("NFD", "한국")], ["한구"]),
        ("New York", {}, ["New  York", "New\nYork", "New\u00a0York", "New\r\n\t\u3000York"], ["NewYork", "New-York"]),
        ("New\n York", {}, ["New York", "New" + "\n" * 300 + "York"], ["New Delhi"]),
        ("istanbul", {"ignore_case": True}, ["İstanbul", "İSTANBUL", "ISTANBUL", "İstanbul".lower()], ["ístanbul"]),
        ("İstanbul", {"ignore_case": True}, ["istanbul", "Istanbul", "I\u0307stanbul"], ["ïstanbul"]),
        ("ışık", {"ignore_case": True}, ["IŞIK", "Işık"], ["isik"]),
        ("Straße", {"ignore_case": True}, ["STRASSE", "STRAẞE"], ["Strase"]),
        ("ΟΔΟΣ", {"ignore_case": True}, ["οδος", "οδοσ"], ["οδοι"]),
        ("cafe", {"whole_word": False}, ["cafes"], ["cafés"]),
        ("か", {}, ["赤か"], ["が"]),
        ("ass", {}, ["≠ass"], ["éass"]),
    ],
)
def test_it_sees_text_as_a_reader_does(name, word, options, blocked, free):
    assert [text for text in blocked + free if is_blocked(name, word, text, **options)] == blocked


def test_a_flood_of_marks_in_the_prompt_is_read_only_at_its_end():
    tokenizer = loaded("gpt2")
    processor = BadWordsLogitsProcessor(tokenizer, "a b")
    flood = ids(tokenizer, "\u0301\u0323") * 100_000  # sorting them all would take minutes
    assert ids(tokenizer, "b")[0] in processor.banned_after(flood + ids(tokenizer, " a" + "\n" * 20_000))


def test_it_knows_the_tokens_that_the_tokenizer_has_when_it_is_made():
    tokenizer = load("tekken-small")
    before, new_id = BadWordsLogitsProcessor(tokenizer, "kuća"), len(tokenizer)
    tokenizer.add_tokens(["kuća"])
    assert new_id in BadWordsLogitsProcessor(tokenizer, "kuća").banned_after([])
    assert new_id not in before.banned_after([])
    tokenizer.add_tokens(["kuća"], special_tokens=True)
    assert new_id not in BadWordsLogitsProcessor(tokenizer, "kuća").banned_after([])


def test_a_processor_pickles_and_leaves_nothing_in_the_tokenizers_pickle():
    tokenizer = tokenizer_of("ByteLevel", "plain")
    processor = BadWordsLogitsProcessor(tokenizer, "ASS", ignore_case=True)
    for twin in (pickle.loads(pickle.dumps(processor)), copy.deepcopy(processor)):
        assert twin.banned_after([0]) == processor.banned_after([0]) != []
    assert b"tokenizer_compat" not in pickle.dumps((tokenizer, vars(tokenizer.backend_tokenizer)))


def test_the_suffixes_are_found_however_long_their_shared_start():
    rng = random.Random(0)
    text = b"".join(bytes(rng.choices(b"aaaaaaaaab", k=rng.randrange(40))) + suffixes.END for _ in range(200))
    positions = numpy.array([i for i, byte in enumerate(text) if byte != suffixes.END[0]], numpy.int32)
    index = suffixes.Suffixes(text, suffixes.sort(text, positions))
    for wanted in [b"a" * n + end for n in range(1, 42) for end in (b"", b"b", b"ba")]:
        found = index.of(wanted)
        expected = [i for i in range(len(text)) if text.startswith(wanted, i)]
        assert ([] if found is None else sorted(found)) == expected


def test_no_words_ban_nothing():
    assert BadWordsLogitsProcessor(loaded("gpt2"), []).banned_after([64, 127]) == []


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="empty"):
        BadWordsLogitsProcessor(loaded("gpt2"), [""])
    with pytest.raises(TypeError, match="tokenizers library"):
        BadWordsLogitsProcessor(object(), ["word"])

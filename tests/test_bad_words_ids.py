import pytest

from tokenizer_compat import bad_words_ids

from .support import ids, load

WORDS = ["London", "ridiculous", "New York", "don't", "Zürich"]


def loosely(text):
    """As uncased WordPiece gives it back."""
    return text.lower().replace(" ", "").replace("ü", "u")


@pytest.mark.parametrize(
    "name", ["gpt2", "smollm2", "tekken-small", "sentencepiece", "gemma-style", "t5", "bert", "bert-cased"]
)
def test_each_word_is_listed_for_each_position(name):
    tokenizer = load(name)
    for word in WORDS:
        banned = bad_words_ids(tokenizer, word)
        assert len(set(map(tuple, banned))) == len(banned)
        for text in (f"{word} calling", f"fly to {word} now", f"Cities:\n{word}", f"see ({word})", f'"{word}"'):
            said = ids(tokenizer, text)
            assert any(said[i : i + len(row)] == row for row in banned for i in range(len(said))), text
        for row in banned:
            assert not set(row) & set(tokenizer.all_special_ids)
            assert loosely(word) in loosely(tokenizer.decode(row))


def test_the_forms_on_gpt2():
    tokenizer = load("gpt2")
    assert bad_words_ids(tokenizer, ["London", " London ", "London"]) == [[23421], [3576]]
    assert bad_words_ids(tokenizer, []) == []


def test_a_tokenizer_that_adds_a_prefix_space_still_lists_the_bare_form():
    assert [23421] in bad_words_ids(load("gpt2", add_prefix_space=True), "London")


@pytest.mark.parametrize(
    ("name", "words", "error", "cause"),
    [
        ("gpt2", "", ValueError, "empty"),
        ("gpt2", ["fine", " \n"], ValueError, "empty"),
        ("gpt2", [23421], TypeError, "must be a string"),
        ("gpt2", ["\ud800"], ValueError, "surrogate"),
        ("gpt2", ["<|endoftext|>"], ValueError, "cannot spell"),
        ("bert", ["😀"], ValueError, "cannot spell.*😀"),
        ("bert", ["\u200b"], ValueError, "cannot spell"),
        ("t5", ["a鲸"], ValueError, "cannot spell"),
    ],
)
def test_bad_input_is_named(name, words, error, cause):
    with pytest.raises(error, match=cause):
        bad_words_ids(load(name), words)


@pytest.mark.parametrize("name", ["gpt2", "sentencepiece"])
@pytest.mark.parametrize(
    ("word", "casings"),
    [
        ("new York", ["new York", "new york", "New york", "New York", "NEW YORK"]),
        ("DON'T", ["DON'T", "don't", "Don't"]),
        ("jean-luc", ["jean-luc", "Jean-luc", "Jean-Luc", "JEAN-LUC"]),
        ("İstanbul", ["İstanbul", "İSTANBUL", "istanbul", "Istanbul", "ISTANBUL"]),
    ],
)
def test_ignore_case_lists_the_usual_casings(name, word, casings):
    tokenizer = load(name)
    assert sorted(bad_words_ids(tokenizer, word, ignore_case=True)) == sorted(bad_words_ids(tokenizer, casings))


def test_a_casing_that_cannot_be_spelled_is_left_out():
    tokenizer = load("t5")
    with pytest.raises(ValueError, match="cannot spell"):
        bad_words_ids(tokenizer, "FÜR ÎLE Â")
    assert ids(tokenizer, "für île â") in bad_words_ids(tokenizer, "FÜR ÎLE Â", ignore_case=True)

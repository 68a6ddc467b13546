"""What a request to an engine may ask for."""

import itertools
from array import array

import pytest

from tokenizer_compat.bad_words import ban
from tokenizer_compat.engines import requests
from tokenizer_compat.engines.requests import LONGEST_WORD, MOST_WORDS, Request

from .support import load


@pytest.mark.parametrize("arguments", [None, {}, {"other": 1}, {"ban_words": None}, {"ban_words": []}])
def test_no_words_are_no_ban(arguments):
    assert requests.read(arguments) is None


@pytest.mark.parametrize(("given", "meant"), [(True, True), (0, False), (1, True), ("false", False)])
def test_options_are_read_as_a_server_passes_them_on(given, meant):
    arguments = {"ban_words": " New York ", "ban_whole_word": given, "ban_ignore_case": given}
    assert requests.read(arguments) == Request(("New York",), meant, meant)


def test_a_request_at_the_limits_is_taken():
    words = [str(number).ljust(LONGEST_WORD, "x") for number in range(MOST_WORDS)]
    assert requests.read({"ban_words": words}) == Request(tuple(words), True, False)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"ban_words": ["a"] * (MOST_WORDS + 1)}, "at most 1000"),
        ({"ban_words": ["a" * (LONGEST_WORD + 1)]}, "101 characters, and may have 100"),
        ({"ban_words": "a" * 10_000_000}, "10000000 characters"),
        ({"ban_words": 7}, "a string or a list of strings, not int"),
        ({"ban_words": {"a": 1}}, "not dict"),
        ({"ban_words": ["a", 7]}, "must be a string, not int"),
        ({"ban_words": [["a"] * 1000]}, "must be a string, not list"),
        ({"ban_words": ""}, "empty"),
        ({"ban_words": ["\ud800"]}, "surrogate"),
        ({"ban_words": "a", "ban_ignore_case": "maybe" * 1000}, "ban_ignore_case must be true or false"),
        ({"ban_words": "a", "ban_whole_word": [True]}, "ban_whole_word must be true or false"),
    ],
)
def test_a_faulty_request_gets_a_short_error_that_names_the_cause(arguments, cause):
    with pytest.raises(ValueError, match=cause) as caught:
        requests.read(arguments)
    assert len(str(caught.value)) < 200


def test_endless_words_are_refused():
    with pytest.raises(ValueError, match="too many"):
        requests.checked(itertools.repeat("a"), True, False)


def test_what_is_kept_between_requests_is_bounded(monkeypatch):
    lexicon = requests.lexicon_of(load("tekken-small"))
    bans = [requests.ban_for(lexicon, Request((f"the {number}",), False, False)) for number in range(100)]
    assert requests.ban_for(lexicon, Request(("the 99",), False, False)) is bans[99]
    assert requests.ban_for.cache_info().currsize == 32

    def banned_after_each_token():
        return [sorted(itertools.chain(*bans[1].after(requests.recent_in([i])))) for i in range(1000, 3000)]

    expected = banned_after_each_token()
    monkeypatch.setattr(ban, "_MOST_REMEMBERED", 1000)
    bans[1] = ban.Ban(lexicon, ["the 1"], False, False)
    assert banned_after_each_token() == expected
    assert len(bans[1]._after_token) <= 1000 // 50


def test_the_end_of_a_sequence_is_read_across_its_parts():
    recent = requests.recent_in(array("q", [1, 2, 3]), [], [4], (5, 6))
    assert [recent(count) for count in range(1, 9)] == [[1, 2, 3, 4, 5, 6][-count:] for count in range(1, 9)]

"""On vLLM's real SamplingParams."""

import pytest

import tokenizer_compat

from ..support import load

pytestmark = [pytest.mark.heavy, pytest.mark.tokenizer_compat(only=">=5")]


def banned(name, words):
    from vllm.sampling_params import SamplingParams

    tokenizer = load(name)
    tokenizer.max_token_id = len(tokenizer) - 1  # as vLLM's own wrapper has it
    params = SamplingParams(bad_words=words, stop=["London"])
    params.update_from_tokenizer(tokenizer)
    assert params.stop == ["London"]
    return params.bad_words_token_ids


def on_stock(name, words):
    with tokenizer_compat.disabled():
        return banned(name, words)


def test_the_spaced_form_is_added_where_stock_drops_it():
    (spaced,) = load("gpt2").encode(" ridiculous")
    assert [spaced] not in on_stock("gpt2", ["ridiculous", "London"])
    assert banned("gpt2", ["ridiculous", "London"]) == [*on_stock("gpt2", ["ridiculous", "London"]), [spaced]]
    assert tokenizer_compat.status()["vllm_bad_words"].state == "active"


def test_nothing_changes_where_both_forms_are_the_same_or_there_are_no_words():
    assert banned("sentencepiece", ["London"]) == on_stock("sentencepiece", ["London"])
    assert banned("gpt2", None) is None


@pytest.mark.parametrize(
    ("setting", "measure"),
    [("VLLM_MAX_NUM_BAD_WORDS", len), ("VLLM_MAX_BAD_WORDS_TOTAL_TOKENS", lambda rows: sum(map(len, rows)))],
)
def test_forms_are_added_while_they_fit(setting, measure, monkeypatch, said):
    words = ["ridiculous", "beautiful", "magnificent"]
    original = on_stock("gpt2", words)
    cap = measure(original) + 1
    monkeypatch.setenv(setting, str(cap))
    rows = banned("gpt2", words)
    assert (rows[: len(original)], measure(rows)) == (original, cap)
    (warning,) = said()
    assert " 2 forms" in warning
    assert setting in warning


def test_what_stock_refuses_is_still_refused(monkeypatch):
    monkeypatch.setenv("VLLM_MAX_BAD_WORDS_TOTAL_TOKENS", "1")
    with pytest.raises(Exception, match="Too many"):
        banned("gpt2", ["ridiculous"])

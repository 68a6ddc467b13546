import copy
import hashlib
import json
import pickle
from collections import Counter
from functools import cache

import numpy as np
import pytest
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import AddedToken, Regex, decoders, normalizers, pre_tokenizers

import tokenizer_compat
from tokenizer_compat import extend_vocabulary
from tokenizer_compat.vocabulary import chunks, pairs, sentencepiece_pieces

from .checkpoints import folder, variant
from .extension_cases import TEXTS, UNSEEN, extended_and_checked, made_up, merged, pair_counts, rows
from .support import ids, load, round_trip, stock

GENERIC = {"tokenizer_class": "PreTrainedTokenizerFast"}


@cache
def _cut_down(name):
    """Pickled with only its first entries and its letters, which keeps many copies of it quick."""
    tokenizer = load(name)
    spec = json.loads(tokenizer.backend_tokenizer.to_str())
    model, special = spec["model"], [token["content"] for token in spec["added_tokens"]]
    kept = [entry for entry, i in model["vocab"].items() if i < 1800 or entry in special or len(entry) == 1]
    model["vocab"] = {entry: i for i, entry in enumerate(kept)}
    model["merges"] = [pair for pair in model["merges"] if model["vocab"].keys() >= {*pair, "".join(pair)}]
    spec["added_tokens"] = [token | {"id": model["vocab"][token["content"]]} for token in spec["added_tokens"][:5]]
    backend = type(tokenizer.backend_tokenizer).from_str(json.dumps(spec))
    return pickle.dumps(transformers.PreTrainedTokenizerFast(tokenizer_object=backend))


def small(name="gpt2"):
    return pickle.loads(_cut_down(name))


def state(tokenizer):
    return tokenizer.backend_tokenizer.to_str()


@pytest.mark.parametrize("name", ["smollm2", "roberta", "tekken-small", "sentencepiece", "gemma-style"])
def test_every_promise_holds_in_two_calls(name, said):
    tokenizer = load(name)
    length, before = len(tokenizer), sum(map(len, rows(tokenizer, UNSEEN)))
    said()
    first = extended_and_checked(tokenizer, TEXTS, 150)
    second = extended_and_checked(tokenizer, TEXTS, 50)
    assert [token.id for token in first.new_tokens + second.new_tokens] == list(range(length, length + 200))
    assert second.tokens_before == first.tokens_after
    assert sum(map(len, rows(tokenizer, UNSEEN))) < 0.75 * before
    after_a_word = ids(tokenizer, "a")
    for token in first.new_tokens:
        assert tokenizer.decode([*after_a_word, token.id]).strip() == f"a{token.text}".strip()
    assert not said()


@pytest.mark.parametrize(("name", "digest"), [("smollm2", "e8d55fcca3eb"), ("sentencepiece", "dc1330ffaaf1")])
def test_the_result_is_the_same_on_each_release_and_in_any_order(name, digest):
    for texts in (TEXTS, reversed(TEXTS)):
        new_tokens = extend_vocabulary(load(name), texts, 300).new_tokens
        assert hashlib.sha256(json.dumps(new_tokens).encode()).hexdigest()[:12] == digest


@given(st.dictionaries(st.lists(st.integers(0, 2), min_size=2, max_size=9).map(tuple), st.integers(1, 4), max_size=6))
def test_each_merge_is_the_most_frequent_pair(words):
    queue = pairs.Pairs({np.array(word, pairs.SYMBOL).tobytes(): times for word, times in words.items()})
    symbol = 10
    while counts := pair_counts(words):
        pair = queue.take_best()
        assert pairs.occurrences(pair) == counts[pair.left, pair.right] == max(counts.values())
        queue.merge(pair, symbol := symbol + 1)
        words = {merged(word, (pair.left, pair.right), symbol): times for word, times in words.items()}
    assert queue.take_best() is None


PIECES = st.sampled_from([*"aač▁ሀ😀=1'", " ", " ", "  ", "\n", "\r\n", "e\u0301", "<s>", "</s>", "<0x41>", "Ġ", "ko"])
TEXT = st.lists(PIECES, max_size=12).map("".join)


@pytest.mark.parametrize("name", ["qwen-style", "tekken-small", "sentencepiece"])
@settings(max_examples=30)
@given(texts=st.lists(TEXT, min_size=1, max_size=5), unseen=st.lists(TEXT, max_size=5), size=st.integers(0, 30))
def test_any_text(name, texts, unseen, size):
    extended_and_checked(small(name), texts, size, unseen)


def _metaspace(backend):
    backend.normalizer, backend.pre_tokenizer = None, pre_tokenizers.Metaspace(prepend_scheme="first", split=False)
    backend.decoder, backend.model.byte_fallback = decoders.Metaspace(prepend_scheme="first"), False


PIPELINES = {
    "a prefix space": ("gpt2", lambda backend: setattr(backend, "pre_tokenizer", pre_tokenizers.ByteLevel())),
    "merges across spaces": (
        "gpt2",
        lambda backend: setattr(backend, "pre_tokenizer", pre_tokenizers.ByteLevel(False, use_regex=False)),
    ),
    "a normalizer that looks past a space": (
        "gpt2",
        lambda backend: setattr(backend, "normalizer", normalizers.Replace(Regex(", "), ",")),
    ),
    "added tokens that hold or take spaces": (
        "gpt2",
        lambda backend: backend.add_tokens(["ko ko", AddedToken("nje", rstrip=True), AddedToken("sti", lstrip=True)]),
    ),
    "added tokens that start a text anew": (
        "sentencepiece",
        lambda backend: backend.add_tokens([AddedToken("nje", normalized=False), AddedToken("ሰ", single_word=True)]),
    ),
    "Metaspace and an unknown token": ("sentencepiece", _metaspace),
}


@pytest.mark.parametrize("case", PIPELINES)
def test_unusual_pipelines(case):
    name, edit = PIPELINES[case]
    tokenizer = small(name)
    edit(tokenizer.backend_tokenizer)
    texts = [text for text in TEXTS if "ሰ" not in text]  # as an entry, that token is also found inside words
    assert len(extended_and_checked(tokenizer, texts, 100, unseen=["ko ko nje sti", "  ko"]).new_tokens) == 100


def test_a_text_too_large_to_hold_gives_the_same_result(monkeypatch):
    texts = [" ".join(TEXTS), *TEXTS]
    expected = extend_vocabulary(small("sentencepiece"), texts, 100)
    monkeypatch.setattr(chunks, "_STEP", 500)
    monkeypatch.setattr(chunks, "_MOST_HELD", 2000)
    assert extend_vocabulary(small("sentencepiece"), texts, 100) == expected


def test_the_backends_settings_are_kept_and_have_no_say():
    tokenizer = small()
    backend = tokenizer.backend_tokenizer
    backend.enable_truncation(3)
    backend.enable_padding(length=50)
    backend.model.dropout = 0.5
    assert extend_vocabulary(tokenizer, TEXTS, 50) == extend_vocabulary(small(), TEXTS, 50)
    assert (backend.truncation["max_length"], backend.padding["length"], backend.model.dropout) == (3, 50, 0.5)


def test_a_copy_is_left_alone_and_a_pickle_is_extended():
    tokenizer = small()
    twin, before = copy.deepcopy(tokenizer), rows(tokenizer, UNSEEN)
    extend_vocabulary(tokenizer, TEXTS, 50)
    assert rows(twin, UNSEEN) == before != rows(tokenizer, UNSEEN)
    assert rows(pickle.loads(pickle.dumps(tokenizer)), UNSEEN) == rows(tokenizer, UNSEEN)


@pytest.mark.parametrize("texts", [[], [""], ["the"], ["žđ žđ"]])
def test_a_short_text_gives_fewer_and_says_so(texts, said):
    tokenizer = small()
    result = extend_vocabulary(tokenizer, texts, 100)
    (warning,) = said()
    assert f"added {len(result.new_tokens)} new entries, not 100" in warning
    assert result.tokens_after == sum(len(text.split()) for text in texts) == sum(len(ids(tokenizer, t)) for t in texts)


def test_an_entry_has_a_longest_length():
    result = extended_and_checked(small(), ["ž" * 5000], 100, unseen=["ž" * 77])
    assert max(len(token.token) for token in result.new_tokens) == 128


def test_a_merge_never_makes_an_entry_that_is_there_already():
    tokenizer = small()
    tokenizer.add_tokens([AddedToken("qz", single_word=True)])
    result = extended_and_checked(tokenizer, ["qzx qzw qzv qzk"] * 3, 10, unseen=["qz qzj"])
    assert "qz" not in [token.token for token in result.new_tokens]


def test_sentencepiece_gains_missing_characters_and_keeps_digits_and_signs_apart():
    tokenizer = small("sentencepiece")
    result = extended_and_checked(tokenizer, ["ሀገር, 2031 ko2 ሀገር.\n"] * 3, 50)
    assert {"ሀ", "ገ", " ሀገር"} <= {token.text for token in result.new_tokens}
    assert all(token.text.strip().isalpha() for token in result.new_tokens)
    assert [len(token.old_ids) for token in result.new_tokens[:2]] == [3, 3]


def test_gaps_in_the_ids_are_filled_first_so_that_later_tokens_get_ids_of_their_own(tmp_path):
    def edit(spec):
        spec["model"]["vocab"]["<|endoftext|>"] = spec["added_tokens"][0]["id"] = 50260

    tokenizer = load(variant(tmp_path, "gpt2", edit=edit, config=GENERIC))
    result = extended_and_checked(tokenizer, TEXTS, 6)
    assert [token.id for token in result.new_tokens] == [50256, 50257, 50258, 50259, 50261, 50262]
    tokenizer.add_tokens(["<later>"])
    assert ids(tokenizer, "<later>") == [50263]


@pytest.mark.parametrize("name", ["gpt2", "tekken-small", "sentencepiece"])
def test_added_tokens_keep_their_ids_and_text_before_and_after(name, tmp_path, said):
    tokenizer, text = small(name), "kuća, <tool> i međa kopra<later>"
    tokenizer.add_tokens(["kuća", "đ"])
    tokenizer.add_special_tokens({"additional_special_tokens": ["<tool>"]})
    extended_and_checked(tokenizer, TEXTS, 100, unseen=[text, "ku\x07a"])
    assert tokenizer.add_tokens(["međa", "<later>", "kuća"]) == 2
    tokenizer.save_pretrained(tmp_path)
    said()
    for loaded in (load(tmp_path), stock(tmp_path)):
        assert loaded.get_vocab() == tokenizer.get_vocab()
        assert ids(loaded, text) == ids(tokenizer, text)
        assert round_trip(loaded, text).split() == text.split()
    assert not said()


def test_a_word_that_has_lost_its_guard_is_mended_also_once_it_is_an_entry(tmp_path):
    tokenizer = small()
    with tokenizer_compat.disabled():
        tokenizer.add_tokens(["kuća"])
    extend_vocabulary(tokenizer, TEXTS, 10)
    tokenizer.save_pretrained(tmp_path)
    assert round_trip(load(tmp_path), "kuća") == "kuća"


@pytest.mark.parametrize("name", ["qwen-style", "sentencepiece"])
def test_stock_reads_the_saved_folder(name, tmp_path, said):
    tokenizer = load(name)
    tokenizer.add_special_tokens({"additional_special_tokens": ["<|im_end|>"]})
    extend_vocabulary(tokenizer, TEXTS, 200)
    (tmp_path / "config.json").write_bytes((folder(name) / "config.json").read_bytes())
    said()
    tokenizer.save_pretrained(tmp_path)
    assert not said()
    loaded, texts = stock(tmp_path), [*UNSEEN, "ko<|im_end|>"]
    assert loaded.get_vocab() == tokenizer.get_vocab()
    assert rows(loaded, texts) == rows(tokenizer, texts)
    assert loaded.batch_decode(rows(loaded, texts)) == tokenizer.batch_decode(rows(tokenizer, texts))


def test_the_saved_sentencepiece_model_has_the_new_entries_also_when_it_is_saved_in_place(tmp_path):
    from sentencepiece import SentencePieceProcessor

    tokenizer = load(variant(tmp_path, "sentencepiece"))
    tokenizer.add_special_tokens({"pad_token": "<pad>"})
    for size in (300, 200, 0):
        extend_vocabulary(tokenizer, TEXTS, size)
        tokenizer.save_pretrained(tmp_path)
    model = SentencePieceProcessor(model_file=str(tmp_path / "tokenizer.model"))
    assert model.encode(UNSEEN) == rows(tokenizer, UNSEEN)
    assert model.is_control(tokenizer.pad_token_id)
    assert sentencepiece_pieces.extended(model.serialized_model_proto(), load("gpt2").backend_tokenizer) is None
    assert sentencepiece_pieces.extended(b"a tiktoken file", tokenizer.backend_tokenizer) is None


def test_progress_is_reported_by_stage():
    calls = []
    extend_vocabulary(small(), TEXTS, 20, progress=lambda *call: calls.append(call))
    assert list(Counter(stage for stage, _, _ in calls)) == ["reading", "splitting", "learning"]
    assert calls[-1] == ("learning", 20, 20)


def test_whisper_is_told_what_its_generate_makes_of_new_ids(said):
    tokenizer = load("whisper")
    said()
    extended_and_checked(tokenizer, made_up(20), 10, unseen=["<|en|> ko"])
    assert ["timestamp" in warning for warning in said()] == [True]


class TestAFailedCallChangesNothing:
    @staticmethod
    def fails(tokenizer, error, match, texts=TEXTS, size=10, **options):
        before = state(tokenizer)
        with pytest.raises(error, match=match):
            extend_vocabulary(tokenizer, texts, size, **options)
        assert state(tokenizer) == before

    @pytest.mark.parametrize(("name", "kind"), [("bert", "WordPiece"), ("t5", "Unigram")])
    def test_other_models(self, name, kind):
        self.fails(load(name), ValueError, f"its model is {kind}")

    def test_other_kinds_of_bpe(self):
        suffixed, undecodable = small(), small()
        suffixed.backend_tokenizer.model.end_of_word_suffix = "</w>"
        undecodable.backend_tokenizer.decoder = None
        self.fails(suffixed, ValueError, "</w>")
        self.fails(undecodable, ValueError, "decoder")

    def test_what_is_no_fast_tokenizer(self):
        with pytest.raises(TypeError, match="not ByT5Tokenizer"):
            extend_vocabulary(transformers.ByT5Tokenizer(), TEXTS, 10)

    @pytest.mark.parametrize("token", [AddedToken("ZZQ", special=True), "ća"])
    def test_an_added_token_whose_id_other_text_would_get(self, token):
        tokenizer = small("tekken-small")
        tokenizer.add_tokens([token])
        self.fails(tokenizer, ValueError, "add that token afterwards")

    def test_bad_arguments(self):
        tokenizer = small()
        self.fails(tokenizer, TypeError, "not one text", texts="a text")
        self.fails(tokenizer, TypeError, "index 1 is a NoneType", texts=["kopra", None])
        self.fails(tokenizer, ValueError, "index 0 has a lone surrogate", texts=["a\ud800"])
        self.fails(tokenizer, TypeError, "whole number", size=1.5)
        self.fails(tokenizer, ValueError, "cannot be -1", size=-1)
        self.fails(tokenizer, TypeError, "not str", model="gpt2")

    def test_an_interruption(self):
        def texts():
            yield from TEXTS
            raise KeyboardInterrupt

        self.fails(small(), KeyboardInterrupt, None, texts=texts())

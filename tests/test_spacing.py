"""On SentencePiece-style pipelines, a new token keeps the spaces around it, and other text keeps its ids."""

import copy
import pickle

import pytest
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import AddedToken, Tokenizer

from .checkpoints import variant
from .support import LINES, added_token, ids, load, outputs, round_trip

WORDS = ["ferryman", "ferrymen's", "Zorb", "Zorblat", "lat9", "鲸鱼"]


@pytest.fixture(scope="module", params=["t5", "flan-t5", "sentencepiece"])
def original(request):
    return load(request.param, clean_up_tokenization_spaces=False)


@pytest.fixture(scope="module", params=[False, True], ids=["words", "special"])
def expanded(original, request):
    tokenizer = copy.deepcopy(original)
    assert tokenizer.add_tokens(WORDS, special_tokens=request.param) == len(WORDS)
    return tokenizer


@settings(max_examples=150)
@given(st.lists(st.sampled_from([*WORDS, " ", " ", "'s", "the", ",", "x"]), max_size=8))
def test_any_text_with_them_comes_back(expanded, parts):
    text = " ".join("".join(parts).split())
    assert round_trip(expanded, text) == text
    assert all(expanded.convert_tokens_to_ids(part) in ids(expanded, f"x{part}, y") for part in set(parts) & set(WORDS))


def test_other_text_keeps_its_ids_and_its_offsets(original, expanded):
    texts = ["a </s> b</s>c  ", "a\u3000b\x85c\u2028 d", "a <extra_id_0> b<extra_id_1>c"]
    assert outputs(expanded, texts) == outputs(original, texts)


def test_it_lives_in_the_backend(expanded):
    text = "the ferryman's Zorblat9 a鲸鱼"
    for backend in (Tokenizer.from_str(expanded.backend_tokenizer.to_str()), pickle.loads(pickle.dumps(expanded))):
        assert ids(backend, text) == ids(expanded, text)


def test_xlm_roberta_and_the_one_warning(said):
    tokenizer = copy.copy(load("xlm-roberta"))
    said()
    tokenizer.add_tokens(["ferryman"]), tokenizer.add_special_tokens({"additional_special_tokens": ["<dock>"]})
    text = "the ferryman's <dock> boat<dock>s"
    assert round_trip(tokenizer, text) == text
    assert tokenizer.decode(ids(tokenizer, text), skip_special_tokens=True) == "the ferryman's  boats"
    assert ["ferryman" in warning for warning in said()] == [True]


def test_a_special_token_at_the_start_gets_no_space_before_it():
    tokenizer = load("sentencepiece")
    tokenizer.add_special_tokens({"additional_special_tokens": ["<|im_start|>"], "pad_token": "<unk>"})
    assert tokenizer.tokenize("<|im_start|>user a<unk>b") == ["<|im_start|>", "user", "▁a", "<unk>", "▁b"]


def test_flags_keep_their_meaning():
    tokenizer = load("t5", clean_up_tokenization_spaces=False)
    tokenizer.add_tokens([AddedToken("ferry", single_word=True), AddedToken("<l>", lstrip=True)])
    assert "ferry" not in tokenizer.tokenize("ferryboat")
    assert [round_trip(tokenizer, text) for text in ("a ferry's ferryboat", "a <l>b")] == [
        "a ferry's ferryboat",
        "a<l>b",
    ]


def test_tokens_that_the_file_had_keep_their_ids_and_their_text(tmp_path):
    def edit(spec):
        spec["added_tokens"] += [added_token(32100, "oldword"), added_token(32101, "a-ferry-b")]

    source = variant(tmp_path, "t5", edit=edit)
    before, tokenizer = (load(source, transformers.PreTrainedTokenizerFast) for _ in range(2))
    tokenizer.add_tokens(["ferry"])
    for text in ["an oldword's oldword too", *LINES[1:5]]:
        assert ids(tokenizer, text) == ids(before, text)
    assert round_trip(tokenizer, "a-ferry-b") == "a-ferry-b"

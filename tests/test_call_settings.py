"""A call's truncation and padding belong to that call."""

import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from tokenizers import pre_tokenizers

from .checkpoints import read
from .support import fast_class, from_file, load, round_trip

TEXT = "the ferry is late " * 40


@pytest.fixture
def eager_switching():
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(interval)


@pytest.mark.parametrize("more", [{}, {"return_offsets_mapping": True}, {"return_length": True}])
def test_threads_get_their_own_lengths(eager_switching, more):
    tokenizer = load("bert")
    calls = [{"truncation": True, "max_length": 8}, {"padding": "max_length", "max_length": 200}, {}]

    def lengths(options):
        return {len(tokenizer(TEXT, **options, **more)["input_ids"]) for _ in range(150)}

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lengths, calls)) == [{8}, {200}, {162}]


def test_no_call_waits_for_another():
    """One call is held inside the backend while others, with its settings and with other ones, run to their end."""
    tokenizer, inside, done = load("bert"), threading.Event(), threading.Event()

    class Holding:
        def pre_tokenize(self, pieces):
            if pieces.get_splits()[0][0] == "hold":
                inside.set()
                assert done.wait(20)

    tokenizer.backend_tokenizer.pre_tokenizer = pre_tokenizers.PreTokenizer.custom(Holding())
    with ThreadPoolExecutor(1) as pool:
        held = pool.submit(tokenizer, "hold", truncation=True, max_length=8)
        assert inside.wait(20)
        assert [len(tokenizer("a", truncation=True, max_length=n).input_ids) for n in (8, 2)] == [3, 2]
        done.set()
        assert len(held.result().input_ids) == 3


@pytest.mark.parametrize("name", ["smollm2", "mpnet"])
def test_what_is_saved_or_pickled_is_what_the_file_had(name, tmp_path):
    tokenizer = load(name)
    pickled, limits = pickle.dumps(tokenizer), (tokenizer._tokenizer.truncation, tokenizer._tokenizer.padding)
    tokenizer(["a b c", "d"], truncation=True, max_length=3, padding=True, split_special_tokens=True)
    tokenizer.tokenize("a")
    assert pickle.dumps(tokenizer) == pickled
    tokenizer.save_pretrained(tmp_path)
    saved = read(tmp_path / "tokenizer.json")
    assert (bool(saved["truncation"]), bool(saved["padding"])) == tuple(map(bool, limits)) == (name == "mpnet",) * 2


def test_or_what_the_user_set_on_the_backend(tmp_path):
    tokenizer = load("bert")
    tokenizer.backend_tokenizer.enable_truncation(7)
    assert len(tokenizer(TEXT).input_ids) == 162
    tokenizer.save_pretrained(tmp_path)
    assert read(tmp_path / "tokenizer.json")["truncation"]["max_length"] == 7


def test_a_class_that_calls_the_backend_itself():
    tokenizer = load("roberta", fast_class("LayoutLMv3Tokenizer"))
    for each in (tokenizer, pickle.loads(pickle.dumps(tokenizer))):
        assert len(each(["a", "b", "c"], boxes=[[1] * 4] * 3, truncation=True, max_length=4)["bbox"]) == 4
        assert each.backend_tokenizer.truncation is None


def test_a_call_sees_each_change_to_the_backend():
    tokenizer, options = load("bert"), {"truncation": True, "max_length": 9, "return_offsets_mapping": True}
    assert tokenizer("Zorb A", **options).tokens() == ["[CLS]", "z", "##or", "##b", "a", "[SEP]"]
    tokenizer.backend_tokenizer.add_tokens(["zorb"])
    assert tokenizer("Zorb A", **options).tokens() == ["[CLS]", "zorb", "a", "[SEP]"]
    tokenizer.backend_tokenizer.normalizer.lowercase = False
    tokenizer.backend_tokenizer.post_processor = from_file("gpt2").post_processor
    assert tokenizer("zorb A", **options).tokens() == ["zorb", "[UNK]"]


def test_threads_that_add_tokens_lose_nothing(eager_switching):
    tokenizer, words = load("gpt2"), [f"kuć{i}x" for i in range(200)]
    with ThreadPoolExecutor(3) as pool:
        assert sum(pool.map(lambda word: tokenizer.add_tokens([word]), words)) == 200
    assert [round_trip(tokenizer, word) for word in words] == words


@pytest.mark.parametrize("name", ["bert", "roberta", "deepseek-style"])
@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("question", [[], ["why?"]])
def test_overflow_windows_cover_the_text(name, side, question):
    tokenizer = load(name, truncation_side=side, pad_token="[PAD]" if name == "bert" else "<unk>")
    options = {"max_length": 16, "stride": 3, "padding": True, "return_overflowing_tokens": True}
    found = tokenizer(*question, TEXT.strip(), truncation="only_second" if question else True, **options)
    spans = {
        span
        for window in found.encodings
        for span, sequence in zip(window.offsets, window.sequence_ids, strict=True)
        if sequence == len(question)
    }
    assert len(spans) == len(tokenizer.tokenize(TEXT.strip()))
    assert set(map(len, found.input_ids)) == {16}

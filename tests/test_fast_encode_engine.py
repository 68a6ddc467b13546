"""When the engine is built and trusted, and that it follows every change, thread and fork."""

import copy
import gc
import pickle
import sys
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from unittest import mock

import pytest
from tokenizers import Tokenizer, normalizers, pre_tokenizers, processors

import tokenizer_compat
from tokenizer_compat.encoding import engine

from .checkpoints import folder
from .fast_encoding import MEGABYTE, assert_same, needs_fastokens, on_fastokens, path_of, plain, slowly, warm
from .support import ROOT, from_file, load, run_python

pytestmark = needs_fastokens
TEXT = "The Ferryman is late, <x> 42"


def test_a_small_program_builds_nothing():
    script = """
        import sys, threading, tokenizer_compat, transformers
        tokenizer = transformers.AutoTokenizer.from_pretrained(sys.argv[1])
        tokenizer(["the ferry is late " * 50] * 1000)
        print("fastokens" in sys.modules, "tokenizer_compat" in [thread.name for thread in threading.enumerate()])
    """
    assert run_python(script, folder("gpt2")).stdout == "False False\n"


def test_no_call_waits_for_the_build(monkeypatch):
    may_go_on, build = threading.Event(), engine._from_json
    monkeypatch.setattr(engine, "_from_json", lambda *args: may_go_on.wait(60) and build(*args))
    tokenizer = load("gpt2")
    tokenizer(MEGABYTE)
    assert_same(tokenizer, TEXT)
    assert "is being built" in path_of(tokenizer)
    may_go_on.set()
    assert path_of(warm(tokenizer)) == "fastokens"


def test_the_backend_is_idle_once_the_engine_is_there():
    tokenizer = on_fastokens("gpt2")
    calls = [partial(tokenizer, TEXT), partial(tokenizer, [TEXT] * 9), partial(tokenizer.encode, TEXT, TEXT)]
    expected = [plain(call()) for call in calls]
    with mock.patch.object(Tokenizer, "encode_batch_fast") as backend_call:
        assert [plain(call()) for call in calls] == expected
    backend_call.assert_not_called()


def test_an_engine_that_disagrees_is_not_trusted(monkeypatch):
    import fastokens

    wrong = fastokens.Tokenizer.from_file(str(folder("smollm2") / "tokenizer.json"))
    monkeypatch.setattr(engine, "_from_json", lambda *args: wrong)
    tokenizer = warm(load("gpt2"))
    assert "fastokens gives other ids for" in path_of(tokenizer)
    assert tokenizer.encode(TEXT) == from_file("gpt2").encode(TEXT).ids


def test_explain_says_why_not():
    assert path_of(load("bert")) == "the backend, since fastokens has no WordPiece model"
    assert "after 1 MB" in path_of(load("gpt2"))
    with mock.patch.dict(sys.modules, fastokens=None):
        assert "does not take it" in path_of(warm(load("gpt2")))


def in_place(component, **values):
    return lambda t: [setattr(getattr(t.backend_tokenizer, component), *item) for item in values.items()]


def on_backend(name, value):
    return lambda t: setattr(t.backend_tokenizer, name, value)


def shorter(method):
    return lambda self, *args, **kwargs: method(self, *args, **kwargs | {"max_length": 3})


CHANGES = {
    "add_tokens": lambda t: t.add_tokens(["Ferryman"]),
    "add_special_tokens": lambda t: t.add_special_tokens({"pad_token": "<x>"}),
    "tokens for the backend": lambda t: t.backend_tokenizer.add_tokens(["late"]),
    "normalizer": on_backend("normalizer", normalizers.Lowercase()),
    "pre_tokenizer": on_backend("pre_tokenizer", pre_tokenizers.Whitespace()),
    "post_processor": on_backend("post_processor", processors.BertProcessing(("a", 64), ("b", 65))),
    "model": lambda t: setattr(t.backend_tokenizer, "model", from_file("roberta").model),
    "a flag in place": in_place("pre_tokenizer", add_prefix_space=True),
    "the model in place": in_place("model", dropout=1.0),
    "backend": lambda t: setattr(t, "_tokenizer", from_file("smollm2")),
    "pad_token": lambda t: setattr(t, "pad_token", "!"),
    "sides": lambda t: vars(t).update(padding_side="left", truncation_side="left"),
    "model_max_length": lambda t: setattr(t, "model_max_length", 4),
    "model_input_names": lambda t: t.model_input_names.append("token_type_ids"),
    "a method": lambda t: setattr(
        t, "_get_padding_truncation_strategies", partial(shorter(type(t)._get_padding_truncation_strategies), t)
    ),
    "a method of the class": lambda t: setattr(
        type(t), "_get_padding_truncation_strategies", shorter(type(t)._get_padding_truncation_strategies)
    ),
    "a method of the backend": lambda t: setattr(
        t.backend_tokenizer, "encode_batch", from_file("smollm2").encode_batch
    ),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_is_seen_at_once(change):
    tokenizer = load("gpt2", pad_token="<|endoftext|>", model_input_names=["input_ids", "attention_mask"])
    tokenizer.__class__ = type("Own", (type(tokenizer),), {})
    calls = [(TEXT, {"truncation": True}), (TEXT, {"truncation": True, "max_length": 7})]
    calls.append(([TEXT, "a", "b"], {"padding": True, "return_tensors": "np"}))
    assert path_of(warm(tokenizer)) == "fastokens"
    before = [[plain(tokenizer(text, **options)) for text, options in calls] for _ in range(3)][-1]
    CHANGES[change](tokenizer)
    after = [plain(tokenizer(text, **options)) for text, options in calls]
    assert before != after == [plain(slowly(tokenizer, text, **options)) for text, options in calls]


def test_copies_that_share_a_backend_keep_their_own_settings():
    tokenizer = on_fastokens("gpt2")
    other = copy.copy(tokenizer)
    other.truncation_side = "left"
    for each in (tokenizer, other) * 2:
        assert_same(each, TEXT, truncation=True, max_length=3)


def test_a_pickle_is_as_before_and_the_engine_is_freed():
    tokenizer = load("gpt2")
    before = pickle.dumps(tokenizer)
    assert_same(warm(tokenizer), TEXT, truncation=True, max_length=3)
    assert pickle.dumps(tokenizer) == before
    references = [weakref.ref(each) for each in gc.get_objects() if type(each) is engine.Engine and each.encode]
    del tokenizer
    gc.collect()
    assert any(reference() is None for reference in references)


def test_uninstall_ends_it(reinstall):
    tokenizer = on_fastokens("gpt2")
    call = tokenizer.__call__
    expected = [call(TEXT) for _ in range(3)][-1]
    tokenizer_compat.uninstall()
    assert call(TEXT) == expected
    tokenizer.add_tokens(["Ferryman"])
    assert call(TEXT) == tokenizer(TEXT) != expected


def test_threads_while_it_is_built_and_changed():
    tokenizer, texts = load("gpt2"), [f"{TEXT} {i} " * 40 for i in range(20)]
    expected = [encoding.ids for encoding in from_file("gpt2").encode_batch(texts)]

    def work(length):
        options = {"truncation": True, "max_length": length}
        rows = [ids[:length] for ids in expected]
        return all(
            tokenizer(texts, **options)["input_ids"] == rows and tokenizer.encode(texts[0], **options) == rows[0]
            for _ in range(40)
        )

    with ThreadPoolExecutor(3) as pool:
        assert all(pool.map(work, [5, 50, 500]))
        assert path_of(warm(tokenizer)) == "fastokens"
        results = pool.map(work, [5, 50, 500])
        tokenizer.backend_tokenizer.post_processor = processors.ByteLevel()
        assert all(results)


@pytest.mark.skipif(sys.platform == "win32", reason="needs fork")
@pytest.mark.parametrize("when", ["while it is built", "after use"])
def test_fork(when):
    script = """
        import multiprocessing, sys, tokenizer_compat
        from tests.fast_encoding import MEGABYTE, path_of, wait_for_builds
        from tests.support import load
        tokenizer = load("gpt2")
        inputs = ["Hi", MEGABYTE, " ".join(MEGABYTE[:300])]
        def work(_):
            return [tokenizer(given, verbose=False)["input_ids"] for given in inputs], path_of(tokenizer)
        expected = work(0)[0]
        if sys.argv[1] == "after use":
            wait_for_builds()
            work(0)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(pool.map_async(work, range(4)).get(120) == [(expected, "fastokens")] * 4)
    """
    assert run_python(script, when, cwd=ROOT, FASTOKENS_BPE_THREADS="4").stdout == "True\n"


@pytest.mark.parametrize("options", [{}, {"return_tensors": "np"}, {"truncation": True, "max_length": 2}])
def test_calls_leak_nothing(options):
    tokenizer = on_fastokens("roberta")

    def blocks_after_calls():
        for _ in range(3000):
            tokenizer(TEXT, **options), tokenizer.encode(TEXT, **options), tokenizer("", **options)
            tokenizer([TEXT + "<mask>"] * 5, **options)
        gc.collect()
        return sys.getallocatedblocks()

    blocks_after_calls()
    assert -blocks_after_calls() + blocks_after_calls() < 500

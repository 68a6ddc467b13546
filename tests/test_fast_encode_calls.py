"""A call gives the same result or error with the fast path as without it."""

import copy
import logging
import pickle
import random
from functools import cache
from importlib.util import find_spec

import pytest
from tokenizers import processors

from .checkpoints import variant
from .fast_encoding import assert_same, needs_fastokens, on_fastokens, plain, slowly, warm
from .lines import LINES
from .support import load

TEXTS = [
    "",
    " ",
    "Hi",
    "The ferry is late.",
    "kuća 😀 中文",
    "one two three four five six seven " * 4,
    "<s>Hi",
    "a\ud800",
]
CHOICES = {
    "add_special_tokens": [True, False, False, 1],
    "padding": [True, True, False, "longest", "max_length", "max_length", "do_not_pad", 1, "wrong"],
    "truncation": [True, True, False, "only_first", "only_second", "longest_first", "do_not_truncate", 1],
    "max_length": [None, 0, 1, 2, 3, 5, 8, 8, 9, 16, 64, 8.0, True, -1],
    "pad_to_multiple_of": [None, 1, 4, 8],
    "padding_side": [None, "left", "right"],
    "return_tensors": [None, "np", "np", "np", "wrong", *["pt"] * 3 * bool(find_spec("torch"))],
    "return_token_type_ids": [True, False, None],
    "return_attention_mask": [True, False, None],
    "return_special_tokens_mask": [True, False],
    "return_offsets_mapping": [True, False],
    "return_length": [True, False],
}
RARE = {
    "stride": [0, 2],
    "text_pair_target": [None, "Nein"],
    "verbose": [False],
    "split_special_tokens": [True, False],
    "return_overflowing_tokens": [True, False],
    "is_split_into_words": [False, True, 1],
    "text_target": [None, "Ja", ["Ja", "Nein doch"]],
    "unknown": [1],
}


@cache
def ready(name):
    tokenizer = load("gpt2" if name == "typed" else name)
    if name == "typed":
        tokenizer.backend_tokenizer.post_processor = processors.TemplateProcessing(
            single="a:1 b $A c", pair="a $B:1 b:0 c:1 $A:0", special_tokens=[("a", 64), ("b", 65), ("c", 66)]
        )
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    return warm(tokenizer)


def random_call(choose):
    def texts(count):
        return choose.choices(TEXTS[:-1] if choose.random() < 0.98 else TEXTS, k=count)

    count = choose.choice([None, None, None, 0, 1, 2, 3, 7])
    args = [texts(1)[0] if count is None else choose.choice([list, tuple])(texts(count)) for _ in "ab"]
    options = {name: choose.choice(values) for name, values in CHOICES.items() if choose.random() < 0.3}
    options |= {name: choose.choice(values) for name, values in RARE.items() if choose.random() < 0.07}
    if choose.random() < 0.4:
        options |= {"padding": True, "return_tensors": "np"}
    if choose.random() < 0.3:
        options |= {"truncation": True, "max_length": choose.choice([4, 7, 12])}
    return args[: choose.choice([1, 1, 2])], options


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["gpt2", "roberta", "sentencepiece", "typed", "bert", "t5", "whisper"])
def test_seeded_calls(name, capfd):
    tokenizer, choose = ready(name), random.Random(name)
    for _ in range(1200):
        tokenizer.padding_side, tokenizer.truncation_side = choose.choices(["right", "right", "left"], k=2)
        args, options = random_call(choose)
        assert_same(tokenizer, *args, method=choose.choice(["__call__"] * 3 + ["encode"]), **options)


@pytest.mark.parametrize(
    ("args", "options"),
    [
        ((), {}),
        ((None,), {}),
        ((5,), {}),
        ((b"a",), {}),
        (([["a", "b"]],), {}),
        (([("a", "b"), ("c", "d")],), {}),
        ((["a", None],), {}),
        ((["a", "b"], ["c"]), {}),
        ((["a"], "c"), {}),
        (("a", ["c"]), {}),
        (("a", None, None, None, False), {}),
        ((), {"text": "a", "text_pair": "b"}),
        ((), {"text_target": "a"}),
        (("a",), {"text": "b"}),
        ((None,), {"text_target": None}),
        *(
            (args, {"is_split_into_words": True})
            for args in [("a",), ([],), ([[]],), (["a"], []), (["a"], ["b"]), ([["a"], ["b", "c"]],), ([[1]],)]
        ),
        (([["a"]], [["b"]]), {"is_split_into_words": True, "padding": True, "return_tensors": "np"}),
        (("a b c d e f g",), {"return_overflowing_tokens": True, "truncation": True, "max_length": 5, "stride": 1}),
    ],
)
@pytest.mark.parametrize("method", ["__call__", "encode", "tokenize"])
def test_odd_arguments(args, options, method):
    for name in ("gpt2", "bert"):
        assert_same(ready(name), *args, method=method, **options)


@pytest.mark.parametrize("name", ["gpt2", "roberta", "sentencepiece", "bert", "t5"])
def test_tokenize(name):
    for text in [*TEXTS, *LINES, "so  <mask> far"]:
        assert_same(ready(name), text, method="tokenize")


@pytest.mark.parametrize("method", ["__call__", "encode"])
@pytest.mark.parametrize("padding", [False, True])
def test_an_empty_array_has_stocks_type(method, padding):
    for text in ("a", "a", "", ["", ""]):
        assert_same(ready("gpt2"), text, method=method, padding=padding, return_tensors="np")


def details(result):
    rows = range(len(result.encodings))
    return [
        type(result.encodings),
        result.is_fast,
        [(result.tokens(i), result.word_ids(i), result.sequence_ids(i), result[i].offsets) for i in rows],
        (result.char_to_token(0, 1), result.token_to_chars(0, 1), result.word_to_tokens(0, 0)),
    ]


@pytest.mark.parametrize("name", ["gpt2", "roberta", "bert"])
@pytest.mark.parametrize("args", [("The ferry",), ("The ferry", "is late"), (["The ferry is late", "Hi", "so"],)])
def test_what_the_backend_works_out_later(name, args):
    tokenizer, options = ready(name), {"padding": True, "truncation": True, "max_length": 6}
    expected = details(slowly(tokenizer, *args, **options))
    for change in (lambda result: result, copy.copy, copy.deepcopy, lambda result: pickle.loads(pickle.dumps(result))):
        assert details(change(tokenizer(*args, **options))) == expected
    assert b"tokenizer_compat" not in pickle.dumps(tokenizer(*args, **options))


@needs_fastokens
def test_a_result_keeps_its_tokens_when_the_tokenizer_and_the_texts_change():
    tokenizer, texts = on_fastokens("gpt2"), ["ferryman rows", "so"]
    expected = [details(slowly(tokenizer, given)) for given in (texts, texts[0], texts[0])]
    results = [tokenizer(given) for given in (texts, texts[0], texts[0])]
    texts[0] = "other"
    tokenizer.add_tokens(["ferryman"])
    tokenizer.backend_tokenizer.pre_tokenizer.add_prefix_space = True
    assert list(map(details, results)) == expected


def test_a_chat():
    tokenizer, chat = ready("smollm2"), [{"role": "user", "content": "Who rows?"}]
    text = tokenizer.apply_chat_template(chat, tokenize=False)
    found = tokenizer.apply_chat_template(chat, return_dict=True, return_tensors="np")
    assert plain(found) == plain(slowly(tokenizer, text, add_special_tokens=False, return_tensors="np"))


def test_a_text_past_the_models_length_is_warned_of(caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("transformers"), "propagate", True)
    tokenizer = warm(load("gpt2", model_max_length=4))
    for text in ("a", "a", "a b c d e f"):
        tokenizer(text)
    assert "(6 > 4)" in caplog.text


def test_results_share_nothing():
    tokenizer = ready("roberta")
    for options in ({}, {"return_tensors": "np"}):
        for _ in range(3):
            for row in tokenizer("Hi", **options).values():
                row[0] = 7
        assert_same(tokenizer, "Hi", **options)


def test_a_bos_that_the_file_doubles_stays_and_is_logged_once(tmp_path, said):
    tokenizer = load(variant(tmp_path, "sentencepiece"))
    said()
    tokenizer("Hi"), tokenizer("<s>Hi", add_special_tokens=False)
    assert not said()
    assert [tokenizer.encode("<s>Hi")[:2] for _ in range(3)] == [[1, 1]] * 3
    (message,) = said()
    assert "add_special_tokens=False" in message

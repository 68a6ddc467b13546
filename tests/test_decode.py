"""`decode` and `batch_decode` run in C, and cannot be told from stock's."""

import array
import copy
import gc
import inspect
import os
import pickle
import random
import sys
import threading
import types
import weakref
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy
import pytest
import transformers
import wrapt
from tokenizers import Tokenizer, decoders, models, trainers

import tokenizer_compat

from . import decode_fuzzer, support
from .checkpoints import ALPHABET, variant
from .support import LINES, fast_class, ids

ROW = [464, 2068, 764, 50256, 165, 229]


def load(*args, **kwargs):
    """Load, and get past the first ids, which go to stock."""
    tokenizer = support.load(*args, **kwargs)
    tokenizer.decode([0] * 2000)
    return tokenizer


@pytest.fixture(scope="module")
def gpt2():
    return load("gpt2")


def runs_in_c(call):
    frames = []
    call()
    sys.setprofile(lambda frame, event, _: event == "call" and frames.append(frame.f_code.co_name))
    try:
        call()
    finally:
        sys.setprofile(None)
    return "_decode" not in frames


def outcome(call):
    try:
        return call()
    except Exception as error:
        return type(error), str(error)


def on_stock(tokenizer, name, *args, **kwargs):
    with mock.patch.dict(vars(tokenizer), _decode=types.MethodType(type(tokenizer)._decode, tokenizer)):
        return outcome(lambda: getattr(tokenizer, name)(*args, **kwargs))


@pytest.mark.parametrize(
    "name", ["gpt2", "smollm2", "tekken-small", "sentencepiece", "gemma-style", "t5", "xlm-roberta", "bert"]
)
def test_real_vocabularies_on_random_ids_and_real_text(name):
    tokenizer, rng = load(name), random.Random(0)
    rows = [rng.choices(range(len(tokenizer) + i % 2 * 50), k=rng.choice([1, 7, 300])) for i in range(60)]
    rows += [tokenizer.encode(line) for line in LINES]
    for skip in (False, True):
        assert tokenizer.batch_decode(rows, skip_special_tokens=skip) == on_stock(tokenizer, "batch_decode", rows, skip)
        assert runs_in_c(lambda skip=skip: tokenizer.decode(rows[60], skip_special_tokens=skip))
    assert runs_in_c(lambda: tokenizer.batch_decode(numpy.array([rows[60]] * 2)))


def test_text_with_one_wrong_byte_at_any_place(gpt2):
    rng, byte_ids = random.Random(0), gpt2.convert_tokens_to_ids(list(ALPHABET))
    for _ in range(20_000):
        text = bytearray(
            "".join(rng.choices("a\x7f\x80é\u07ff\u0800鲸\ud7ff\ue000\uffff", k=rng.randint(1, 24))).encode()
        )
        text[rng.randrange(len(text))] = rng.choice(decode_fuzzer.BYTES)
        assert gpt2.decode([byte_ids[byte] for byte in text]) == text.decode(errors="replace")


@pytest.mark.parametrize("name", ["gpt2", "sentencepiece"])
@pytest.mark.parametrize("parts", ["aéć😀", "😀ćéa", "a=", "=a"])
def test_a_long_text_whose_characters_change_on_the_way(name, parts):
    tokenizer = load(name)
    text = "".join(f"x {part}" * 9_000 if part != "=" else part * 400_000 for part in parts)
    row = ids(tokenizer, text)
    assert [tokenizer.decode(given) for given in (row, row, numpy.array(row))] == [text] * 3


@pytest.mark.parametrize("name", ["gpt2", "sentencepiece"])
@pytest.mark.parametrize("length", [100, 3000])
def test_ascii_text_with_a_few_other_tokens_at_any_place(name, length):
    tokenizer, rng = load(name), random.Random(0)
    plain = ids(tokenizer, "The ferry is late, as it always is. " * 400)[:length]
    others = [i for text in ("é", " ć", "’", "鲸", "😀", "𓀀") for i in ids(tokenizer, text)]
    for _ in range(300):
        row, start = plain[: length - rng.randrange(8)], rng.randrange(len(others))
        at = rng.choice([0, len(row), rng.randrange(len(row))])
        row[at:at] = others[start : start + rng.randint(1, 4)]
        found = tokenizer.decode(row)
        assert found == tokenizer.backend_tokenizer.decode(row, False)  # a str that is stored too wide is unequal


INPUTS = [
    *(0, 464, -100, 2**31, 2**32, 2**70, True, 1.0, None, "ab", b"ab", range(3), {1}, array.array("i", ROW)),
    *(
        [],
        (),
        [[]],
        [[], ROW],
        ROW,
        tuple(ROW),
        [ROW, tuple(ROW)],
        [[ROW]],
        [ROW, 1],
        [1, ROW],
        [True],
        [1.0],
        [None],
        ["1"],
    ),
    *(
        [1, -100],
        [[1], [-100]],
        [1, 60_000, 2**32 - 1],
        [2**32],
        list(numpy.array(ROW)),
        {"input_ids": ROW},
        {"input_ids": [ROW]},
    ),
    *(numpy.int64(464), numpy.uint8(3), numpy.int8(-1), numpy.float32(1), numpy.bool_(True), numpy.array(464)),
    *(numpy.array([1, 2, 100], dtype) for dtype in "i1 u1 i2 u2 i4 u4 i8 u8 >i4 >u8 f4 ? O M8[s]".split()),
    *(
        numpy.array(ROW)[::-2],
        numpy.array([ROW, ROW[::-1]]).T,
        numpy.array([[ROW]]),
        numpy.array([1, -100]),
        numpy.array([2**32]),
    ),
    *(numpy.zeros(shape, int) for shape in (0, (0, 3), (3, 0))),
    *(numpy.frombuffer(b"\0" + numpy.array(ROW).tobytes(), int, offset=1), numpy.ma.array(ROW, mask=[1, 0] * 3)),
    *([numpy.array(ROW), numpy.array(ROW[:2])], [numpy.array(1), numpy.array(2)], [numpy.array([ROW])]),
]
OPTIONS = [
    ((), {}),
    ((True,), {}),
    ((True, True), {}),
    ((True,), {"skip_special_tokens": True}),
    *(((), {"skip_special_tokens": value}) for value in (True, 1, None)),
    *(((), {"clean_up_tokenization_spaces": value}) for value in (True, False, None, 1)),
    ((), {"spaces_between_special_tokens": False, "unheard_of": 1}),
]


@pytest.mark.parametrize("method", ["decode", "batch_decode"])
@pytest.mark.parametrize(("name", "cleans_up"), [("gpt2", False), ("gpt2", True), ("t5", True), ("bert", True)])
def test_every_kind_of_input_gives_stocks_output_or_stocks_error(method, name, cleans_up):
    tokenizer = load(name, clean_up_tokenization_spaces=cleans_up)
    for given in [*INPUTS, [ids(tokenizer, "a , b 's")]]:
        for args, kwargs in OPTIONS:
            fast = outcome(lambda: getattr(tokenizer, method)(given, *args, **kwargs))  # noqa: B023
            assert fast == on_stock(tokenizer, method, given, *args, **kwargs), (given, args, kwargs)
    for kwargs in ({}, {"token_ids": ROW}, {"sequences": [ROW]}):
        assert outcome(lambda: getattr(tokenizer, method)(**kwargs)) == on_stock(tokenizer, method, **kwargs)  # noqa: B023


class TestOverrides:
    @pytest.mark.parametrize("name", ["decode", "_decode"])
    def test_a_subclass_an_instance_and_a_later_patch_are_all_heeded(self, name):
        def shout(self, *args, **kwargs):
            result = getattr(base, name)(self, *args, **kwargs)
            return result.upper() if isinstance(result, str) else [text.upper() for text in result]

        base = fast_class("GPT2Tokenizer")
        tokenizer = load("gpt2", type("Sub", (base,), {}))
        assert tokenizer.batch_decode([[464]]) == ["The"] == [tokenizer.decode([464])]
        setattr(type(tokenizer), name, shout)
        assert tokenizer.batch_decode([[464]]) == ["THE"] == [tokenizer.decode([464])]
        delattr(type(tokenizer), name)
        assert tokenizer.batch_decode([[464]]) == ["The"] == [tokenizer.decode([464])]
        setattr(tokenizer, name, shout.__get__(tokenizer))
        assert tokenizer.batch_decode([[464]]) == ["THE"] == [tokenizer.decode([464])]

    def test_own_clean_up_and_a_wrapped_backend(self):
        tokenizer = load("t5")
        assert tokenizer.decode([8]) == "the"
        with mock.patch.object(tokenizer, "clean_up_tokenization", str.upper, create=True):
            assert tokenizer.decode([8]) == "THE"
        with mock.patch.object(Tokenizer, "decode", return_value="class"):
            assert tokenizer.decode([8]) == "class"
        tokenizer.backend_tokenizer.decode = lambda *args, **kwargs: "instance"  # as CLIP does
        assert tokenizer.decode([8]) == "instance"

    def test_whisper_keeps_its_own_decode(self):
        tokenizer = load("whisper")
        row = [*ids(tokenizer, "hi"), tokenizer.convert_tokens_to_ids("<|1.00|>")]
        assert tokenizer.batch_decode([row]) == ["hi"]

    @pytest.mark.parametrize("name", ["decode", "batch_decode"])
    def test_they_look_like_stocks_and_can_be_wrapped_or_mocked(self, name, gpt2, monkeypatch):
        cls, method = type(gpt2), getattr(gpt2, name)
        original = getattr(cls, name).__wrapped__
        assert inspect.ismethod(method)
        assert inspect.signature(method) == inspect.signature(original.__get__(gpt2))
        assert (method.__name__, method.__doc__, inspect.getsource(method)) == (
            name,
            original.__doc__,
            inspect.getsource(original),
        )
        with mock.patch.object(cls, name, autospec=True, return_value="mocked") as mocked:
            assert getattr(gpt2, name)([1]) == "mocked"
        mocked.assert_called_once_with(gpt2, [1])
        wrapper = wrapt.FunctionWrapper(getattr(cls, name), lambda wrapped, _, args, kwargs: [wrapped(*args, **kwargs)])
        monkeypatch.setattr(transformers.PreTrainedTokenizerBase, name, wrapper)
        assert getattr(gpt2, name)([[464]] if name == "batch_decode" else [464]) in (["The"], [["The"]])


class TestTheBoundMethod:
    def test_it_compares_and_hashes_as_pythons_own(self, gpt2):
        plain = types.MethodType(type(gpt2).decode, gpt2)
        assert gpt2.decode == gpt2.decode == plain == gpt2.decode
        assert gpt2.batch_decode != gpt2.decode != load("gpt2").decode
        assert len({gpt2.decode, gpt2.decode, plain}) == 1

    def test_one_that_is_kept_stays_bound_to_its_tokenizer(self, gpt2):
        t5 = load("t5")
        kept = [each.decode for each in (gpt2, t5, gpt2)]
        assert (t5.batch_decode([[8]]), gpt2.decode([8])) == (["the"], ")")
        assert [decode([8]) for decode in kept] == [")", "the", ")"]

    @pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda method: pickle.loads(pickle.dumps(method))])
    def test_it_can_be_copied(self, gpt2, clone):
        assert clone(gpt2.decode)(ROW) == gpt2.decode(ROW)

    def test_weak_references(self, gpt2):
        assert weakref.WeakMethod(gpt2.decode)()([464]) == "The"
        reference = weakref.ref(gpt2.decode)
        assert reference() is None

    @pytest.mark.parametrize("in_a_cycle", [False, True])
    def test_it_does_not_keep_its_tokenizer_alive(self, gpt2, in_a_cycle):
        tokenizer = load("t5")
        assert tokenizer.decode([8]) == "the"
        if in_a_cycle:
            tokenizer.detokenize = tokenizer.decode
        alive = weakref.ref(tokenizer)
        del tokenizer
        gc.collect()
        assert alive() is None
        assert gpt2.decode([464]) == "The"


def test_attributes_set_in_a_hot_loop_are_seen():
    """Python specializes such a loop to write an attribute in place."""
    tokenizer = load("t5")
    row, backends = ids(tokenizer, "a ."), [tokenizer.backend_tokenizer, load("gpt2").backend_tokenizer]
    for i in range(400):
        object.__setattr__(tokenizer, "clean_up_tokenization_spaces", bool(i % 2))
        assert tokenizer.decode(row) == ("a." if i % 2 else "a .")
    stream, holder = tokenizer_compat.DecodeStream([8]), type("Holder", (), {})()
    for i in range(400):
        tokenizer._tokenizer = holder._tokenizer = backends[i % 2]
        assert tokenizer.decode([8]) == (")" if i % 2 else "the")
        assert stream.step(holder, 8) == (")" if i % 2 else " the")


CHANGES = {
    "add_tokens": lambda backend: backend.add_tokens(["<new>"]),
    "a word made special": lambda backend: Tokenizer.add_special_tokens(backend, ["The"]),
    "decoder": lambda backend: setattr(backend, "decoder", decoders.Metaspace()),
    "no decoder": lambda backend: setattr(backend, "decoder", None),
    "model": lambda backend: setattr(backend, "model", models.WordLevel({"other": 464}, "other")),
    "state": lambda backend: backend.__setstate__(load("smollm2").backend_tokenizer.__getstate__()),
    "training": lambda backend: backend.train_from_iterator(["abc"], trainers.BpeTrainer(show_progress=False)),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_made_on_the_backend_is_seen_at_once(change):
    tokenizer, row = load("gpt2"), [464, 2068, 1, 50257]
    before = [tokenizer.decode(row, True) for _ in range(2)][-1]
    CHANGES[change](tokenizer.backend_tokenizer)
    assert before != tokenizer.decode(row, True) == on_stock(tokenizer, "decode", row, True)


def test_so_are_a_metaspace_setting_a_new_backend_and_a_change_while_uninstalled():
    tokenizer = load("t5")
    assert tokenizer.decode([8]) == tokenizer.decode([8]) == "the"
    tokenizer.backend_tokenizer.decoder.prepend_scheme = "never"
    assert tokenizer.decode([8]) == tokenizer.decode([8]) == " the"
    tokenizer._tokenizer = load("gpt2").backend_tokenizer
    assert tokenizer.decode([8]) == tokenizer.decode([8]) == ")"
    tokenizer_compat.uninstall()
    tokenizer.backend_tokenizer.add_special_tokens([")"])
    tokenizer_compat.install()
    assert tokenizer.decode([8], skip_special_tokens=True) == ""


def test_threads_decode_while_another_adds_tokens():
    tokenizer, words, done = load("gpt2"), [f"kuć{i}a" for i in range(150)], threading.Event()

    def decode_until_done():
        seen = set()
        while not done.is_set():
            seen.add(tokenizer.decode([464, *range(50257, 50257 + len(words), 10)]))
        return seen

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    with ThreadPoolExecutor(3) as pool:
        readers = [pool.submit(decode_until_done) for _ in range(3)]
        try:
            for i, word in enumerate(words):
                tokenizer.add_tokens([word])
                assert tokenizer.decode([50257 + i]) == word
        finally:
            done.set()
            sys.setswitchinterval(interval)
    for text in set().union(*(reader.result() for reader in readers)):
        assert text == "The" + "".join(word for word in words[::10] if word in text)


def test_a_list_that_changes_during_the_call():
    tokenizer, rows = load("gpt2"), [list(range(1000, 3000)) for _ in range(3)]
    expected = on_stock(tokenizer, "decode", rows[0])

    def empty_the_lists(frame, event, _):  # the table is filled from Python
        if frame.f_code.co_name == "fill" and rows:
            for row in rows:
                row.clear()
            rows.clear()

    sys.setprofile(empty_the_lists)
    try:
        assert tokenizer.batch_decode(rows) == [expected, "", ""]
    finally:
        sys.setprofile(None)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_after_fork_each_process_has_its_own_table():
    tokenizer = load("gpt2")
    assert tokenizer.decode([464]) == "The"
    if (child := os.fork()) == 0:
        os._exit(tokenizer.decode([464, 2068, 7586]) != "The quick brown")
    assert os.waitpid(child, 0)[1] == 0
    assert tokenizer.decode([21831, 7586, 2068]) == " fox brown quick"


def test_a_full_table_is_small():
    tokenizer = load("tekken")
    tokenizer.decode(list(range(len(tokenizer))))
    assert 1e6 < sys.getsizeof(tokenizer.backend_tokenizer._decode_table) < 90 * len(tokenizer)


def test_a_sparse_vocabulary_takes_no_more_memory(tmp_path):
    source = variant(tmp_path, "gpt2", edit=lambda spec: spec["model"]["vocab"].update(zzq=10**9))
    tokenizer = load(source, transformers.PreTrainedTokenizerFast)
    assert tokenizer.decode([464, 10**9]) == "Thezzq"
    assert tokenizer_compat.DecodeStream([464]).step(tokenizer, 10**9) == "zzq"
    assert sys.getsizeof(tokenizer.backend_tokenizer._decode_table) < 1e6


def test_a_table_that_was_copied_to_another_backend_is_not_used(gpt2):
    other = load("smollm2")
    expected = on_stock(other, "decode", ROW[:2])
    gpt2.decode(ROW)
    vars(other.backend_tokenizer).update(vars(gpt2.backend_tokenizer))
    assert other.decode(ROW[:2]) == expected


def test_the_first_ids_after_a_load_go_to_stock():
    tokenizer, row = support.load("gpt2"), list(range(500))
    assert not runs_in_c(lambda: tokenizer.decode(row))
    assert runs_in_c(lambda: tokenizer.decode(row))

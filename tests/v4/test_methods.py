"""The methods, properties and arguments that v5 removed. On v4 these test stock, so the values are v4's."""

import pickle
from functools import cache

import pytest
import transformers
from tokenizers import AddedToken

from ..checkpoints import read
from ..support import ON_V5, load, run_python

LATE, FERRY, IS = 2397, 7115, 2003  # in BERT
only_v5 = pytest.mark.skipif(not ON_V5, reason="no one class of v4 did all this")


@cache
def python_kind(name):
    """On v4 the Python class, and on v5 the only one. It is shared, so never to be changed."""
    return load(name, use_fast=False)


def test_encode_plus():
    bert = python_kind("bert")
    encoded = bert.encode_plus("late", "ferry", True, "max_length", True, 6, return_special_tokens_mask=True)
    assert encoded.data == {
        "input_ids": [101, LATE, 102, FERRY, 102, 0],
        "token_type_ids": [0, 0, 0, 1, 1, 0],
        "special_tokens_mask": [1, 0, 1, 0, 1, 1],
        "attention_mask": [1, 1, 1, 1, 1, 0],
    }
    assert bert.encode_plus("late", return_tensors="np").input_ids.shape == (1, 3)


def test_encode_plus_never_takes_a_list_for_a_batch():
    bert = python_kind("bert")
    assert bert.encode_plus(["ferry", "##man", "late"]).input_ids == [101, FERRY, 2386, LATE, 102]
    assert bert.encode_plus([FERRY], [LATE]).input_ids == [101, FERRY, 102, LATE, 102]
    assert bert.encode_plus(["ferryman", "late"], is_split_into_words=True).input_ids == [101, FERRY, 2386, LATE, 102]
    assert load("bert").encode_plus(["ferry", "late"]).input_ids == [101, FERRY, 102, LATE, 102]
    with pytest.raises(ValueError, match="is not valid"):
        bert.encode_plus([])


def test_batch_encode_plus():
    batch = python_kind("bert").batch_encode_plus([("late", "ferry"), "is"], padding=True)
    assert batch.input_ids == [[101, LATE, 102, FERRY, 102], [101, IS, 102, 0, 0]]
    python = transformers.ByT5Tokenizer().batch_encode_plus([("a", "b"), "c"], padding=True, return_tensors="np")
    assert python.input_ids.tolist() == [[100, 1, 101, 1], [102, 1, 0, 0]]
    with pytest.raises(TypeError, match="has to be a list or a tuple"):
        load("bert").batch_encode_plus("late")


@only_v5
def test_the_oldest_arguments():
    encoded = python_kind("bert").encode_plus("late ferry is", max_length=4, pad_to_max_length=True)
    assert encoded.input_ids == [101, LATE, FERRY, 102]
    assert python_kind("bert").encode_plus("late", max_length=4, pad_to_max_length=True).input_ids == [
        101,
        LATE,
        102,
        0,
    ]


@pytest.mark.parametrize(
    ("name", "pair", "type_ids"),
    [
        ("bert", [101, 7, 102, 8, 9, 102], [0, 0, 0, 1, 1, 1]),
        ("roberta", [0, 7, 2, 2, 8, 9, 2], [0] * 7),
        ("gpt2", [7, 8, 9], [0, 1, 1]),
        ("t5", [7, 1, 8, 9, 1], [0] * 5),
    ],
)
def test_special_tokens_around_ids(name, pair, type_ids):
    tokenizer = python_kind(name)
    assert tokenizer.build_inputs_with_special_tokens([7], [8, 9]) == pair
    assert tokenizer.create_token_type_ids_from_sequences([7], [8, 9]) == type_ids
    assert tokenizer.get_special_tokens_mask([7], [8, 9]) == [int(each not in (7, 8, 9)) for each in pair]
    assert tokenizer.build_inputs_with_special_tokens([]) == tokenizer.encode("")


def test_they_follow_the_pipeline_as_it_changes():
    tokenizer = load("sentencepiece")
    tokenizer.add_eos_token = True
    assert tokenizer.build_inputs_with_special_tokens([7]) == [1, 7, 2]


def test_prepare_for_model():
    prepare = python_kind("bert").prepare_for_model
    assert prepare([7, 8, 9], max_length=4).input_ids == [101, 7, 8, 102]
    overflowing = prepare(
        [7], [8, 9, 10], truncation="only_second", max_length=5, stride=1, return_overflowing_tokens=True
    )
    assert (overflowing.overflowing_tokens, overflowing.num_truncated_tokens) == ([8, 9, 10], 2)
    fitting = prepare([7], max_length=5, return_overflowing_tokens=True)
    assert (fitting.overflowing_tokens, fitting.num_truncated_tokens) == ([], -2)
    assert prepare([7, 8, 9], [10], truncation="only_second", max_length=4).input_ids == [101, 7, 8, 9, 102, 10, 102]
    with pytest.raises(ValueError, match="Asking to return token_type_ids"):
        prepare([7], add_special_tokens=False, return_token_type_ids=True)
    with pytest.raises(ValueError, match="Not possible to return overflowing tokens"):
        prepare([7], [8], truncation=True, max_length=4, return_overflowing_tokens=True)


def test_additional_special_tokens():
    tokenizer = load("bert", additional_special_tokens=["[unused1]"])
    tokenizer.add_special_tokens({"additional_special_tokens": ["<dock>"]}, replace_additional_special_tokens=False)
    assert (tokenizer.additional_special_tokens, tokenizer.additional_special_tokens_ids) == (
        ["[unused1]", "<dock>"],
        [2, 30522],
    )
    assert isinstance(tokenizer.all_special_tokens_extended[-1], AddedToken)
    assert list(map(str, tokenizer.all_special_tokens_extended)) == tokenizer.all_special_tokens
    assert list(tokenizer.special_tokens_map_extended)[-1] == "additional_special_tokens"
    tokenizer.additional_special_tokens_ids = [3]
    assert tokenizer.all_special_tokens[-1] == "[unused2]"
    tokenizer.additional_special_tokens = ["<pier>"]
    assert tokenizer.sanitize_special_tokens() >= 1
    assert pickle.loads(pickle.dumps(tokenizer)).tokenize("<pier>") == ["<pier>"]


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_target_texts():
    tokenizer = transformers.MBart50TokenizerFast.from_pretrained(
        python_kind("xlm-roberta").name_or_path, tgt_lang="de_DE"
    )
    german, english = tokenizer.convert_tokens_to_ids(["de_DE", "en_XX"])
    with tokenizer.as_target_tokenizer():
        assert tokenizer("spät").input_ids[0] == german
    assert tokenizer("late").input_ids[0] == english
    batch = python_kind("bert").prepare_seq2seq_batch(["late ferry"], ["ferry is late"], max_target_length=3)
    assert (batch.input_ids, batch.labels) == ([[101, LATE, FERRY, 102]], [[101, FERRY, 102]])


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_smaller_names():
    tokenizer = load("bert")
    assert tokenizer("ferryman late").words() == [None, 0, 0, 1, None]
    assert tokenizer.clean_up_tokenization("do n't , go") == "don't, go"
    assert tokenizer.decode(tokenizer.encode("it ' s"), True, True) == "it's"
    assert len(python_kind("t5").get_sentinel_tokens()) == 100


@pytest.mark.parametrize(
    ("name", "text", "tokens"),
    [
        ("roberta", "ferry", ["Ġferry"]),
        ("roberta", " ferry", ["Ġferry"]),
        ("roberta", "", []),
        ("roberta", "late</s>ferry", ["Ġlate", "</s>", "fer", "ry"]),
        ("gpt2", " ferry", ["Ġ", "Ġferry"]),
        ("bert", "ferry", ["ferry"]),
    ],
)
def test_prefix_space_for_one_call(name, text, tokens):
    tokenizer = python_kind(name)
    assert tokenizer.tokenize(text, add_prefix_space=True) == tokens
    ids = tokenizer.convert_tokens_to_ids(tokens)
    assert tokenizer([text], [text], add_prefix_space=True, add_special_tokens=False).input_ids == [ids + ids]


def test_no_prefix_space_for_one_call():
    tokenizer = load("roberta", use_fast=False, add_prefix_space=True)
    assert tokenizer.tokenize("ferry", add_prefix_space=False) == ["fer", "ry"]
    assert tokenizer.tokenize("ferry") == ["Ġferry"]


@only_v5
@pytest.mark.parametrize("tensors", [None, "np"])
def test_offsets_are_those_of_the_text_as_given(tensors):
    options = {"add_prefix_space": True, "return_offsets_mapping": True, "return_tensors": tensors}
    encoded = python_kind("roberta")(["ferry late"], [" is"], **options)
    assert [tuple(span) for span in encoded.offset_mapping[0]] == [
        (0, 0),
        (0, 5),
        (6, 10),
        (0, 0),
        (0, 0),
        (1, 3),
        (0, 0),
    ]
    assert encoded.char_to_token(0, 6) == 2
    split = python_kind("roberta")(["ferry", "late"], is_split_into_words=True, **options | {"return_tensors": None})
    assert (split.tokens()[1:3], split.offset_mapping[1:3]) == (["Ġferry", "Ġlate"], [(0, 5), (0, 4)])


def test_spaces_between_special_tokens():
    tokenizer = transformers.ByT5Tokenizer()
    tokenizer.add_tokens(["<x>"])
    assert tokenizer.decode(tokenizer.encode("a<x>b")[:-1], spaces_between_special_tokens=True) == "a <x> b"


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_use_auth_token_is_not_saved(tmp_path):
    load("bert", use_auth_token="made-up").save_pretrained(tmp_path)
    assert "made-up" not in str(read(tmp_path / "tokenizer_config.json"))
    with pytest.raises(ValueError, match="both specified"):
        load("bert", use_auth_token="made-up", token="another")


@only_v5
def test_a_program_for_v5_may_set_a_restored_name():
    tokenizer = load("bert")
    tokenizer.all_special_tokens_extended = ["mine"]
    assert tokenizer.all_special_tokens_extended == ["mine"]


@only_v5
def test_a_name_that_is_there_is_kept_and_the_rest_go_at_uninstall():
    script = """
    import transformers
    base = transformers.PreTrainedTokenizerBase
    base.encode_plus = own = lambda self: None
    import tokenizer_compat
    print(base.encode_plus is own, hasattr(base, "batch_encode_plus"))
    tokenizer_compat.uninstall()
    print(base.encode_plus is own, hasattr(base, "batch_encode_plus"))
    """
    assert run_python(script).stdout.split() == ["True", "True", "True", "False"]

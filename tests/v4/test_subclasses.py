"""Tokenizer classes that were written for v4 load, encode, pad, decode and save on every release."""

import copy
import pickle
import shutil
from pathlib import Path

import pytest
import transformers

from ..checkpoints import folder, read, variant, write
from ..support import ON_V5, ROOT, load, run_python
from . import custom_fast_tokenizers as fast
from . import custom_tokenizers as custom

ENTRIES = ["<unk>", "<pad>", "</s>", "the", "ferry", "is", "late", "<mask>", "<start>"]
only_v5 = pytest.mark.skipif(not ON_V5, reason="it is about classes that are written for v5")


@pytest.fixture
def words(tmp_path):
    write(tmp_path / "words.json", ENTRIES)
    return str(tmp_path / "words.json")


def remote(target, name, **config):
    """A checkpoint whose tokenizer is a class of custom_tokenizers.py."""
    shutil.copy(custom.__file__, target / "custom.py")
    write(target / "words.json", ENTRIES)
    config |= {"tokenizer_class": name, "auto_map": {"AutoTokenizer": [f"custom.{name}", None]}}
    write(target / "tokenizer_config.json", config)
    return load(target, trust_remote_code=True)


def test_nothing_is_added_that_the_class_does_not_add(words):
    assert custom.WordsTokenizer(words)("the ferry", "late").input_ids == [3, 4, 6]


def test_added_tokens_are_decoded_apart(words):
    tokenizer = custom.WordsTokenizer(words)
    tokenizer.add_tokens(["dock"])
    assert tokenizer.decode([3, 4, 9, 9, 6]) == "the_ferry dock dock late"
    assert tokenizer.decode([3, 9, 1, 6], True, spaces_between_special_tokens=False) == "thedocklate"


def test_overflow_of_a_batch_in_which_one_row_fits(words):
    encoded = custom.WordsTokenizer(words)(
        ["the ferry is", "late"], max_length=2, truncation=True, return_overflowing_tokens=True
    )
    assert (encoded.overflowing_tokens, encoded.num_truncated_tokens) == ([[5], []], [1, -1])


def test_pad_that_predates_padding_side(tmp_path):
    tokenizer = remote(tmp_path, "OldPadTokenizer")
    assert tokenizer.encode("the ferry") == [8, 3, 4]
    batch = tokenizer(["late", "the ferry"], padding=True, return_tensors="np")
    assert batch.input_ids.tolist() == [[1, 8, 6], [8, 3, 4]]
    assert batch.position_ids.tolist() == [[0, 0, 1], [0, 1, 2]]
    assert tokenizer(["late", "the ferry"], padding=True, padding_side="right").input_ids == [[8, 6, 1], [8, 3, 4]]
    assert tokenizer.pad([{"input_ids": [6]}, {"input_ids": [3, 4]}]).input_ids == [[1, 6], [3, 4]]
    assert tokenizer.padding_side == "left"


def test_padding_does_not_run_the_finalizer(words):
    closed = []

    class Closing(custom.OldPadTokenizer):
        def __del__(self):
            closed.append(True)

    tokenizer = Closing(words)
    assert tokenizer(["late", "is late"], padding=True, padding_side="right").input_ids[0] == [8, 6, 1]
    assert not closed


def test_public_pad_that_predates_padding_side(words):
    tokenizer = custom.OldPublicPadTokenizer(words)
    assert tokenizer("late", padding=True).input_ids == [6, 1, 1, 1]
    assert tokenizer(["late", "the ferry"], padding=True).input_ids == [[6, 1, 1, 1], [3, 4, 1, 1]]


def test_a_setting_that_is_named_like_a_token_stays_a_setting(tmp_path):
    tokenizer = remote(tmp_path, "OldPadTokenizer", start_token="the")
    assert tokenizer.encode("late") == [3, 6]
    assert tokenizer.decode([3, 6], skip_special_tokens=True) == "the_late"


def test_a_vocabulary_that_is_read_late(words):
    for use in (len, lambda tokenizer: tokenizer.pad_token_id, lambda tokenizer: tokenizer.tokenize("a<new>b")):
        assert use(custom.LateVocabularyTokenizer(words)) in (10, 9, ["a", "<new>", "b"])
    tokenizer = custom.LateVocabularyTokenizer(words)
    tokenizer.add_tokens(["dock"])
    assert tokenizer(["dock", "the ferry"], padding=True).input_ids == [[10, 9], [3, 4]]


def test_another_error_in_the_constructor_is_not_swallowed(words):
    with pytest.raises(TypeError, match="pad_token"):
        custom.LateVocabularyTokenizer(words, pad_token=3)


def test_own_methods(tmp_path):
    tokenizer = remote(tmp_path, "OwnMethodsTokenizer", additional_special_tokens=["<A>"], extra_special_tokens={})
    assert tokenizer.markers == ["<A>"]
    assert tokenizer.encode("The FERRY <A> <mask>") == [3, 4, 9, 7]
    assert tokenizer.tokenize("x<mask>") == ["x<mask>"]
    assert tokenizer([["The"], ["ferry"]], is_split_into_words=True).input_ids == [[3, 5], [4, 5]]
    assert tokenizer.batch_decode([[3, 4], [6]]) == ["the+ferry", "late"]


def test_calls_go_through_its_entry_points(words):
    tokenizer = custom.OwnEntryPointsTokenizer(words)
    assert tokenizer("ferry").input_ids == tokenizer.encode("ferry") == [3, 4]
    assert tokenizer(["ferry", "is"], text_target=["the", "is"]).data == {
        "input_ids": [[4, 6], [5, 6]],
        "attention_mask": [[1, 1], [1, 1]],
        "labels": [[3, 6], [5, 6]],
    }


@pytest.mark.parametrize(
    "name", ["WordsTokenizer", "OldPadTokenizer", "LateVocabularyTokenizer", "OwnMethodsTokenizer"]
)
def test_save_pickle_and_copy(tmp_path, name):
    tokenizer = remote(tmp_path, name)
    tokenizer.add_special_tokens({"additional_special_tokens": ["<dock>"]})
    tokenizer.save_pretrained(tmp_path / "saved")
    config = read(tmp_path / "saved" / "tokenizer_config.json")
    assert config["additional_special_tokens"] == ["<dock>"]
    assert not isinstance(config.get("extra_special_tokens"), list)  # on which stock v4 crashes
    pickled = pickle.dumps(tokenizer)
    assert b"tokenizer_compat" not in pickled
    texts = ["the <dock>", "late"]
    for other in (load(tmp_path / "saved", trust_remote_code=True), pickle.loads(pickled), copy.deepcopy(tokenizer)):
        assert other(texts, padding=True) == tokenizer(texts, padding=True)
        assert other.additional_special_tokens == ["<dock>"]


def test_a_folder_that_stock_v5_saved(tmp_path):
    assert remote(tmp_path, "WordsTokenizer", extra_special_tokens=["<dock>"]).additional_special_tokens == ["<dock>"]


def test_the_class_itself_is_never_patched(words):
    """cloudpickle would take a patch along with remote code."""
    custom.OldPadTokenizer(words)(["late"], padding=True)
    assert {
        getattr(value, "__code__", custom.WordsTokenizer.read.__code__).co_filename
        for value in vars(custom.OldPadTokenizer).values()
    } == {custom.__file__}


def test_own_tokenize_over_a_class_that_became_fast():
    tokenizer = load("bert", custom.FirstPiecesTokenizer)
    assert tokenizer.tokenize("Ferryman [MASK] late") == ["ferry", "[MASK]", "late"]
    assert tokenizer(["Ferryman", "is late"], padding=True).input_ids == [[101, 7115, 102, 0], [101, 2003, 2397, 102]]
    with pytest.raises(NotImplementedError):
        tokenizer("late", return_offsets_mapping=True)
    assert load("bert").tokenize("Ferryman") == ["ferry", "##man"]


def test_a_class_that_was_defined_before_the_shim_came():
    script = """
    import sys
    from tests.v4.custom_tokenizers import FirstPiecesTokenizer
    import tokenizer_compat
    print(FirstPiecesTokenizer.from_pretrained(sys.argv[1]).encode("Ferryman"))
    """
    assert run_python(script, folder("bert"), cwd=ROOT).stdout.strip() == "[101, 7115, 102]"


def test_own_parts_in_a_class_that_became_fast(tmp_path):
    load("bert", custom.OwnSplitterTokenizer).save_pretrained(tmp_path)
    assert load(tmp_path, custom.OwnSplitterTokenizer).encode("Ab") == [101, 100, 1029, 102]


def test_own_special_tokens_over_a_class_that_became_fast():
    tokenizer = load("gpt2", custom.WithEndTokenizer)
    assert tokenizer("late ferry").input_ids == [17660, 26450, 50256]
    assert tokenizer.encode("late", add_special_tokens=False) == [17660]


@pytest.mark.parametrize("removed", [(), ("tokenizer.json",), ("vocab.json", "merges.txt")])
@pytest.mark.parametrize("trusts", [False, True])
def test_fast_class_that_passes_its_files_by_position(tmp_path, removed, trusts):
    tokenizer = load(variant(tmp_path, "gpt2", remove=removed), fast.Counting, trust_remote_code=trusts)
    encoded = tokenizer(["late ferry"])
    assert (encoded.input_ids, encoded.counts) == ([[17660, 26450]], [[2]])


def test_fast_class_that_converts_its_python_class():
    tokenizer = fast.PiecesFast(str(folder("sentencepiece") / "tokenizer.model"))
    assert tokenizer.tokenize("late ferry") == ["▁late", "▁fer", "ry"]


def test_use_fast_chooses_between_remote_classes(tmp_path):
    variant(tmp_path, "gpt2", config={"auto_map": {"AutoTokenizer": ["slow.WithEndTokenizer", "fast.Counting"]}})
    for name, module in {"slow": custom, "fast": fast}.items():
        shutil.copy(Path(module.__file__), tmp_path / f"{name}.py")
    assert type(load(tmp_path, trust_remote_code=True)).__name__ == "Counting"
    assert type(load(tmp_path, trust_remote_code=True, use_fast=False)).__name__ == "WithEndTokenizer"


@only_v5
def test_a_class_for_v5_keeps_v5s_ways(words):
    class ForV5(transformers.PythonBackend):
        read, vocab_size, get_vocab = (
            custom.WordsTokenizer.read,
            custom.WordsTokenizer.vocab_size,
            custom.WordsTokenizer.get_vocab,
        )
        _convert_id_to_token, convert_tokens_to_string = custom.WordsTokenizer._convert_id_to_token, "_".join

        def __init__(self):
            self.read(words)
            super().__init__()

    tokenizer = ForV5()
    tokenizer.add_tokens(["dock"])
    assert tokenizer.decode([3, 9]) == "the_dock"


@only_v5
def test_an_encode_plus_that_was_added_for_v5_does_not_recurse():
    class Polyfilled(transformers.PreTrainedTokenizerFast):
        def encode_plus(self, *args, **kwargs):
            return self(*args, **kwargs)

    tokenizer = load("gpt2", Polyfilled)
    assert tokenizer.encode_plus("late ferry").input_ids == tokenizer.encode("late ferry") == [17660, 26450]

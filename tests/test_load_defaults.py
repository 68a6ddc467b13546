"""What no file records is the same on every release, and depends on no cache."""

import shutil

import pytest
import sentencepiece
import transformers
from huggingface_hub import snapshot_download

import tokenizer_compat

from .checkpoints import DROP, HUB, folder, mistral_data, variant, write
from .support import LINES, ON_V5, fast_class, ids, load, round_trip, tokens

GENERIC = {"tokenizer_class": "PreTrainedTokenizerFast"}


@pytest.mark.parametrize("model_type", ["deepseek_v3", "mistral", "qwen2", "llama"])
def test_padding_side_is_that_of_the_class_that_the_config_names(model_type, tmp_path):
    source = variant(tmp_path, "tekken-small", model_type=model_type)
    assert load(source).padding_side == "left"
    assert load(source, padding_side="right").padding_side == "right"
    assert load(source, transformers.PreTrainedTokenizerFast).padding_side == "right"
    load(source).save_pretrained(tmp_path / "saved")
    assert load(tmp_path / "saved").padding_side == "left"


def test_or_that_the_model_type_has_on_v4_and_a_change_is_announced(tmp_path, said):
    tokenizer = load(variant(tmp_path, "tekken-small", model_type="phi3", config={"tokenizer_class": DROP}))
    assert tokenizer.padding_side == "left"
    changed = "padding_side" in [change["component"] for change in tokenizer_compat.explain(tokenizer).changes]
    assert changed == any("padding_side" in warning for warning in said())
    assert changed == ("Llama" not in type(tokenizer).__name__)


@pytest.mark.parametrize(
    ("config", "model", "on_v5"),
    [
        (GENERIC, {"model_type": "bert"}, True),
        (GENERIC, None, True),
        ({"tokenizer_class": "AlbertTokenizer"}, {"model_type": "albert"}, True),
        (GENERIC, {"model_type": "bert", "is_decoder": True}, False),
        (GENERIC, {"model_type": "llama"}, False),
        (GENERIC, {"model_type": "roberta", "type_vocab_size": 1}, False),
    ],
)
def test_only_an_encoder_with_type_embeddings_gains_type_ids(config, model, on_v5, tmp_path):
    source = variant(tmp_path, "bert", config=config, remove=["config.json"])
    if model:
        write(source / "config.json", model)
    assert ("token_type_ids" in load(source)("a", "b")) == (on_v5 or not ON_V5)
    assert "token_type_ids" not in load(source, model_input_names=["input_ids"])("a", "b")


def test_the_default_special_tokens_are_those_of_that_class(tmp_path):
    source = variant(tmp_path, "tekken-small", model_type="deepseek_v3", config={"unk_token": DROP, "eos_token": DROP})
    assert (load(source).unk_token, load(source).eos_token) == ("<unk>", "</s>")


def test_the_model_type_counts_whether_or_not_its_file_is_in_the_cache(tmp_path, monkeypatch):
    monkeypatch.setitem(
        tokenizer_compat.patching.matrix.read()["forced_classes"], "granitemoehybrid", "Qwen3_5Tokenizer"
    )
    snapshot_download(HUB["granite"], cache_dir=tmp_path, allow_patterns=["tokenizer*"])
    tokenizer = transformers.PreTrainedTokenizerFast.from_pretrained(HUB["granite"], cache_dir=tmp_path)
    assert len(tokenizer.backend_tokenizer.pre_tokenizer.pre_tokenize_str("किताब")) == 1


@pytest.mark.parametrize("legacy", [DROP, False])
@pytest.mark.parametrize(
    ("model", "name", "cls"),
    [
        ("tokenizer.model.v1", "tokenizer.model", "LlamaTokenizer"),
        ("mistral_instruct_tokenizer_240323.model.v3", "tokenizer.model", "LlamaTokenizer"),
        ("tokenizer.model.v1", "tokenizer.model", "PreTrainedTokenizerFast"),
        (None, "spiece.model", "T5Tokenizer"),
        (None, "tokenizer.model", "PreTrainedTokenizerFast"),
    ],
)
def test_a_folder_with_only_a_sentencepiece_model_gives_its_ids(model, name, cls, legacy, tmp_path):
    shutil.copy(mistral_data(model) if model else folder("t5") / "spiece.model", tmp_path / name)
    write(tmp_path / "tokenizer_config.json", {"tokenizer_class": cls} | ({} if legacy is DROP else {"legacy": legacy}))
    tokenizer, original = load(tmp_path), sentencepiece.SentencePieceProcessor(model_file=str(tmp_path / name))
    lines = [*LINES, "a [REFERENCE_DOC_1] b[REFERENCE_DOC_1]c"]
    for line in lines if model else [line for line in lines if "bbb" not in line]:  # a Unigram has ties there
        assert ids(tokenizer, line) == original.encode(line), line
    assert round_trip(tokenizer, "a ferry") == "a ferry"
    assert (tokens(tokenizer, "a")[0] == "<s>") == (cls == "LlamaTokenizer")
    tokenizer.save_pretrained(tmp_path / "saved")
    assert ids(load(tmp_path / "saved"), "  a</s>b") == ids(tokenizer, "  a</s>b")


@pytest.mark.parametrize("model_type", ["bert", "gpt2", "t5", "llama", "qwen2"])
def test_no_vocabulary_is_an_error(model_type, tmp_path):
    write(tmp_path / "config.json", {"model_type": model_type})
    with pytest.raises(OSError, match=r"has no vocabulary: it has none of tokenizer\.json"):
        load(tmp_path)


@pytest.mark.parametrize("cls", [transformers.AutoTokenizer, fast_class("LlamaTokenizer")])
def test_that_of_an_adapter_names_its_base(cls, tmp_path):
    write(tmp_path / "adapter_config.json", {"base_model_name_or_path": "org/base", "peft_type": "LORA"})
    with pytest.raises(OSError, match="org/base"):
        cls.from_pretrained(tmp_path)


@pytest.mark.parametrize("key", ["add_special_tokens", "tokenize", "pad", "train_new_from_iterator"])
def test_a_config_key_may_name_a_method(key, tmp_path):
    tokenizer = load(variant(tmp_path, "roberta", config={key: True}))
    assert tokenizer.encode("a") == [0, 102, 2]
    assert callable(getattr(tokenizer, key))


@pytest.mark.parametrize("name", ["gpt2", "roberta", "bert", "deepseek-style", "sentencepiece"])
def test_a_retrained_tokenizer_adds_its_own_special_ids(name):
    old = load(name)
    renames = {old.all_special_tokens[0]: "<first>"}
    new = old.train_new_from_iterator(["the ferry is late"] * 5, 1400, special_tokens_map=renames, show_progress=False)
    expected = [renames.get(token, token) for token in tokens(old, "", "")]
    assert tokens(new, "", "") == new("", "").tokens() == expected

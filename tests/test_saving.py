"""Save, reload, pickle and deepcopy lose nothing, with the shim or without it."""

import copy
import json
import pickle
import shutil

import pytest

import tokenizer_compat

from .checkpoints import folder, read, variant
from .saved_cases import CASES
from .support import STEPS, ids, load, outputs, run_python, stock, tokens


def settings(tokenizer):
    keys = (
        "padding_side",
        "truncation_side",
        "model_max_length",
        "model_input_names",
        "chat_template",
        "add_bos_token",
    )
    return (
        {key: getattr(tokenizer, key, None) for key in keys},
        sorted(tokenizer.all_special_tokens),
        tokenizer.get_vocab(),
    )


@pytest.mark.parametrize("case", CASES)
def test_a_saved_folder_is_the_same_with_and_without_the_shim(case, tmp_path, said):
    source, tokenizer, texts = CASES[case]()
    expected = outputs(tokenizer, texts)
    said()
    tokenizer.save_pretrained(tmp_path)
    assert ["double the BOS" in warning for warning in said()] == [True] * (case == "deepseek-style")
    if (folder(source) / "config.json").exists():
        shutil.copy(folder(source) / "config.json", tmp_path)
    reloaded = load(tmp_path)
    assert outputs(reloaded, texts) == outputs(stock(tmp_path), texts) == expected
    assert settings(reloaded) == settings(tokenizer)
    config = read(tmp_path / "tokenizer_config.json")
    assert config["tokenizer_class"] != "TokenizersBackend"
    assert isinstance(config.get("extra_special_tokens", {}), dict)
    for twin in (copy.deepcopy(tokenizer), pickle.loads(pickle.dumps(tokenizer))):
        assert outputs(twin, texts) == expected


def test_a_pickle_is_right_where_the_package_is_absent(tmp_path):
    tokenizer = load("smollm2")
    tokenizer.add_tokens(["kuća"])
    tokenizer.decode([1, 2])
    pickled = pickle.dumps((tokenizer, tokenizer.decode))
    assert b"tokenizer_compat" not in pickled
    (tmp_path / "pickle").write_bytes(pickled)
    script = """
        import json, pickle, sys
        sys.modules["tokenizer_compat"] = None
        tokenizer, decode = pickle.load(open(sys.argv[1], "rb"))
        print(json.dumps([ids := tokenizer.encode(sys.argv[2]), decode(ids)]))
    """
    text = STEPS + " kuća"
    assert json.loads(run_python(script, tmp_path / "pickle", text).stdout) == [ids(tokenizer, text), text]


@pytest.mark.parametrize("name", ["gpt2", "roberta", "bert", "whisper", "qwen-style"])
def test_a_class_that_rebuilds_the_same_pipeline_is_kept(name, tmp_path, said):
    tokenizer = load(name)
    said()
    tokenizer.save_pretrained(tmp_path)
    assert type(load(tmp_path)) is type(tokenizer)
    assert not said()


def test_the_single_bos_survives_a_reload(tmp_path):
    load("deepseek-style").save_pretrained(tmp_path)
    assert tokens(load(tmp_path), "<s>a") == tokens(stock(tmp_path), "a") == ["<s>", "a"]
    assert tokens(stock(tmp_path), "<s>a") == ["<s>", "<s>", "a"]  # no file can say it


def test_named_and_listed_special_tokens_both_survive(tmp_path):
    tokenizer = load("gpt2", extra_special_tokens={"image_token": "<image>"})
    tokenizer.add_special_tokens({"additional_special_tokens": ["<mark>"]})
    tokenizer.save_pretrained(tmp_path)
    reloaded = load(tmp_path)
    assert reloaded.image_token_id == tokenizer.image_token_id == 50257
    assert "<mark>" in reloaded.all_special_tokens


def test_a_class_with_methods_of_its_own_is_kept_with_one_warning(tmp_path, said):
    tokenizer = load("flan-t5")
    said()
    tokenizer.save_pretrained(tmp_path)
    (warning,) = said()
    assert "T5Tokenizer" in warning
    assert outputs(load(tmp_path)) == outputs(tokenizer)


@pytest.mark.parametrize(("model_type", "warns"), [("qwen2", True), ("qwen3", False)])
def test_saving_warns_where_stock_forces_a_class(model_type, warns, tmp_path, said):
    tokenizer = load(variant(tmp_path / "source", "qwen-style", model_type=model_type))
    tokenizer.add_tokens(["kuća"])
    tokenizer.save_pretrained(tmp_path / "saved")
    assert ["Qwen2Tokenizer" in warning for warning in said()] == [True] * warns


def test_a_prefix_and_disabled(tmp_path):
    tokenizer = load("smollm2")
    tokenizer.save_pretrained(tmp_path, filename_prefix="mine")
    assert read(tmp_path / "mine-tokenizer_config.json")["tokenizer_class"] == "PreTrainedTokenizerFast"
    with tokenizer_compat.disabled():
        tokenizer.save_pretrained(tmp_path)
    assert "PreTrained" not in read(tmp_path / "tokenizer_config.json")["tokenizer_class"]

"""tokenizer.json decides, by every route to a load."""

import json
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import pytest
import transformers

import tokenizer_compat

from .checkpoints import DROP, HUB, folder, read, variant
from .support import (
    ON_V5,
    STEPS,
    added_token,
    as_damaged_by_v5,
    fast_class,
    from_file,
    ids,
    load,
    outputs,
    round_trip,
    run_python,
    stock,
)

CHECKPOINTS = [
    "gpt2",
    "smollm2",
    "granite",
    "roberta",
    "bert",
    "mpnet",
    "t5",
    "flan-t5",
    "xlm-roberta",
    "tekken-small",
    "sentencepiece",
    "qwen-style",
    "gemma-style",
]


@pytest.mark.parametrize("name", CHECKPOINTS)
def test_a_checkpoint_follows_its_file_and_says_so_only_if_stock_does_not(name, tmp_path, said):
    source = variant(tmp_path, name, config={"clean_up_tokenization_spaces": False})
    fixed, original = load(source), stock(source)
    assert type(fixed) is type(original)
    assert outputs(fixed) == outputs(from_file(source))
    one, other = ((outputs(each), len(each), each.padding_side) for each in (fixed, original))
    assert len(said()) == (one != other)


def test_the_warning_comes_once_and_names_the_component_and_the_opt_out(tmp_path, said):
    source = variant(
        tmp_path,
        "roberta",
        config={"add_prefix_space": DROP},
        edit=lambda spec: spec["pre_tokenizer"].update(add_prefix_space=True),
    )
    load(source), load(source)
    (warning,) = said()
    assert "pre_tokenizer" in warning
    assert f"TOKENIZER_COMPAT_SKIP={source}" in warning


def test_by_hub_name_and_revision_with_no_more_requests_than_stock():
    def requests(context):
        made = []

        def count(frame, event, _):  # the Hub's client is requests in v4, and httpx in v5
            if event == "call" and frame.f_code.co_name in ("urlopen", "_send_single_request"):
                made.append(frame.f_code.co_name)

        with context:
            sys.setprofile(count)
            try:
                return transformers.AutoTokenizer.from_pretrained(HUB["smollm2"], revision="main"), len(made)
            finally:
                sys.setprofile(None)

    requests(nullcontext())  # fills the cache
    (tokenizer, made), (_, made_by_stock) = requests(nullcontext()), requests(tokenizer_compat.disabled())
    assert ids(tokenizer, STEPS) == ids(from_file("smollm2"), STEPS)
    assert 0 < made <= made_by_stock


def test_offline():
    transformers.AutoTokenizer.from_pretrained(HUB["smollm2"])
    script = """
        import sys, tokenizer_compat, transformers
        print(transformers.AutoTokenizer.from_pretrained(sys.argv[1]).encode(sys.argv[2]))
    """
    assert json.loads(run_python(script, HUB["smollm2"], STEPS, HF_HUB_OFFLINE="1").stdout) == ids(
        from_file("smollm2"), STEPS
    )


def test_subfolder_without_a_model_config(tmp_path):
    variant(tmp_path / "tokenizer", "tekken")
    tokenizer = load(tmp_path, subfolder="tokenizer")
    assert ids(tokenizer, "a cat in a garden") == [1097, 7990, 1294, 1261, 26428]
    assert round_trip(tokenizer, "a cat in a garden") == "a cat in a garden"


def test_class_named_directly():
    tokenizer = load("tekken-small", transformers.LlamaTokenizerFast)
    assert outputs(tokenizer) == outputs(from_file("tekken-small"))
    assert tokenizer.padding_side == "left"


@pytest.mark.tokenizer_compat(only=">=5")
def test_use_fast_false_is_fixed_on_v5():
    assert ids(load("smollm2", use_fast=False), STEPS) == ids(from_file("smollm2"), STEPS)


@pytest.mark.tokenizer_compat(only="<5")
def test_slow_tokenizers_are_left_alone_on_v4():
    tokenizer = load("gpt2", use_fast=False)
    assert round_trip(tokenizer, "a cat") == "a cat"
    assert "not built on the tokenizers library" in tokenizer_compat.explain(tokenizer).left_to_stock


def test_threads_that_load_at_once_get_their_own_file_and_their_own_scope():
    jobs = [(name, loader) for name in ("smollm2", "tekken-small", "bert", "flan-t5") for loader in (load, stock)]
    expected = [outputs(loader(name)) for name, loader in jobs]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda job: outputs(job[1](job[0])), jobs)) == expected


def test_model_flags_are_kept_and_a_loss_that_no_probe_shows_is_still_announced(tmp_path, said):
    def edit(spec):
        spec["model"].update(ignore_merges=True, merges=spec["model"]["merges"][:-40])

    tokenizer = load(variant(tmp_path, "gpt2", edit=edit))
    assert ids(tokenizer, " gazed") == [50255]
    assert len(said()) == ON_V5


def test_added_tokens_that_only_the_file_has_are_kept(tmp_path):
    source = variant(tmp_path, "smollm2", edit=lambda spec: spec["added_tokens"].append(added_token(49152, "<late>")))
    assert ids(load(source), "<late>") == [49152]


def test_class_defaults_are_dropped_but_tokens_that_the_config_names_are_added(tmp_path):
    tokenizer = load(variant(tmp_path, "gpt2", config={"pad_token": "<filler>"}), fast_class("RobertaTokenizer"))
    assert (tokenizer.pad_token_id, len(tokenizer)) == (50257, 50258)
    assert tokenizer.mask_token is tokenizer.cls_token is None
    assert tokenizer.encode("<mask> a") == ids(from_file("gpt2"), "<mask> a")


def test_the_argument_tokenizer_file_wins(tmp_path):
    tokenizer = load("gpt2", tokenizer_file=str(folder("smollm2") / "tokenizer.json"))
    assert ids(tokenizer, STEPS) == ids(from_file("smollm2"), STEPS)


def test_the_config_can_switch_the_file_off(tmp_path):
    source = variant(tmp_path, "bert-cased", config={"tokenizer_file": None})
    shutil.copyfile(folder("bert") / "tokenizer.json", source / "tokenizer.json")
    assert ids(load(source), "The Red fox") == ids(from_file("bert-cased"), "The Red fox")


def test_but_not_where_it_is_the_only_file(tmp_path):
    source = variant(tmp_path, "smollm2", config={"tokenizer_file": None}, remove=["vocab.json", "merges.txt"])
    assert ids(load(source), STEPS) == ids(from_file("smollm2"), STEPS)


def test_a_folder_without_the_file_is_left_to_stock(tmp_path):
    source = variant(tmp_path, "gpt2", remove=["tokenizer.json"])
    assert outputs(load(source)) == outputs(stock(source))
    assert tokenizer_compat.explain(load(source)).left_to_stock == "it has no tokenizer.json"


@pytest.mark.skipif(not hasattr(transformers, "Qwen3_5Tokenizer"), reason="the class is newer")
def test_a_file_that_upstream_knows_to_be_bad_is_not_restored():
    tokenizer = load("qwen-style", transformers.Qwen3_5Tokenizer)
    assert len(tokenizer.backend_tokenizer.pre_tokenizer.pre_tokenize_str("किताब")) == 1


@pytest.mark.parametrize(("model_type", "pieces"), [("qwen3_5", 1), ("qwen3", 3)])
def test_nor_under_its_model_type_whichever_class_stock_resolves(model_type, pieces, tmp_path, said):
    tokenizer = load(variant(tmp_path / "source", "qwen-style", model_type=model_type))
    assert len(tokenizer.backend_tokenizer.pre_tokenizer.pre_tokenize_str("किताब")) == pieces
    said()
    tokenizer.save_pretrained(tmp_path / "saved")
    shutil.copy(tmp_path / "source" / "config.json", tmp_path / "saved")
    assert outputs(stock(tmp_path / "saved")) == outputs(tokenizer)
    assert not said()


def test_a_file_that_loses_every_space_is_refused(tmp_path):
    with pytest.raises(ValueError, match=r"loses every space.*tokenizer-compat repair"):
        load(variant(tmp_path, "tekken-small", edit=as_damaged_by_v5))


@pytest.mark.tokenizer_compat(only=">=5")
def test_unless_the_class_rebuilds_a_pipeline_that_keeps_them(tmp_path):
    source = variant(tmp_path, "qwen-style", model_type="qwen2", edit=as_damaged_by_v5)
    assert round_trip(load(source), "a cat in 2023") == "a cat in 2023"


@pytest.mark.parametrize("entry", ["{source}", "{source}/", "{parent}/mo*", "other/model, {source}"])
def test_skip_exempts_one_folder(entry, tmp_path, monkeypatch, said):
    source = variant(tmp_path / "model", "deepseek-style")
    monkeypatch.setenv("TOKENIZER_COMPAT_SKIP", entry.format(source=source, parent=tmp_path))
    skipped, original = load(source), stock(source)
    assert outputs(skipped) == outputs(original)
    assert skipped.encode("<s>a") == original.encode("<s>a")
    assert not said()
    assert load(variant(tmp_path / "other", "deepseek-style")).encode("<s>a").count(1) == 1 == len(said())


def test_skip_takes_hub_names(monkeypatch):
    monkeypatch.setenv("TOKENIZER_COMPAT_SKIP", "huggingfacetb/SmolLM2-*")
    assert "SKIP" in tokenizer_compat.explain(transformers.AutoTokenizer.from_pretrained(HUB["smollm2"])).left_to_stock


@pytest.mark.parametrize("name", ["tokenizer.json", "tokenizer_config.json", "special_tokens_map.json"])
@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda content: content[: len(content) // 2], "truncated or malformed"),
        (lambda content: b"", "empty"),
        (lambda content: b"version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS pointer"),
        (lambda content: b"[]", "JSON object"),
    ],
)
def test_a_broken_file_is_named_with_the_cause(name, damage, cause, tmp_path):
    path = variant(tmp_path, "mpnet") / name
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(ValueError, match=f"{name}.*{cause}"):
        load(tmp_path)


@pytest.mark.parametrize(
    "edit", [lambda spec: spec.pop("model"), lambda spec: spec.update(normalizer={"type": "Unheard"})]
)
def test_valid_json_that_is_no_tokenizer_is_named_too(edit, tmp_path):
    with pytest.raises(ValueError, match=r"tokenizer\.json is not a valid tokenizer file"):
        load(variant(tmp_path, "bert", edit=edit))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_editors_save_them(encoding, tmp_path):
    source = variant(tmp_path, "mpnet")
    for name in ("tokenizer.json", "tokenizer_config.json", "special_tokens_map.json"):
        (source / name).write_text(json.dumps(read(source / name), indent=1), encoding=encoding, newline="\r\n")
    assert outputs(load(source)) == outputs(load("mpnet"))


def test_a_bad_argument_raises_stocks_own_error(said):
    with pytest.raises(ValueError, match="Padding side"):
        load("bert", padding_side="middle")
    assert not said()

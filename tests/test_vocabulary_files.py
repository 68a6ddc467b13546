"""Saving keeps the files beside tokenizer.json, true to the tokenizer as it now is."""

import copy
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import AddedToken, Tokenizer, models

from .checkpoints import folder, read, variant
from .small_files import cut_down
from .support import ids, load, stock


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("t5", {"spiece.model"}),
        ("sentencepiece", {"tokenizer.model"}),
        ("gpt2", {"vocab.json", "merges.txt"}),
        ("granite", {"vocab.json", "merges.txt"}),
        ("bert", {"vocab.txt"}),
        ("whisper", {"vocab.json", "merges.txt", "normalizer.json", "added_tokens.json"}),
    ],
)
def test_each_is_written_and_returned_and_survives_a_second_save(name, files, tmp_path):
    returned = load(name).save_pretrained(tmp_path / "one")
    load(tmp_path / "one").save_pretrained(tmp_path / "two")
    assert files <= {os.path.basename(path) for path in returned}
    assert files <= set(os.listdir(tmp_path / "two"))
    for file in files & {"spiece.model", "tokenizer.model"}:
        assert (tmp_path / "two" / file).read_bytes() == (folder(name) / file).read_bytes()


def test_they_follow_what_was_added_also_when_saved_in_place(tmp_path):
    tokenizer = load(variant(tmp_path, "smollm2"))
    tokenizer.add_tokens(["đ", "ŀ", "kuća"])
    tokenizer.add_special_tokens({"pad_token": "<filler>"})
    tokenizer.save_pretrained(tmp_path)
    from_files = Tokenizer(models.BPE.from_file(str(tmp_path / "vocab.json"), str(tmp_path / "merges.txt")))
    from_files.pre_tokenizer = tokenizer.backend_tokenizer.pre_tokenizer
    assert ids(from_files, "the ŀ") == ids(tokenizer, "the ŀ")
    assert read(tmp_path / "added_tokens.json")["<filler>"] == tokenizer.pad_token_id
    assert "<filler>" in str(read(tmp_path / "special_tokens_map.json")["pad_token"])
    assert stock(tmp_path).pad_token == "<filler>"


@pytest.mark.parametrize("in_place", [False, True])
def test_a_sentencepiece_model_that_is_no_longer_true_is_not_left_and_not_lost(in_place, tmp_path, said):
    source = variant(tmp_path / "source", "sentencepiece")
    retrained = load(source).train_new_from_iterator(["the ferry is late"] * 5, 300, show_progress=False)
    target = source if in_place else tmp_path / "saved"
    said()
    assert not any(path.endswith(".model") for path in retrained.save_pretrained(target))
    assert not (target / "tokenizer.model").exists()
    assert (source / ("tokenizer.model" + ".stale" * in_place)).exists()
    assert any("tokenizer.model" in warning and "has changed" in warning for warning in said())


def test_a_file_of_the_same_model_that_the_source_lacked_stays(tmp_path):
    tokenizer = load(variant(tmp_path / "bare", "t5", remove=["spiece.model"]))
    tokenizer.save_pretrained(variant(tmp_path / "clone", "t5"))
    assert (tmp_path / "clone" / "spiece.model").exists()


def test_a_source_that_is_gone_is_named(tmp_path, said):
    tokenizer = load(variant(tmp_path / "source", "sentencepiece"))
    shutil.rmtree(tmp_path / "source")
    tokenizer.save_pretrained(tmp_path / "saved")
    assert any("tokenizer.model is not written" in warning for warning in said())
    assert ids(load(tmp_path / "saved"), " a ferry") == ids(tokenizer, " a ferry")


def test_a_prefix(tmp_path):
    load("t5").save_pretrained(tmp_path, filename_prefix="mine")
    assert all(name.startswith("mine-") for name in os.listdir(tmp_path))
    assert (tmp_path / "mine-spiece.model").exists()


@pytest.mark.parametrize("base", ["PreTrainedTokenizerFast", "GPT2TokenizerFast"])
@pytest.mark.parametrize("name", ["Remote", "RemoteTokenizerFast"])
def test_remote_code_reloads(base, name, tmp_path):
    config = {"tokenizer_class": "Remote", "auto_map": {"AutoTokenizer": [None, f"remote.{name}"]}}
    source = variant(tmp_path / "source", "smollm2", config=config)
    (source / "remote.py").write_text(f"from transformers import {base}\n\n\nclass {name}({base}):\n    pass\n")
    tokenizer = load(source, trust_remote_code=True)
    tokenizer.add_tokens(["kuća"])
    tokenizer.save_pretrained(tmp_path / "saved")
    reloaded = load(tmp_path / "saved", trust_remote_code=True)
    assert (type(reloaded).__name__, ids(reloaded, "1.   42 kuća")) == (name, ids(tokenizer, "1.   42 kuća"))


CONTENTS = st.sampled_from(["<a>", "<b>", "kuća", "đ", "the", "Zorb", "Zorb lat", "鲸"])
FLAGS = st.fixed_dictionaries(
    dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized", "special"), st.booleans())
)
TOKENS = CONTENTS | st.builds(lambda content, flags: AddedToken(content, **flags), CONTENTS, FLAGS)
WAYS = {
    "words": lambda tokenizer, tokens: tokenizer.add_tokens(tokens),
    "special": lambda tokenizer, tokens: tokenizer.add_tokens(tokens, special_tokens=True),
    "listed": lambda tokenizer, tokens: tokenizer.add_special_tokens({"additional_special_tokens": tokens}),
    "appended": lambda tokenizer, tokens: tokenizer.add_special_tokens({"additional_special_tokens": tokens}, False),
    "named": lambda tokenizer, tokens: tokenizer.add_special_tokens({"pad_token": tokens[0]}),
}


@pytest.fixture(scope="module", params=["gpt2", "bert", "t5", "sentencepiece"])
def small(request, tmp_path_factory):
    return load(variant(tmp_path_factory.mktemp("small"), request.param, edit=cut_down, remove=["spiece.model"]))


def behaviour(tokenizer):
    row = tokenizer.encode("x <a> y<b>z, a kuća đ the Zorb lat Zorbs a鲸 <b>")
    texts = [tokenizer.decode(row, skip_special_tokens=skip) for skip in (False, True)]
    return row, texts, tokenizer.get_vocab(), tokenizer.pad_token_id, set(tokenizer.all_special_tokens)


@settings(max_examples=30)
@given(st.lists(st.tuples(st.sampled_from(list(WAYS)), st.lists(TOKENS, min_size=1, max_size=3)), max_size=4))
def test_a_reload_equals_the_live_tokenizer_after_any_additions(small, calls):
    tokenizer = copy.deepcopy(small)
    with tempfile.TemporaryDirectory() as saved:
        for way, tokens in calls:
            try:
                WAYS[way](tokenizer, copy.deepcopy(tokens))
            except ValueError as error:
                assert "cannot be a special token" in str(error)
        tokenizer.save_pretrained(saved)
        assert behaviour(load(Path(saved))) == behaviour(tokenizer)

"""`check` against the model that a fine-tune came from."""

import shutil
from contextlib import suppress

import pytest

import tokenizer_compat
from tokenizer_compat.pipeline.files import BrokenFile

from .checkpoints import folder, write
from .fleet import adapter, cli, tiny
from .support import added_token, load, outputs, stock

SAVED_BY_V5 = {"backend": "tokenizers", "is_local": True}


def split_digits(spec):
    digits = {"type": "Digits", "individual_digits": True}
    spec["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": [digits, spec["pre_tokenizer"]]}


@pytest.fixture
def base(tmp_path):
    return tiny(tmp_path / "base", edit=split_digits, config={"tokenizer_class": "PreTrainedTokenizerFast"})


@pytest.fixture
def rebuilt(tmp_path):
    """What v5 saves of that base under GPT-2's class: the digits are no longer split."""
    return tiny(tmp_path / "run" / "checkpoint-500", config=SAVED_BY_V5)


def check(*arguments):
    code, report = cli("check", *arguments, "--json")
    (model,) = report["models"]
    return code, [finding["kind"] for finding in model["findings"]], model


def card(target, base):
    (target / "README.md").write_bytes(
        f"---\nbase_model:\n- {base}\n---\n# Card\n".replace("\n", "\r\n").encode("utf-8-sig")
    )


@pytest.mark.tokenizer_compat(only="pre_tokenizer_replaced")
@pytest.mark.parametrize("name", ["smollm2", "flan-t5", "deepseek-style"])
def test_what_stock_damaged_in_saving_is_never_ok(name, tmp_path):
    with tokenizer_compat.disabled():
        load(name).save_pretrained(tmp_path)
    with suppress(BrokenFile):  # some releases save one that loses every space
        assert outputs(load(tmp_path)) != outputs(load(name))
    code, _, model = check(tmp_path)
    assert (bool(code), model["needs_base"]) == (True, True)
    code, kinds, _ = check(tmp_path, "--base", folder(name))
    assert (code, bool({"differs_from_base", "destroys_text"} & set(kinds))) == (1, True)


def test_the_finding_shows_both_and_its_advice_mends_it(base, rebuilt, tmp_path):
    (tmp_path / "lines.txt").write_text("no digits\nabout 100\n")
    code, kinds, model = check(rebuilt, "--base", base, "--text", tmp_path / "lines.txt")
    (finding,) = model["findings"]
    assert (code, kinds, finding["counts"][0]["ids"]) == (1, ["differs_from_base"], 1)
    assert finding["example"]["rows"]["base"][-3:] == ["1", "0", "0"] != finding["example"]["rows"]["model"][-3:]
    command = finding["advice"].partition("tokenizer-compat ")[2].replace("DIR", str(tmp_path / "mended"))
    assert cli(*command.split())[0] == 0
    assert outputs(stock(tmp_path / "mended")) == outputs(load(base))
    assert check(tmp_path / "mended")[:2] == (0, [])


def test_added_tokens_new_merges_and_a_chat_template_are_the_fine_tunes_own(tmp_path):
    def extend(spec):
        spec["model"]["vocab"]["Ġgar"] = 2001
        spec["model"]["merges"].append("Ġg ar")
        spec["added_tokens"] += [added_token(2002, "cat"), added_token(2003, "<turn>", special=True)]

    config = SAVED_BY_V5 | {"chat_template": "<turn>", "eos_token": "<turn>", "padding_side": "left"}
    config |= {"tokenizer_class": "PreTrainedTokenizerFast"}
    code, kinds, model = check(tiny(tmp_path, edit=extend, config=config), "--base", tiny())
    assert (code, kinds, model["base"]) == (0, [], str(tiny()))


@pytest.mark.parametrize("name", ["t5", "sentencepiece"])
def test_so_are_the_guards_of_its_added_words(name, tmp_path):
    tokenizer = load(name)
    tokenizer.add_tokens(["ferryman", "kuća"])
    tokenizer.save_pretrained(tmp_path / "tuned")
    (tmp_path / "lines.txt").write_text("the ferryman's kuća, aferryman\n", "utf-8")
    _, kinds, model = check(tmp_path / "tuned", "--base", folder(name), "--text", tmp_path / "lines.txt")
    assert ("differs_from_base" in kinds, model["base"]) == (False, str(folder(name)))


@pytest.mark.parametrize("named_by", ["adapter", "card", "the run's card", "a chain"])
def test_it_finds_the_base_that_the_folder_names(named_by, base, rebuilt, tmp_path):
    if named_by == "adapter":
        adapter(rebuilt, base)
    elif named_by == "a chain":
        card(shutil.copytree(rebuilt, tmp_path / "first stage"), base)
        card(rebuilt, tmp_path / "first stage")
    else:
        card(rebuilt if named_by == "card" else rebuilt.parent, base)
    code, kinds, model = check(rebuilt)
    assert (code, kinds, model["base"]) == (1, ["differs_from_base"], str(base))


@pytest.mark.parametrize("named", ["nothing", "a folder that is gone", "itself", "another vocabulary"])
def test_a_file_that_may_be_rebuilt_and_cannot_be_compared_is_not_ok(named, rebuilt, tmp_path):
    bases = {
        "a folder that is gone": tmp_path / "gone",
        "itself": rebuilt,
        "another vocabulary": folder("tekken-small"),
    }
    if named in bases:
        card(rebuilt, bases[named])
    code, kinds, model = check(rebuilt)
    assert (code, kinds, model["status"], model["needs_base"]) == (2, [], "error", True)
    assert f"check {rebuilt} --base" in model["error"]


def test_its_owner_can_vouch_for_it_but_a_repair_without_the_base_does_not(rebuilt, tmp_path):
    assert check(rebuilt, "--base", rebuilt)[0] == 0
    assert "still there" in cli("repair", rebuilt, "--output", tmp_path / "copy")[1]
    assert check(tmp_path / "copy")[0] == 2


@pytest.mark.tokenizer_compat(only=">=5")
def test_nor_does_a_save_with_the_shim_of_what_stock_had_loaded(tmp_path):
    stock(tiny(tmp_path / "source", edit=split_digits)).save_pretrained(tmp_path / "saved")
    assert check(tmp_path / "saved")[2]["needs_base"]


def test_other_files_need_no_base_but_one_that_is_given_must_serve(tmp_path):
    load(tiny()).save_pretrained(tmp_path / "saved")
    write(tmp_path / "saved" / "config.json", {"model_type": "gpt2"})
    card(tmp_path / "saved", tmp_path / "gone")
    code, _, model = check(tmp_path / "saved")
    assert (code, "could not be compared" in model["notes"][0]) == (0, True)
    for base, cause in ((tmp_path / "gone", "no folder"), (folder("tekken-small"), "another vocabulary")):
        code, _, model = check(tmp_path / "saved", "--base", base)
        assert (code, cause in model["error"]) == (2, True)

"""`lock` and `verify` in one environment. tests/test_rollout.py takes a lock from one release to another."""

import os
import shlex
import shutil
import stat
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest
import transformers

from tokenizer_compat.diagnosis import lock_file
from tokenizer_compat.diagnosis.checkpoint import Checkpoint

from .checkpoints import folder, mistral_data, read
from .fleet import adapter, add_a_prefix, change, cli, prefixed, tiny
from .support import ON_V5, added_token, from_file, stock

LOCK = Path("tokenizers.lock")
TEMPLATE = "{{ strftime_now('%Y %f') }}{% for message in messages %}{{ message.content }}{% endfor %}"


@pytest.fixture(autouse=True)
def in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def under(assignments, *arguments):
    """Run a command with variables as a shell would set them."""
    with pytest.MonkeyPatch.context() as patch:
        for assignment in shlex.split(assignments):
            patch.setenv(*assignment.split("=", 1))
        return cli(*arguments)


def advised(output):
    return output.partition("what to do: Set ")[2].partition(". That was tried")[0]


def locked_ids(text):
    (row,) = [row for row in read(LOCK)["outputs"][0]["probes"] if row.get("text") == text]
    return list(map(int, row["ids"].split()))


@pytest.mark.parametrize(
    ("variables", "has_shim", "said"),
    [
        ("", False, f"stock transformers {transformers.__version__}"),
        ("TOKENIZER_COMPAT=audit", False, "stock"),
        ("TOKENIZER_COMPAT=yes", True, "with the shim"),
        ("TOKENIZER_COMPAT=1 TOKENIZER_COMPAT_SKIP=mod*", False, "TOKENIZER_COMPAT_SKIP names it"),
        ("TOKENIZER_COMPAT=1 TOKENIZER_COMPAT_DISABLE=tokenizer_json", False, "DISABLE=tokenizer_json"),
    ],
)
def test_it_sees_what_a_program_would_and_says_which(variables, has_shim, said):
    source, text = prefixed("model"), "a cat in a garden"
    code, output = under(variables, "lock", "model")
    assert (code, said in output) == (0, True)
    assert locked_ids(text) == (from_file(source).encode(text).ids if has_shim else stock(source).encode(text))


@pytest.mark.parametrize(
    ("locked", "verified", "advice"),
    [
        ("TOKENIZER_COMPAT=1", "", "TOKENIZER_COMPAT=1"),
        ("", "TOKENIZER_COMPAT=1 TOKENIZER_COMPAT_SKIP=acme/*", "TOKENIZER_COMPAT_SKIP='acme/*,"),
        ("TOKENIZER_COMPAT=1", "TOKENIZER_COMPAT=1 TOKENIZER_COMPAT_SKIP=a/b,./my*", "TOKENIZER_COMPAT_SKIP=a/b"),
        (
            "TOKENIZER_COMPAT=1",
            "TOKENIZER_COMPAT=1 TOKENIZER_COMPAT_DISABLE=tokenizer_json",
            "TOKENIZER_COMPAT_DISABLE=''",
        ),
    ],
)
def test_the_setting_that_verify_advises_makes_it_pass(locked, verified, advice):
    under(locked, "lock", prefixed("my model, [v2]"))
    code, output = under(verified, "verify")
    assert (code, advised(output).startswith(advice)) == (1, True)
    assert ("now     a| c" in output) != ("locked  a| c" in output)
    assert under(f"{verified} {advised(output)}", "verify")[0] == 0


def test_identical_files_are_told_apart_by_skip_and_one_setting_serves_all():
    for name in "abc":
        prefixed(f"models/{name}")
    under("TOKENIZER_COMPAT=1 TOKENIZER_COMPAT_SKIP=models/a,models/c", "lock", "models")
    code, output = under("TOKENIZER_COMPAT=1", "verify")
    assert (code, "1 the same, 2 different" in output) == (1, True)
    in_all = output.partition("In all: set ")[2].partition(", and verify")[0]
    assert under(f"TOKENIZER_COMPAT=1 {in_all}", "verify")[0] == 0
    assert under("TOKENIZER_COMPAT=1", "verify", "models/b")[0] == 0
    assert cli("verify", "elsewhere")[0] == 2


def test_a_doubled_bos_is_a_difference():
    cli("repair", folder("deepseek-style"), "--output", "model")
    under("TOKENIZER_COMPAT=1", "lock", "model")
    code, output = cli("verify")
    assert (code, "now     <s>|<s>|H" in output, advised(output)) == (1, True, "TOKENIZER_COMPAT=1")
    assert "Only a text that starts with BOS" not in output


def test_a_model_that_loads_only_with_the_shim_differs():
    under("TOKENIZER_COMPAT=1", "lock", tiny("model"))
    config = Path("model/tokenizer_config.json")
    config.write_bytes(b"\xef\xbb\xbf" + config.read_bytes())
    code, output = cli("verify")
    assert (code, "does not load" in output, advised(output)) == (1, True, "TOKENIZER_COMPAT=1")


def swap_two_ids(spec):
    vocab = spec["model"]["vocab"]
    one, other = sorted(vocab, key=vocab.get)[1990:1992]
    vocab[one], vocab[other] = vocab[other], vocab[one]


def replace_a_rare_word(spec):
    spec["normalizer"] = {"type": "Replace", "pattern": {"String": "zebra"}, "content": "horse"}


@pytest.mark.parametrize(
    ("file", "edit", "code"),
    [
        ("tokenizer.json", add_a_prefix, 1),
        ("tokenizer.json", swap_two_ids, 1),
        ("tokenizer.json", lambda spec: spec["model"]["merges"].pop(-3), 1),
        ("tokenizer.json", lambda spec: spec["added_tokens"].append(added_token(2001, "zebra")), 1),
        ("tokenizer.json", replace_a_rare_word, 2),
        ("tokenizer_config.json", lambda config: config.update(padding_side="left"), 1),
        ("tokenizer_config.json", lambda config: config.update(eos_token="!"), 1),
        ("tokenizer_config.json", lambda config: config.update(chat_template=TEMPLATE + "{{ documents }}"), 1),
        ("tokenizer_config.json", lambda config: config.update(comment="harmless"), 0),
    ],
    ids="prefix ids merge added normalizer side eos template harmless".split(),
)
def test_files_that_changed_are_named_and_pass_only_if_that_is_harmless(file, edit, code):
    source = tiny("model", config={"pad_token": "<|endoftext|>", "chat_template": TEMPLATE})
    under("TOKENIZER_COMPAT=1", "lock", source)
    change(source / file, edit)
    if edit is add_a_prefix:  # or SKIP would bring the old ids back
        change(source / "tokenizer_config.json", lambda config: config.update(add_prefix_space=True))
    found, output = under("TOKENIZER_COMPAT=1", "verify")
    assert (found, f"files changed since it was locked: {file}" in output) == (code, True)


def test_a_chat_is_locked_without_its_date():
    cli("lock", tiny("model", config={"chat_template": TEMPLATE}))
    (row,) = [row for row in read(LOCK)["outputs"][0]["probes"] if row.get("call") == "chat"]
    assert row["decoded"].startswith("todayWhat is")
    assert "refuses the probe chat" in cli("lock", tiny("other", config={"chat_template": "{{ 1 / 0 }}"}))[1]


def test_an_adapter_is_followed_anew():
    cli("lock", adapter(Path("lora"), tiny("first").resolve()))
    assert cli("verify")[0] == 0
    adapter(Path("lora"), tiny("second", config={"add_prefix_space": True}).resolve())
    assert cli("verify")[0] == 1


@pytest.mark.skipif(ON_V5, reason="v5 has no slow GPT-2")
def test_a_slow_tokenizer_is_locked_too():
    source = Path(shutil.copytree(folder("bert"), "model", ignore=lambda *_: ["tokenizer.json"]))
    change(source / "tokenizer_config.json", lambda config: config.update(tokenizer_class="ProphetNetTokenizer"))
    (source / "vocab.txt").rename(source / "prophetnet.tokenizer")
    assert cli("lock", source)[0] == 0 == cli("verify")[0]
    assert locked_ids("a cat in a garden") == stock(source).encode("a cat in a garden")


@pytest.mark.tokenizer_compat(only=">=5")
def test_so_is_mistrals_own_backend():
    Path("model").mkdir()
    shutil.copy(mistral_data("tekken_240911.json"), "model/tekken.json")
    Path("model/config.json").write_text('{"model_type": "mistral"}')
    try:
        expected = transformers.AutoTokenizer.from_pretrained("model").encode("a cat in a garden")
    except (ImportError, ValueError):
        pytest.skip("this release does not take the installed mistral-common")
    assert cli("lock", "model")[0] == 0
    assert locked_ids("a cat in a garden") == expected


class TestText:
    @pytest.fixture
    def lines(self):
        usual = [f" confidential {i}" for i in range(300)]
        lines = [*usual[:200], "", "classified", *usual[200:], "classified too"]
        Path("lines.txt").write_text("\n".join(lines))
        under("TOKENIZER_COMPAT=1", "lock", prefixed("model"), "--text", "lines.txt")
        return lines

    def test_the_lock_holds_only_digests_and_verify_counts_the_lines(self, lines):
        assert "confidential" not in LOCK.read_text("utf-8")
        assert " ".join(map(str, from_file(Path("model")).encode(" confidential").ids)) not in LOCK.read_text("utf-8")
        code, output = cli("verify")
        assert (code, "ids differ on 2 of 302 lines of your text" in output, "on line 202" in output) == (1, True, True)

    def test_a_difference_that_only_the_text_shows(self, lines):
        def edit(spec):
            spec["normalizer"] = {"type": "Replace", "pattern": {"String": "classified"}, "content": "open"}

        generic = {"tokenizer_class": "PreTrainedTokenizerFast"}
        cli("lock", source := tiny("other", config=generic, edit=edit), "--text", "lines.txt")
        change(source / "tokenizer.json", lambda spec: spec.update(normalizer=None))
        code, output = cli("verify", source)
        assert (code, "no id differs on" in output, "files changed" in output) == (1, True, True)
        assert "ids differ on 2 of 61 parts of your text" in output
        assert "in lines 202 to 206" in output

    @pytest.mark.tokenizer_compat(only="pre_tokenizer_replaced")
    def test_its_example_comes_from_the_text_if_no_probe_shows_it(self, lines):
        def edit(spec):
            spec["normalizer"] = {"type": "Replace", "pattern": {"String": "classified"}, "content": "open"}

        under("TOKENIZER_COMPAT=1", "lock", source := tiny("other", edit=edit), "--text", "lines.txt")
        code, report = cli("verify", source, "--json")
        example = report["models"][0]["drift"]["example"]
        assert (code, example["text"]) == (1, "classified")
        assert ["".join(row) for row in example["rows"].values()] == ["classified", "open"]

    def test_without_its_text_it_cannot_tell(self, lines):
        Path("moved.txt").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
        Path("lines.txt").write_text("other lines")
        code, output = under("TOKENIZER_COMPAT=1", "verify")
        assert (code, "--text" in output) == (2, True)
        assert under("TOKENIZER_COMPAT=1", "verify", "--text", "moved.txt")[0] == 0
        assert under("TOKENIZER_COMPAT=1", "verify", "--text", "lines.txt")[0] == 2
        assert cli("verify")[0] == 1  # the probes are enough for that
        assert "no longer covers" in cli("lock", "model")[1]


class TestTheFile:
    def test_it_is_sorted_stable_and_keeps_other_models_and_its_mode(self):
        cli("lock", tiny("b"), prefixed("c"))
        LOCK.chmod(0o640)
        Path("c/tokenizer.json").write_text("{")
        assert cli("lock", tiny("a").resolve(), "c")[0] == 2
        content, before = read(LOCK), LOCK.read_bytes()
        assert (content["format"], [model["model"] for model in content["models"]]) == (1, ["./a", "./b", "./c"])
        assert content["models"][0]["gives"] == content["models"][1]["gives"]
        assert "2 unchanged" in cli("lock", "b/", "./a")[1]
        assert (LOCK.read_bytes(), stat.S_IMODE(LOCK.stat().st_mode)) == (before, 0o640)
        assert sorted(os.listdir()) == ["a", "b", "c", LOCK.name]
        code, output = cli("verify")
        assert (code, "2 the same, 0 different, 1 not verified" in output) == (2, True)

    def test_it_moves_with_its_models(self):
        cli("lock", tiny("repository/models/a"), "--file", "repository/ids.lock")
        Path("repository").rename("clone")
        assert cli("verify", "--file", "clone/ids.lock")[0] == 0
        shutil.rmtree("clone/models")
        code, output = cli("verify", "--file", "clone/ids.lock")
        assert (code, "no folder" in output) == (2, True)

    def test_writers_at_the_same_time_lose_nothing(self):
        cli("lock", tiny())
        (entry,) = lock_file.read(LOCK).values()
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda i: lock_file.update(LOCK, [replace(entry, model=Checkpoint(f"a/{i}"))]), range(8)))
        assert len(read(LOCK)["models"]) == 9

    @pytest.mark.parametrize(
        ("content", "cause"),
        [
            ('{"format": 2}', "needs a newer"),
            ('{"format": 1, "models": [{"model": "a/b"}], "outputs": []}', "damaged"),
            ('{"name": "another tool\'s"}', "no lock of tokenizers"),
            ('{\n<<<<<<< HEAD\n"format": 1', "merge conflict"),
            ('{"format": 1, "mod', "truncated"),
        ],
    )
    def test_one_that_cannot_be_read_is_neither_passed_nor_overwritten(self, content, cause):
        LOCK.write_text(content)
        for command in (["verify"], ["lock", tiny()]):
            code, output = cli(*command)
            assert (code, cause in output, LOCK.read_text()) == (2, True, content)

    def test_no_lock_or_an_empty_one_is_no_all_clear(self):
        assert cli("verify")[0] == 2
        LOCK.write_text('{"format": 1, "models": [], "outputs": []}')
        assert cli("verify")[0] == 2

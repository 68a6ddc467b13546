import os
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import pytest
import transformers

import tokenizer_compat

from .checkpoints import DROP, HUB, folder, mistral_data, read, variant
from .fleet import END, cli, prefixed, tiny
from .support import STEPS, added_token, as_damaged_by_v5, from_file, ids, load, outputs, round_trip, run_python, stock

GENERIC = {"tokenizer_class": "PreTrainedTokenizerFast"}


@pytest.fixture
def findings():
    def check(*arguments):
        code, report = cli("check", *arguments, "--json")
        (model,) = report["models"]
        assert (code, model["error"]) == (int(bool(model["findings"])), None)
        assert all(finding["advice"] for finding in model["findings"])
        return {finding["kind"]: finding for finding in model["findings"]}

    return check


def lose_the_regex(spec):
    spec["pre_tokenizer"] = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}


def add_words(spec):
    spec["added_tokens"].append(added_token(len(spec["model"]["vocab"]), "kuća"))


def name_an_entry_mask(spec):
    spec["model"]["vocab"]["<mask>"] = token_id = len(spec["model"]["vocab"])
    spec["added_tokens"].append(added_token(token_id, "<mask>", normalized=False))


def snapshot(path):
    return {file: file.read_bytes() for file in Path(path).rglob("*") if file.is_file()}


class TestCheck:
    @pytest.mark.parametrize("name", ["gpt2", "roberta", "bert", "qwen-style", "gemma-style"])
    def test_a_difference_that_changes_no_output_is_no_fault(self, name, findings):
        assert not findings(folder(name))

    @pytest.mark.parametrize("name", ["t5", "flan-t5", "xlm-roberta", "sentencepiece", "granite"])
    def test_an_intact_file_is_not_called_damaged(self, name, findings):
        assert set(findings(folder(name))) <= {"stock_differs"}

    def test_a_hub_name(self, findings):
        found = findings(HUB["smollm2"], "--revision", "main")
        assert bool(found) == (ids(stock("smollm2"), STEPS) != ids(from_file("smollm2"), STEPS))

    def test_it_names_the_component_the_share_both_splits_and_what_to_do(self, tmp_path):
        prefixed(tmp_path / "sub")
        code, output = cli("check", tmp_path, "--subfolder", "sub")
        assert code == 1
        for part in (
            "pre_tokenizer differs",
            "ids differ on",
            "stock  a| c|",
            "files   a| c|",
            "--subfolder sub --output DIR",
        ):
            assert part in output
        assert "\x1b" not in output

    @pytest.mark.parametrize("encode", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
    def test_the_users_own_lines(self, encode, findings, tmp_path):
        (tmp_path / "lines.txt").write_bytes(encode("first\n\n second\n third\n"))
        finding = findings(prefixed(tmp_path / "model"), "--text", tmp_path / "lines.txt")["stock_differs"]
        assert (finding["affected"], finding["lines"], finding["example"]["text"]) == (1, 3, "first")

    def test_offsets_alone_are_not_called_ids(self, findings, tmp_path):
        def trim(spec):
            spec["post_processor"] = {"type": "RobertaProcessing", "trim_offsets": False, "add_prefix_space": False}
            spec["post_processor"] |= {"sep": [END, 2000], "cls": [END, 2000]}

        names = dict.fromkeys(("bos_token", "eos_token", "sep_token", "cls_token", "unk_token", "pad_token"), END)
        config = names | {"mask_token": END, "tokenizer_class": "RobertaTokenizer"}
        source = tiny(tmp_path / "model", model_type="roberta", config=config, edit=trim)
        (tmp_path / "lines.txt").write_text("one line\nand another\n")
        assert ids(stock(source), "one line") == ids(from_file(source), "one line")
        finding = findings(source, "--text", tmp_path / "lines.txt")["stock_differs"]
        assert finding["counts"][0] == {
            "of": "lines of your text",
            "total": 2,
            "ids": 0,
            "type_ids": 0,
            "text": 0,
            "offsets": 2,
        }
        output = cli("check", source, "--text", tmp_path / "lines.txt")[1]
        assert "gives other offsets" in output
        assert "no id differs on 2 lines of your text" in output
        assert "%" not in output
        assert ("line (3, 8)" in output, "line (4, 8)" in output) == (True, True)

    def test_the_users_text_stays_text_on_a_colour_terminal(self, tmp_path, monkeypatch):
        monkeypatch.setenv("FORCE_COLOR", "1")
        monkeypatch.setenv("TERM", "xterm")
        monkeypatch.delenv("NO_COLOR", raising=False)
        (tmp_path / "lines.txt").write_text("[/red] \x1b[2J :smile:")
        _, output = cli("check", prefixed(tmp_path / "model"), "--text", tmp_path / "lines.txt")
        assert "\x1b[1;31m" in output
        assert r"[/red] \x1b[2J :smile:" in output
        assert "\x1b[2J" not in output

    @pytest.mark.parametrize(
        ("content", "cause"),
        [(b"caf\xe9", "not UTF-8"), (b"\n", "no lines"), (None, "No such file"), (b"a" * 1_000_001, "longer than")],
        ids=["latin-1", "blank", "absent", "long"],
    )
    def test_a_bad_text_file(self, content, cause, tmp_path):
        if content:
            (tmp_path / "lines.txt").write_bytes(content)
        code, output = cli("check", folder("gpt2"), "--text", tmp_path / "lines.txt")
        assert (code, cause in output) == (2, True)

    def test_added_tokens(self, findings, tmp_path):
        def edit(spec):
            spec["added_tokens"] += [added_token(201, "č"), added_token(50257, "kuća")]

        found = findings(variant(tmp_path, "gpt2", edit=edit))
        assert set(found) == {"corrupt_added_tokens", "shared_ids"}
        assert found["corrupt_added_tokens"]["example"]["rows"] == {"stock": ["ku\x07a"], "files": ["kuća"]}

    def test_files_that_v5_damaged(self, findings, tmp_path):
        assert "lost_regex" in findings(variant(tmp_path / "a", "granite", edit=lose_the_regex))
        assert (
            "--base"
            in findings(variant(tmp_path / "b", "tekken-small", edit=as_damaged_by_v5))["destroys_text"]["advice"]
        )

    def test_a_file_that_disagrees_with_the_sentencepiece_model(self, findings, tmp_path):
        found = findings(variant(tmp_path, "t5", edit=lambda spec: spec.update(normalizer=None)))
        assert "spiece.model" in found["disagrees_with_original"]["summary"]

    def test_a_file_that_disagrees_with_tekken(self, findings, tmp_path):
        def older_pattern(spec):
            spec["pre_tokenizer"]["pretokenizers"][0] = read(folder("granite") / "tokenizer.json")["pre_tokenizer"][
                "pretokenizers"
            ][0]

        for name, edit in (("intact", None), ("older", older_pattern)):
            source = variant(tmp_path / name, "tekken", config=GENERIC, edit=edit)
            shutil.copy(mistral_data("tekken_240911.json"), source / "tekken.json")
            assert ("disagrees_with_original" in findings(source)) == bool(edit)

    def test_one_bad_model_does_not_stop_the_rest(self, tmp_path):
        broken = tiny(tmp_path / "broken")
        (broken / "tokenizer.json").write_text("{")
        code, report = cli("check", tmp_path / "absent", broken, prefixed(tmp_path / "wrong"), tiny(), "--json")
        assert (code, report["format"]) == (2, 1)
        assert [model["status"] for model in report["models"]] == ["error", "error", "findings", "clean"]
        assert "tokenizer.json is not valid JSON" in report["models"][1]["error"]
        assert "[2/2] checking" in cli("check", broken, tiny())[1]

    def test_it_runs_no_remote_code(self, tmp_path):
        config = {"tokenizer_class": "Remote", "auto_map": {"AutoTokenizer": ["remote.Remote", "remote.Remote"]}}
        source = tiny(tmp_path, config=config, model_type="remote")
        (source / "remote.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
        code, output = cli("check", source)
        assert (code, "remote code" in output) == (2, True)
        assert not (tmp_path / "ran").exists()

    def test_the_variables_make_no_difference(self, tmp_path):
        source = prefixed(tmp_path)
        script = "import runpy; runpy.run_module('tokenizer_compat', run_name='__main__')"
        variables = {
            "TOKENIZER_COMPAT": "0",
            "TOKENIZER_COMPAT_DISABLE": "tokenizer_json",
            "TOKENIZER_COMPAT_SKIP": "*",
        }
        done = run_python(script, "check", source, check=False, **variables)
        assert (done.returncode, "pre_tokenizer differs" in done.stdout) == (1, True)


class TestRepair:
    @pytest.mark.parametrize("name", ["smollm2", "flan-t5", "sentencepiece", "deepseek-style", "whisper"])
    def test_stock_loads_the_result_right_and_the_source_is_left_alone(self, name, tmp_path):
        source = variant(tmp_path / "source", name)
        before = snapshot(source)
        assert cli("repair", source, "--output", tmp_path / "new" / "out")[0] == 0
        assert outputs(stock(tmp_path / "new" / "out")) == outputs(load(source))
        assert snapshot(source) == before
        assert sorted(path.name for path in tmp_path.iterdir()) == ["new", "source"]

    def test_the_folder_that_the_shell_is_in_stays_with_its_mode(self, tmp_path, monkeypatch):
        tmp_path.chmod(0o710)
        monkeypatch.chdir(tmp_path)
        assert cli("repair", tiny(), "--output", ".")[0] == 0
        assert ("tokenizer.json" in os.listdir(), stat.S_IMODE(tmp_path.stat().st_mode)) == (True, 0o710)
        assert not [name for name in os.listdir() if name.startswith(".")]

    def test_a_bos_that_stock_will_double_is_told_and_is_still_found(self, findings, tmp_path):
        code, output = cli("repair", folder("deepseek-style"), "--output", tmp_path)
        assert stock(tmp_path).encode("<s>Hello").count(1) == 2
        assert (code, "loads it right" in output, "double the BOS" in output) == (0, False, True)
        finding = findings(tmp_path)["stock_differs"]
        assert [row[:2].count("<s>") for row in finding["example"]["rows"].values()] == [2, 1]
        assert "repair" not in finding["advice"]

    def test_a_default_token_that_only_stock_names_is_no_reason_to_refuse(self, tmp_path):
        source = variant(tmp_path / "source", "gemma-style", config={"mask_token": DROP}, edit=name_an_entry_mask)
        code, output = cli("repair", source, "--output", tmp_path / "out")
        is_same = stock(tmp_path / "out").mask_token == load(source).mask_token
        assert (code, "loads it right" in output, "mask_token" in output) == (0, is_same, not is_same)

    def test_it_overwrites_nothing(self, tmp_path):
        source = prefixed(tmp_path)
        before = snapshot(tmp_path)
        code, output = cli("repair", source, "--output", source)
        assert (code, "not an empty folder" in output, snapshot(tmp_path)) == (2, True, before)

    def test_where_stock_forces_a_class_it_fails_names_it_and_leaves_nothing(self, tmp_path):
        source = variant(tmp_path / "source", "qwen-style", model_type="qwen2", edit=add_words)
        code, output = cli("repair", source, "--output", tmp_path / "out")
        assert (code, "Qwen2Tokenizer" in output) == (1, True)
        assert list(tmp_path.iterdir()) == [source]

    @pytest.mark.parametrize("damage", [as_damaged_by_v5, lose_the_regex])
    def test_base_restores_the_pipeline_and_keeps_what_is_the_fine_tunes(self, damage, tmp_path):
        tuned = variant(tmp_path / "tuned", "tekken-small", edit=lambda spec: (damage(spec), add_words(spec)))
        (tuned / "chat_template.jinja").write_text("mine")
        assert cli("repair", tuned, "--base", folder("tekken-small"), "--output", tmp_path / "out")[0] == 0
        repaired = stock(tmp_path / "out")
        assert ids(repaired, STEPS + " nhiều") == ids(from_file("tekken-small"), STEPS + " nhiều")
        assert (ids(repaired, "kuća"), round_trip(repaired, "a kuća"), repaired.chat_template) == (
            [12_000],
            "a kuća",
            "mine",
        )

    def test_base_accepts_added_letters(self, tmp_path):
        tokenizer = load("gpt2")
        tokenizer.add_tokens(["đ", "Ġurnata"])
        tokenizer.save_pretrained(tmp_path / "tuned")
        assert cli("repair", tmp_path / "tuned", "--base", folder("gpt2"), "--output", tmp_path / "out")[0] == 0
        assert outputs(stock(tmp_path / "out"), ["đ Ġurnata"]) == outputs(tokenizer, ["đ Ġurnata"])

    @pytest.mark.parametrize(("tuned", "base"), [("smollm2", "gpt2"), ("tekken", "tekken-small")])
    def test_a_base_with_another_vocabulary_is_refused(self, tuned, base, tmp_path):
        code, output = cli("repair", folder(tuned), "--base", folder(base), "--output", tmp_path / "out")
        assert (code, "another vocabulary" in output, list(tmp_path.iterdir())) == (1, True, [])

    def test_plain_writes_the_bare_decoder_and_makes_no_claim_for_stock(self, tmp_path):
        source = tiny(tmp_path / "source", edit=add_words)
        for options, decoder in (((), "Sequence"), (("--plain",), "ByteLevel")):
            code, output = cli("repair", source, "--output", tmp_path / decoder, *options)
            is_right = round_trip(stock(tmp_path / decoder), "kuća") == "kuća"
            assert (code, "loads it right" in output, "corrupted" in output) == (0, is_right, not is_right)
            assert is_right != bool(options)
            assert read(tmp_path / decoder / "tokenizer.json")["decoder"]["type"] == decoder


class TestStatus:
    def test_it_shows_each_fix_and_fails_if_one_cannot_attach(self, reinstall, monkeypatch):
        code, output = cli("status")
        assert (code, f"transformers {transformers.__version__}" in output) == (0, True)
        assert all(name in output for name in tokenizer_compat.status())
        monkeypatch.setitem(sys.modules, "tokenizer_compat.fixes.added_tokens", None)
        with pytest.warns(tokenizer_compat.TokenizerCompatWarning):
            reinstall()
        code, report = cli("status", "--json")
        assert (code, report["fixes"]["added_tokens"]["state"], report["lacking"]) == (1, "failed", ["added_tokens"])

    @pytest.mark.parametrize(
        ("variable", "value", "code"),
        [
            ("TOKENIZER_COMPAT", "0", 1),
            ("TOKENIZER_COMPAT", "audit", 1),
            ("TOKENIZER_COMPAT_DISABLE", "bos_eos", 1),
            ("TOKENIZER_COMPAT_SKIP", "*", 1),
            ("TOKENIZER_COMPAT_DISABLE", "fast_decode,tensorrt_llm_bad_words", 0),
            ("TOKENIZER_COMPAT_SKIP", "acme/tuned", 0),
        ],
    )
    def test_it_fails_if_the_variables_switch_a_needed_fix_off(self, variable, value, code, reinstall):
        reinstall(**{variable: value})
        found, output = cli("status")
        assert (found, "lacks these fixes" in output) == (code, bool(code))

    def test_it_says_whether_a_program_needs_the_import(self, reinstall, monkeypatch, tmp_path):
        assert "needs `import tokenizer_compat`, unless" in cli("status")[1]
        reinstall(TOKENIZER_COMPAT="1")
        assert "needs no import" in cli("status")[1]
        without_pth_files = tmp_path / "python"
        without_pth_files.write_text(f'#!/bin/sh\nexec "{sys.executable}" -S "$@"\n')
        without_pth_files.chmod(0o700)
        monkeypatch.setattr(sys, "executable", str(without_pth_files))
        assert "never reads tokenizer_compat.pth" in cli("status")[1]


@pytest.mark.parametrize(
    ("arguments", "closed"),
    [(["--help"], "stdout"), (["status", "--json"], "stdout"), (["verify", "--file", "/absent"], "stderr")],
)
def test_a_closed_pipe_gives_no_traceback(arguments, closed):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "tokenizer_compat", *arguments]
    with open(writer, "wb") as pipe:
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, closed: pipe}
        done = subprocess.run(command, **streams, env=os.environ | {"PYTHONUNBUFFERED": ""})
    assert (done.returncode, done.stdout or done.stderr or b"") == (141, b"")

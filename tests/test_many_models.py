"""Trees, adapters and the Hub's cache, and the processes that work through them."""

import json
import os
import signal
import sys
import time

import pytest

from tokenizer_compat.diagnosis import sources
from tokenizer_compat.diagnosis.checkpoint import Checkpoint
from tokenizer_compat.diagnosis.workers import Failure, Workers

from .checkpoints import read
from .fleet import adapter, cli, prefixed, tiny
from .support import run_python


def test_a_tree(tmp_path):
    prefixed(tmp_path / "run")
    prefixed(tmp_path / "run" / "checkpoint-1")
    tiny(tmp_path / "flux" / "tokenizer")
    adapter(tmp_path / "lora", "../run")
    adapter(tmp_path / "orphan", tmp_path / "gone")
    tiny(tmp_path / ".git" / "hidden")
    (tmp_path / "flux" / "loop").symlink_to(tmp_path)
    (tmp_path / "flux" / "vocab.txt").write_text("no tokenizer")
    code, report = cli("check", tmp_path, tmp_path / "run", "--json")
    found = {os.path.relpath(model["model"], tmp_path): model for model in report["models"]}
    assert (code, {name: model["status"] for name, model in found.items()}) == (
        2,
        {
            "flux/tokenizer": "clean",
            "lora": "findings",
            "orphan": "error",
            "run": "findings",
            "run/checkpoint-1": "findings",
        },
    )
    assert found["run/checkpoint-1"]["same_files_as"] == str(tmp_path / "lora")
    for name, repaired in (("lora", "run"), ("run/checkpoint-1", "run/checkpoint-1")):
        assert f"repair {tmp_path / repaired} --output" in found[name]["findings"][0]["advice"]
    assert "1 clean, 0 with findings, 0 not checked" in cli("check", tmp_path / "flux", "--jobs", 1)[1]


def test_nothing_to_check_is_not_clean(tmp_path):
    code, output = cli("check", tmp_path)
    assert (code, "holds no tokenizer files" in output) == (2, True)
    assert cli("check")[0] == 2


def test_the_cache_is_read_without_the_hub(tmp_path):
    def snapshot(name, commit, ref=None):
        repository = tmp_path / "hub" / f"models--acme--{name}"
        (repository / "refs").mkdir(parents=True, exist_ok=True)
        if ref:
            (repository / "refs" / ref).write_text(commit * 40)
        return repository / "snapshots" / (commit * 40)

    prefixed(snapshot("tuned", "a", "main"))
    tiny(snapshot("tuned", "b"))
    tiny(snapshot("flux", "c", "v2") / "tokenizer")
    adapter(snapshot("lora", "d", "main"), "acme/tuned")
    snapshot("vision", "e", "main").mkdir(parents=True)
    script = """
        from tokenizer_compat.cli.main import main
        for command in (["check", "--cache"], ["lock", "--cache"], ["verify"]):
            print("exit", main([*command, "--json"]))
    """
    variables = {"HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"}
    done = run_python(script, cwd=tmp_path, **variables)
    checked, rest = done.stdout.split("exit 1\n")
    assert [
        [model[key] for key in ("model", "subfolder", "revision", "status")] for model in json.loads(checked)["models"]
    ] == [
        ["acme/flux", "tokenizer", "v2", "clean"],
        ["acme/lora", None, None, "findings"],
        ["acme/tuned", None, None, "findings"],
        ["acme/tuned", None, "b" * 40, "clean"],
    ]
    assert (rest.count("exit 0"), rest.count('"status": "same"')) == (2, 4)
    assert [model["commit"][0] for model in read(tmp_path / "tokenizers.lock")["models"]] == list("caab")


def test_files_count_as_identical_only_if_their_names_load_alike(tmp_path):
    def identity(name, has_config):
        source = tiny(tmp_path / str(has_config) / name)
        if not has_config:
            (source / "config.json").unlink()
        return sources.locate(Checkpoint(str(source))).identity

    assert identity("my-distilbert", True) == identity("my-xlm-roberta", True)
    assert identity("my-distilbert", False) != identity("my-xlm-roberta", False)


def meet(folder, count):
    """Wait until that many processes are here together."""
    (folder / str(os.getpid())).touch()
    for _ in range(3000):
        if len(os.listdir(folder)) >= count:
            return os.getpid()
        time.sleep(0.01)
    raise TimeoutError


class TestWorkers:
    def test_they_run_side_by_side_each_in_a_new_process_and_one_key_once(self, tmp_path):
        with Workers(2) as workers:
            found = list(workers.map(lambda key: workers.once(key, meet, tmp_path, 2), "aabbcab"))
        assert len({os.getpid(), *found}) == 4 == len(os.listdir(tmp_path)) + 1
        assert found[0] == found[1] == found[5]

    def test_a_crash_or_an_exit_costs_one_model(self):
        with Workers(1) as workers:
            with pytest.raises(Failure, match="died"):
                workers.run(signal.raise_signal, signal.SIGKILL)
            with pytest.raises(Failure, match="gave up"):
                workers.once("key", sys.exit, "gave up")
            with pytest.raises(Failure, match="its own name"):
                workers.once("key", sys.exit, "its own name")
            assert workers.run(abs, -1) == 1

"""Runs the commands of docs/rollout.md across real environments, which `nox -s across_releases` provides."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from .checkpoints import HUB, folder
from .fleet import adapter
from .lines import LINES
from .support import ROOT, STEPS, run_python

pytestmark = pytest.mark.across_releases

# The oldest is a v4, the last the newest, and the one before it has the fault pre_tokenizer_replaced.
V4, *V5S = os.environ.get("RELEASE_PYTHONS", ",,").split(",")
TEXTS = [STEPS, "Answer: ", " leading space", "Hello"]


def release(python):
    return Path(python).parent.parent.name


def fleet(root, old, new, names):
    """Checkpoints as stock saves them in training, each with a card, and an adapter that has no tokenizer."""
    (root / "old").symlink_to(Path(old).parents[1])
    (root / "new").symlink_to(Path(new).parents[1])
    (root / "sample.txt").write_text("\n".join(LINES), "utf-8")
    script = """
        import pathlib, shutil, sys, transformers
        for source in map(pathlib.Path, sys.argv[1:]):
            target = pathlib.Path("models", source.name)
            transformers.AutoTokenizer.from_pretrained(source).save_pretrained(target)
            (target / "README.md").write_text(f"---\\nbase_model: {source}\\n---\\n")
            if (source / "config.json").exists():
                shutil.copy(source / "config.json", target)
    """
    run_python(script, *map(folder, names), python=old, cwd=root)
    adapter(root / "models" / "lora", HUB["smollm2"])
    return [str(root / "models" / name) for name in names]


def served(python, models, **variables):
    """The ids that a program gets, which has no part in the product's own comparison."""
    script = f"""
        import json, sys, transformers
        tokenizers = map(transformers.AutoTokenizer.from_pretrained, sys.argv[1:])
        print(json.dumps([tokenizer({TEXTS!r}).input_ids for tokenizer in tokenizers]))
    """
    return json.loads(run_python(script, *models, python=python, **variables).stdout)


def follow(heading, root):
    """Run a section's commands in one shell, and check each exit code. Return what each one printed."""
    section = (ROOT / "docs" / "rollout.md").read_text("utf-8").partition(f"## {heading}\n")[2].partition("\n## ")[0]
    commands = "".join(re.findall(r"```sh\n(.*?)```", section, re.S)).splitlines()
    script = "".join(f'{command}\necho "<exit $?>"\n' for command in commands)
    output = subprocess.run(["bash", "-c", script], cwd=root, capture_output=True, encoding="utf-8").stdout
    expected = [found[1] if (found := re.search(r"# exits (\d)", command)) else "0" for command in commands]
    assert re.findall(r"<exit (\d+)>", output) == expected != [], output
    return re.split(r"<exit \d+>\n", output)


@pytest.mark.parametrize("new", V5S, ids=release)
def test_a_fleet_that_was_trained_on_v4(new, tmp_path):
    models = [*fleet(tmp_path, V4, new, ["smollm2", "flan-t5", "sentencepiece", "bert"]), HUB["smollm2"]]
    printed = follow("A fleet that was trained on v4", tmp_path)
    assert "Set TOKENIZER_COMPAT=1. That was tried" in printed[1]
    assert "SKIP" not in printed[1]
    assert served(new, models) != served(V4, models) == served(new, models, TOKENIZER_COMPAT="1")


def test_a_fleet_that_was_trained_on_an_affected_v5(tmp_path):
    old, new = V5S[-2:]
    models = fleet(tmp_path, old, new, ["smollm2", "flan-t5", "bert"])
    trained = served(old, [*models, HUB["smollm2"]])
    printed = follow("A fleet that was trained on an affected v5", tmp_path)
    assert f"Set TOKENIZER_COMPAT_SKIP={HUB['smollm2']}. That was tried" in printed[1]
    assert "3 the same, 1 different" in printed[1]
    assert printed[-2].count("than its base's") == 3
    assert served(new, [*models, tmp_path / "models" / "lora"], TOKENIZER_COMPAT="1") == trained


def test_where_v4_doubled_a_bos_verify_shows_what_remains(tmp_path):
    fleet(tmp_path, V4, V5S[-1], [])

    def run(command, **variables):
        done = subprocess.run(command.split(), cwd=tmp_path, env=os.environ | variables, capture_output=True, text=True)
        return done.returncode, done.stdout

    assert run(f"old/bin/tokenizer-compat lock {folder('deepseek-style')}")[0] == 0
    code, output = run("new/bin/tokenizer-compat verify")
    assert (code, "Set TOKENIZER_COMPAT=1" in output) == (1, True)
    assert "Only a text that starts with BOS differs" in output
    assert "locked  <s>|<s>|" in output.partition("what remains:")[2]
    assert run(f"old/bin/tokenizer-compat lock {folder('deepseek-style')}", TOKENIZER_COMPAT="1")[0] == 0
    assert run("new/bin/tokenizer-compat verify", TOKENIZER_COMPAT="1")[0] == 0

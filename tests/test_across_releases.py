"""What one release saves, every other loads. `nox -s across_releases` provides the environments."""

import json
import os
from pathlib import Path

import pytest

from .checkpoints import read
from .saved_cases import CASES
from .support import ids, outputs, run_python

pytestmark = pytest.mark.across_releases

PYTHONS = os.environ.get("RELEASE_PYTHONS", "").split(",")


def worker(python, *arguments):
    script = "import runpy; runpy.run_module('tests.across_releases_worker', run_name='__main__')"
    run_python(script, *arguments, python=python, cwd=Path(__file__).parents[1])


@pytest.mark.parametrize("saver", PYTHONS, ids=lambda python: Path(python).parent.parent.name)
def test_what_one_release_saved_is_the_same_on_each(saver, tmp_path):
    worker(saver, "save", tmp_path)
    for name, make in CASES.items():  # and the same as what this release loads from the source
        if name == "clean-up asked for":  # an explicit argument behaves as each release has it
            continue
        _, tokenizer, texts = make()
        assert read(tmp_path / f"{name}.json")["outputs"] == json.loads(json.dumps(outputs(tokenizer, texts))), name
    for loader in PYTHONS:
        worker(loader, "read", tmp_path, tmp_path / "report")
        report = read(tmp_path / "report")
        for name in CASES:
            assert report["portable"][name] == read(tmp_path / f"{name}.json")["outputs"], (name, loader)
        for name, (found, special) in report["by stock"].items():
            expected, expected_special = read(tmp_path / "by stock" / f"{name}.json")
            assert (found, set(special)) == (expected, set(expected_special)), (name, loader)


@pytest.mark.parametrize("case", ["letters", "words", "words on sentencepiece", "nested prefix"])
def test_tokenizers_1_reads_an_expanded_vocabulary(case, tmp_path):
    _, tokenizer, texts = CASES[case]()
    texts = [*texts, "the year 2023"]
    tokenizer.save_pretrained(tmp_path)
    script = """
        import json, sys, tokenizers
        assert tokenizers.__version__.startswith("1.")
        compiled = tokenizers.Tokenizer.from_file(sys.argv[1]).compile()
        rows = [list(compiled.encode(text, add_special_tokens=False).ids) for text in sys.argv[2:]]
        print(json.dumps([[row, compiled.decode(row, skip_special_tokens=False)] for row in rows]))
    """
    done = run_python(script, tmp_path / "tokenizer.json", *texts, PYTHONPATH=os.environ["TOKENIZERS_1"])
    assert json.loads(done.stdout) == [[row := ids(tokenizer, text), tokenizer.decode(row)] for text in texts]

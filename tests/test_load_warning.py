"""What the warning for a changed load says, and how often a job hears it."""

import ast
import logging
import re

import pytest
import transformers

from .checkpoints import variant
from .fleet import prefixed, tiny
from .support import added_token, from_file, load, round_trip, run_python, stock


def example(warning):
    text, on_stock, fixed = re.search(
        r"For (.+?), stock gives (.+?) and the shim (.+?)(?:; also|\. Only)", warning
    ).groups()
    return ast.literal_eval(text), on_stock, fixed


def test_it_counts_ids_first_shows_both_splits_and_names_the_release(tmp_path, said):
    source = prefixed(tmp_path)
    load(source)
    (warning,) = said()
    assert f"stock transformers {transformers.__version__}" in warning
    assert re.search(r"ids differ on \d+ of \d+ probe lines \(\d+%\), decoded text on \d+, offsets on \d+", warning)
    text, on_stock, fixed = example(warning)
    assert on_stock.startswith("[" + "|".join(stock(source).tokenize(text)[:3]))
    assert fixed.startswith("[" + "|".join(from_file(source).encode(text).tokens[:3]))


@pytest.mark.parametrize("name", ["smollm2", "flan-t5", "sentencepiece", "deepseek-style", "t5"])
def test_the_example_gives_other_ids_on_the_real_tokenizers(name, tmp_path, said):
    source = variant(tmp_path, name)
    fixed, original = load(source), stock(source)
    warnings = [warning for warning in said() if "ids differ" in warning]
    tried = ["a</s>b", " a", "a ", "1.   42", "<s>a", "ＡＢ"]
    assert bool(warnings) == any(fixed.encode(text) != original.encode(text) for text in tried)
    for warning in warnings:
        text, on_stock, with_shim = example(warning)
        assert (fixed.encode(text) != original.encode(text), on_stock != with_shim) == (True, True)


def test_a_change_of_text_alone_shows_both_texts(tmp_path, said):
    source = tiny(tmp_path, edit=lambda spec: spec["added_tokens"].append(added_token(2001, "kuća")))
    load(source)
    (warning,) = said()
    assert ("decoded text differs" in warning, "ids differ" in warning) == (True, False)
    assert example(warning) == ("kuća", repr(round_trip(stock(source), "kuća")), "'kuća'")


@pytest.mark.tokenizer_compat(only="clean_up_deletes_spaces")
def test_so_does_clean_up(tmp_path, said):
    source = tiny(tmp_path, config={"clean_up_tokenization_spaces": True})
    load(source)
    text, on_stock, fixed = example(*said())
    assert (on_stock, fixed) == (repr(round_trip(stock(source), text)), repr(text))


@pytest.mark.parametrize(
    ("variables", "level"),
    [
        ({"RANK": "0", "LOCAL_RANK": "0", "SLURM_PROCID": "3"}, logging.WARNING),
        ({"RANK": "8", "LOCAL_RANK": "0"}, logging.INFO),
        ({"OMPI_COMM_WORLD_RANK": "1"}, logging.INFO),
        ({"LOCAL_RANK": "-1"}, logging.WARNING),
    ],
)
def test_among_ranks_the_first_warns(variables, level, tmp_path, monkeypatch, caplog):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with caplog.at_level(logging.INFO, "tokenizer_compat"):
        load(prefixed(tmp_path))
    assert [record.levelno for record in caplog.records if record.name == "tokenizer_compat"] == [level]


def test_among_workers_one_warns_whether_or_not_their_parent_loads(tmp_path):
    (tmp_path / "app.py").write_text("""
import multiprocessing, sys

def load(source):
    from transformers import AutoTokenizer
    AutoTokenizer.from_pretrained(source)

if __name__ == "__main__":
    load(sys.argv[1])
    workers = [multiprocessing.get_context("spawn").Process(target=load, args=[sys.argv[1]])]
    workers += [multiprocessing.get_context("fork").Process(target=load, args=[sys.argv[2]]) for _ in range(3)]
    [worker.start() for worker in workers]
    [worker.join() for worker in workers]
    assert [worker.exitcode for worker in workers] == [0] * 4
""")
    sources = prefixed(tmp_path / "both"), prefixed(tmp_path / "workers")
    load(sources[0])  # in another job
    done = run_python(tmp_path / "app.py", *sources, TOKENIZER_COMPAT="1", TMPDIR=str(tmp_path))
    assert [done.stderr.count(f"{source}: loaded as") for source in sources] == [1, 1]
    assert len(list(tmp_path.glob("tokenizer-compat-*"))) == 1  # the parent has removed its own

"""Libraries that load a tokenizer for the user, or that read one."""

import re
from pathlib import Path

import pytest
import torch
import transformers

from ..checkpoints import HUB, variant
from ..support import STEPS, from_file, ids, load, run_python
from ..test_decode import on_stock, outcome, runs_in_c
from ..test_docs import example

pytestmark = pytest.mark.heavy


def test_pipeline():
    tokenizer = transformers.pipeline("text-generation", HUB["smollm2"]).tokenizer
    assert ids(tokenizer, STEPS) == ids(from_file("smollm2"), STEPS)


def test_auto_processor(tmp_path):
    source = variant(tmp_path, "whisper", edit=lambda spec: spec.update(normalizer={"type": "Lowercase"}))
    transformers.WhisperFeatureExtractor().save_pretrained(source)
    tokenizer = transformers.AutoProcessor.from_pretrained(source, use_fast=True).tokenizer
    assert tokenizer.tokenize("THE") == ["the"]


def test_sentence_transformers(tmp_path):
    from sentence_transformers import SentenceTransformer

    SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2").save(str(tmp_path))
    backend = from_file(tmp_path)
    backend.pre_tokenizer = from_file("smollm2").pre_tokenizer[0]
    backend.save(str(tmp_path / "tokenizer.json"))
    assert SentenceTransformer(str(tmp_path)).tokenizer.tokenize("2023") == ["2", "0", "2", "3"]


@pytest.mark.parametrize("method", ["decode", "batch_decode"])
def test_tensors_give_stocks_output_or_stocks_error(method):
    tokenizer, rows = load("gpt2"), torch.tensor([[64, 65, 100], [1, 2, 3]])
    typed = [
        rows.to(dtype)
        for dtype in (torch.uint8, torch.int8, torch.int16, torch.int32, torch.bool, torch.bfloat16, torch.float32)
    ]
    shaped = [
        rows,
        rows.T,
        rows[0],
        rows[0, 0],
        rows[:, ::2],
        rows[:0],
        rows[:, :0],
        rows[None],
        list(rows),
        list(rows[0]),
    ]
    for given in [*typed, *shaped, -rows, rows.to_sparse(), rows.to("meta"), torch.ones(2, requires_grad=True)]:
        assert outcome(lambda: getattr(tokenizer, method)(given)) == on_stock(tokenizer, method, given), given  # noqa: B023
    assert runs_in_c(lambda: tokenizer.batch_decode(rows))


def test_the_bad_words_example_in_the_docs(capsys):
    exec(example("bad-words.md"), {})
    assert capsys.readouterr().out.count("London") == 1  # the prompt's


def test_the_walk_through_in_the_docs(tmp_path):
    page = (Path(__file__).parents[2] / "docs" / "added-tokens.md").read_text("utf-8")
    train, serve = re.findall(r"```python\n(# (?:train|serve)\.py\n.*?)```", page, re.S)
    run_python(train, cwd=tmp_path)
    served = run_python(serve + "\nimport sys; assert 'tokenizer_compat' not in sys.modules", cwd=tmp_path).stdout
    assert served.strip() in page
    assert "kuća" in served

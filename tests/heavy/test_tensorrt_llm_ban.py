"""The exact ban for TensorRT-LLM, on the stand-in in tests/stand_ins."""

import inspect
import pickle
import random
from importlib import import_module

import pytest
import torch

from .. import stand_ins
from ..checkpoints import folder
from ..support import ROOT, run_python
from .engines import DEVICES, expected_mask, masked, random_request, recipe

pytestmark = pytest.mark.heavy


@pytest.fixture(autouse=True)
def engine(tmp_path):
    with stand_ins.installed(tmp_path, "tensorrt_llm"):
        yield


def llm_of(**settings):
    return import_module("tensorrt_llm").LLM(folder("gpt2"), **{"disable_overlap_scheduler": True} | settings)


def processor_of(llm, words, **options):
    return import_module("tokenizer_compat.engines.tensorrt_llm").BadWordsLogitsProcessor(llm, words, **options)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    "shape", [(1, 1, -1), (3, 1, -1), (1, 3, -1)], ids=["one row", "PyTorch beams", "TensorRT beams"]
)
def test_it_masks_its_own_rows_of_the_batch_in_place(device, shape):
    llm, rng, beams = llm_of(), random.Random(0), shape[0] * shape[1]
    tokenizer, seen = llm.tokenizer.tokenizer, set()
    for _ in range(20):
        arguments, prompt, future = random_request(rng, tokenizer)
        options = {key.removeprefix("ban_"): value for key, value in arguments.items() if key.startswith("ban_")}
        processor = pickle.loads(pickle.dumps(processor_of(llm, options.pop("words", []), **options)))
        histories = [prompt + future[: rng.randrange(30)] for _ in range(beams)]
        batch = torch.zeros(beams + 2, len(tokenizer) + 47, device=device)[:, : len(tokenizer)]  # padded for its ranks
        stream = torch.cuda.current_stream().cuda_stream if device == "cuda" else None
        assert processor(7, batch[1:-1].view(shape), histories, stream, None) is None
        assert masked(batch) == [[], *(expected_mask(tokenizer, arguments, ids) for ids in histories), []]
        seen.update(map(tuple, masked(batch)))
    assert len(seen) > 3
    assert len(inspect.signature(processor).parameters) == 5  # which the engine asserts


def test_a_worker_needs_only_the_pickle_and_indexes_the_vocabulary_once(tmp_path):
    llm = llm_of()
    llm.tokenizer.tokenizer.add_tokens(["kuća"])  # which no file has
    for word in ("kuća", "London"):
        (tmp_path / word).write_bytes(pickle.dumps(processor_of(llm, word)))
    script = f"""
        import pathlib, pickle, sys, torch
        sys.path.insert(0, {str(tmp_path)!r})
        one, other = (pickle.loads(pathlib.Path(sys.path[0], word).read_bytes()) for word in ("kuća", "London"))
        assert one._lexicon is other._lexicon
        one(0, logits := torch.zeros(1, 1, 50258), [[0]], None, None)
        assert logits.isneginf().nonzero().tolist() == [[0, 0, 50257]]
    """
    run_python(script, cwd=ROOT)


@pytest.mark.parametrize(
    ("settings", "words", "cause"),
    [
        ({"disable_overlap_scheduler": False}, "a", "disable_overlap_scheduler=True"),
        ({"speculative_config": object()}, "a", "speculative decoding"),
        ({"backend": None, "speculative_config": object()}, "a", "speculative decoding"),
        ({"max_beam_width": 2}, "a", "beam search"),
        ({"skip_tokenizer_init": True}, "a", "skip_tokenizer_init"),
        ({}, ["a"] * 1001, "at most 1000"),
    ],
)
def test_what_it_cannot_serve_is_refused_by_name(settings, words, cause):
    with pytest.raises(ValueError, match=cause):
        processor_of(llm_of(**settings), words)


def test_a_tensorrt_engine_may_have_beams():
    llm = llm_of(backend=None, max_beam_width=2, disable_overlap_scheduler=False)
    assert isinstance(processor_of(llm, "a"), import_module("tensorrt_llm.sampling_params").LogitsProcessor)


def test_the_example_in_the_docs(capsys):
    exec(recipe("from tensorrt_llm import"), names := {})
    text = capsys.readouterr().out
    assert text.startswith(" L")
    assert "london" not in text.lower()
    assert names["llm"].generate("I live in London", names["SamplingParams"]()).outputs[0].text == " London"

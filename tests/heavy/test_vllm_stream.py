"""vLLM's own detokenizer, and what it says at start-up."""

import random
from importlib import import_module
from types import SimpleNamespace
from unittest import mock

import pytest

import tokenizer_compat
from tokenizer_compat.engines import notices

from ..checkpoints import folder
from ..streams import STREAMED, spy_on_c
from ..support import ROOT, ids, load, run_python
from .engines import source_of

pytestmark = pytest.mark.heavy


def streamed(tokenizer, prompt, output, **options):
    """Return the deltas, the stop string and the ids of a request that gets one id at a time, or three with drafts."""
    params = import_module("vllm.sampling_params").SamplingParams(**options)
    request = SimpleNamespace(request_id="0", sampling_params=params, prompt_token_ids=prompt, prompt_embeds=None)
    detokenizer = import_module("vllm.v1.engine.detokenizer").IncrementalDetokenizer.from_new_request(
        tokenizer, request
    )
    rng, start, stop, deltas = random.Random(0), 0, None, []
    while start < len(output) and not stop:
        end = start + rng.choice([1, 1, 3])
        stop, start = detokenizer.update(output[start:end], False), end
        deltas.append(detokenizer.get_next_output_text(bool(stop) or start >= len(output), delta=True))
    return deltas, stop, list(detokenizer.output_token_ids)


def text_of(tokenizer, prompt, output):
    return "".join(streamed(tokenizer, prompt, output)[0])


@pytest.mark.parametrize("name", ["gpt2", "tekken-small", "sentencepiece", "gemma-style", "t5"])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"skip_special_tokens": False},
        {"skip_special_tokens": False, "spaces_between_special_tokens": False},
        {"stop": ["e ", "🚀"]},
    ],
    ids=str,
)
def test_it_gives_the_same_text_from_the_c_stream(name, options):
    tokenizer = load(name)
    end = [tokenizer.eos_token_id] * 2
    prompts = [tokenizer.encode("Say 😀"), ids(tokenizer, "Say") + end * 3, end]
    outputs = [ids(tokenizer, line) + end + ids(tokenizer, "so") for line in STREAMED]
    outputs += [ids(tokenizer, "cut 🦩")[:-1], ids(tokenizer, "it is \ufffd")]
    streamed(tokenizer, end, end)  # imports vLLM
    with tokenizer_compat.disabled(), spy_on_c() as stock_steps:
        expected = [streamed(tokenizer, prompt, output, **options) for prompt in prompts for output in outputs]
    with spy_on_c() as steps:
        assert [streamed(tokenizer, prompt, output, **options) for prompt in prompts for output in outputs] == expected
    assert (set(stock_steps), set(steps)) == ({"tokenizers"}, {"tokenizer_compat"})
    assert tokenizer_compat.status()["vllm_stream"].state == "active"


@pytest.mark.parametrize(("name", "is_covered"), [("gpt2", True), ("sentencepiece", True), ("gpt2", False)])
def test_a_prompt_that_ends_in_mid_character_is_not_repeated(name, is_covered):
    from tokenizers import decoders

    tokenizer = load(name)
    if not is_covered:
        tokenizer.backend_tokenizer.decoder = decoders.Sequence([decoders.ByteLevel(), decoders.Fuse()])
    cut, row = len(ids(tokenizer, "The prompt says:🦩")) - 1, ids(tokenizer, "The prompt says:🦩 and more")
    assert text_of(tokenizer, row[:cut], row[cut:]) == "🦩 and more"
    if " ids=" in source_of("vllm", "v1/engine/detokenizer.py"):  # the older releases step through the prompt
        with tokenizer_compat.disabled():
            assert text_of(tokenizer, row[:cut], row[cut:]) != "🦩 and more"


def test_an_id_that_is_none_is_passed_over_as_on_stock():
    tokenizer = load("gpt2")
    with tokenizer_compat.disabled():
        expected = streamed(tokenizer, [64], [-1, 65, -1, 2**40, 60_000, 66])
    assert streamed(tokenizer, [64], [-1, 65, -1, 2**40, 60_000, 66]) == expected
    assert "".join(expected[0]) == "bc"


@pytest.mark.skipif(
    "tokenizers.decoders.DecodeStream(" not in source_of("vllm", "v1/engine/detokenizer.py"),
    reason="it imports the name",
)
def test_another_librarys_stream_is_left_alone():
    script = """
        import sys, tokenizer_compat, tokenizers.decoders
        from tests.heavy.test_vllm_stream import load, text_of
        tokenizer = load("gpt2")
        assert text_of(tokenizer, [64], [65]) == "b"

        class Theirs:
            def __init__(self, ids=None, skip_special_tokens=False): ...
            def step(self, tokenizer, id): return "theirs"

        tokenizers.decoders.DecodeStream = Theirs
        assert text_of(tokenizer, [64], [65]) == "theirs"
    """
    run_python(script, cwd=ROOT)


def start(usage):
    """Make the engine's config as a start does."""
    context = import_module("vllm.usage.usage_lib").UsageContext[usage]
    arguments = import_module("vllm.engine.arg_utils").EngineArgs(model=str(folder("smollm2")), max_model_len=64)
    platform = type(import_module("vllm.platforms").current_platform)
    with mock.patch.object(platform, "check_and_update_config"):  # which looks for the kernels of a device
        return arguments.create_engine_config(usage_context=context)


@pytest.mark.skipif("VLLM_USE_RUST_FRONTEND" not in source_of("vllm", "envs.py"), reason="it has no Rust frontend")
@pytest.mark.parametrize(
    ("value", "usage", "is_told"),
    [("1", "OPENAI_API_SERVER", True), ("0", "OPENAI_API_SERVER", False), ("1", "LLM_CLASS", False)],
)
def test_start_up_says_once_that_the_rust_frontend_is_out_of_reach(value, usage, is_told, monkeypatch, said):
    notices.say.cache_clear()
    monkeypatch.setenv("VLLM_USE_RUST_FRONTEND", value)
    start(usage), start(usage)
    assert ["VLLM_USE_RUST_FRONTEND=0" in warning for warning in said()] == [True] * is_told


@pytest.mark.skipif("V2_MODEL_RUNNER: bool" not in source_of("vllm", "envs.py"), reason="it has one runner")
@pytest.mark.parametrize("v2_runner", ["0", "1"])
def test_start_up_says_once_that_a_runner_ignores_bad_words(v2_runner, monkeypatch, said):
    notices.say.cache_clear()
    monkeypatch.setenv("VLLM_USE_V2_MODEL_RUNNER", v2_runner)
    start("LLM_CLASS"), start("LLM_CLASS")
    ignores = v2_runner == "1" and "bad_words" not in source_of("vllm", "v1/worker/gpu/sample/sampler.py")
    assert ["ignores bad_words" in warning for warning in said()] == [True] * ignores
    assert tokenizer_compat.status()["vllm_notices"].state == "active"


def test_start_up_says_that_the_v0_engine_is_out_of_reach(monkeypatch, said):
    """No release that is tested has that engine, so this one passes for an older one."""
    notices.say.cache_clear()
    start("LLM_CLASS")
    monkeypatch.setattr("vllm.__version__", "0.10.2")
    monkeypatch.setitem(vars(import_module("vllm.envs")), "VLLM_USE_V1", False)
    start("LLM_CLASS")
    assert ["V0 engine" in warning for warning in said()] == [True]

"""The exact ban, loaded by vLLM's own loader and driven by its own batch state and sampler."""

import inspect
import json
import random
import re
from importlib import import_module
from types import SimpleNamespace

import numpy
import pytest
import torch

from ..checkpoints import folder
from ..support import load
from .engines import DEVICES, expected_mask, masked, random_request, recipe, source_of

pytestmark = pytest.mark.heavy

NAME = re.search(r"--logits-processors (\S+)", recipe("vllm serve"))[1]
WIDTH = 50257
HAS_V2 = bool(source_of("vllm", "v1/worker/gpu/sample/logits_processor/__init__.py"))
with_v1 = pytest.mark.skipif(not source_of("vllm", "v1/sample/logits_processor/__init__.py"), reason="no V1 runner")
with_v2 = pytest.mark.skipif(not HAS_V2, reason="its V2 runner takes no processors")


@pytest.fixture(scope="module")
def tokenizer():
    return load("gpt2")


def config_of(speculative_config=None, **model):
    """A real ModelConfig would import the model, and with it the GPU stack."""
    settings = {
        "model": str(folder("gpt2")),
        "tokenizer": str(folder("gpt2")),
        "skip_tokenizer_init": False,
        "runner_type": "generate",
        "tokenizer_mode": "auto",
        "tokenizer_revision": None,
        "trust_remote_code": False,
        "get_vocab_size": lambda: WIDTH,
    }
    return SimpleNamespace(
        model_config=SimpleNamespace(**settings | model),
        scheduler_config=SimpleNamespace(max_num_seqs=8),
        speculative_config=speculative_config,
        reasoning_config=None,
    )


def call_with_known(function, **arguments):
    """Leave out the arguments that only other releases take."""
    known = inspect.signature(function).parameters
    return function(**{name: value for name, value in arguments.items() if name in known})


def params_of(arguments):
    return import_module("vllm").SamplingParams(temperature=0, extra_args=arguments or None)


def validate(params):
    """As vLLM's frontend does."""
    if HAS_V2:
        loader = import_module("vllm.v1.worker.gpu.sample.logits_processor")
        loader.build_custom_logits_processors_params_validator([NAME])(params)
    else:
        import_module("vllm.v1.sample.logits_processor").validate_logits_processors_parameters([NAME], params)


class V1Runner:
    """vLLM's InputBatch and Sampler, which move and swap rows as requests come and go."""

    def __init__(self, device, **config):
        from vllm.v1.sample.logits_processor import build_logitsprocs
        from vllm.v1.sample.sampler import Sampler
        from vllm.v1.worker.gpu_input_batch import InputBatch

        self.device, self.sampler = torch.device(device), Sampler()
        processors = build_logitsprocs(config_of(**config), self.device, False, False, [NAME])
        sizes = {"block_sizes": [16], "kernel_block_sizes": [16], "max_num_blocks_per_req": [32], "pin_memory": False}
        self.batch = call_with_known(
            InputBatch,
            max_num_reqs=8,
            max_model_len=512,
            max_num_batched_tokens=512,
            device=self.device,
            vocab_size=WIDTH,
            logitsprocs=processors,
            **sizes,
        )

    def add(self, name, params, prompt, output):
        from vllm.v1.worker.gpu_input_batch import CachedRequestState

        unused = dict.fromkeys(["pooling_params", "generator"]) | {"mm_features": [], "num_computed_tokens": 0}
        state = CachedRequestState(
            req_id=name,
            prompt_token_ids=prompt,
            sampling_params=params,
            block_ids=([],),
            output_token_ids=output,
            **unused,
        )
        self.batch.add_request(state)

    def step(self):
        self.batch.refresh_metadata()
        logits = torch.zeros(self.batch.num_reqs, WIDTH, device=self.device)
        return self.sampler.apply_logits_processors(logits, self.batch.sampling_metadata, False)


@with_v1
@pytest.mark.parametrize("device", DEVICES)
def test_v1_each_row_gets_its_own_requests_ban(tokenizer, device):
    runner, rng, running, seen = V1Runner(device), random.Random(0), {}, set()
    for step in range(60):
        for name in [name for name in running if rng.random() < 0.15]:
            runner.batch.remove_request(name)
            del running[name]
        while len(running) < 8 and (not running or rng.random() < 0.4):
            arguments, prompt, future = random_request(rng, tokenizer)
            running[name := f"{step}-{len(running)}"] = arguments, prompt, [], future
            runner.add(name, params_of(arguments), prompt, running[name][2])
        runner.batch.condense()
        if len(running) > 1 and rng.random() < 0.5:
            runner.batch.swap_states(*rng.sample(range(len(running)), 2))
        rows = masked(runner.step())
        for name, row in zip(runner.batch.req_ids, rows, strict=True):
            arguments, prompt, output, future = running[name]
            assert row == expected_mask(tokenizer, arguments, prompt + output)
            output.append(future[len(output)])
            seen.add(tuple(row))
    assert len(seen) > 10


@with_v1
def test_v1_speculative_decoding_is_refused_by_name():
    with pytest.raises(ValueError, match="speculative decoding"):
        V1Runner("cpu", speculative_config=object())


@with_v1
@pytest.mark.skipif(HAS_V2, reason="its V2 runner takes processors")
def test_a_runner_that_would_ignore_the_ban_is_refused(monkeypatch):
    monkeypatch.setenv("VLLM_USE_V2_MODEL_RUNNER", "1")
    validate(params_of({}))
    with pytest.raises(Exception, match="VLLM_USE_V2_MODEL_RUNNER=0"):
        validate(params_of({"ban_words": ["London"]}))


class V2Runner:
    """vLLM's RequestState and Sampler. What its Triton kernels would write on the device is written with torch."""

    def __init__(self, device, monkeypatch, **config):
        from vllm.v1.worker.gpu.buffer_utils import StagedWriteTensor
        from vllm.v1.worker.gpu.sample.logits_processor import build_custom_logits_processors
        from vllm.v1.worker.gpu.sample.sampler import Sampler
        from vllm.v1.worker.gpu.states import RequestState

        monkeypatch.setattr(StagedWriteTensor, "apply_write", StagedWriteTensor.clear_staged_writes)
        if device == "cpu":  # as vLLM's CPU worker does
            on_the_cpu = import_module("vllm.v1.worker.cpu.buffer_utils").UvaBuffer
            monkeypatch.setattr("vllm.v1.worker.gpu.buffer_utils.UvaBuffer", on_the_cpu)
        self.device, config = torch.device(device), config_of(**config)
        self.states = RequestState(8, 512, 512, 3, WIDTH, self.device)
        processors = build_custom_logits_processors(config, self.states, False, [NAME])
        self.sampler = Sampler(config, 8, WIDTH, self.device, self.states, custom_logits_processors=processors)

    def add(self, name, params, prompt):
        self.states.add_request(name, len(prompt), prompt, 0, 100)
        self.sampler.add_request(self.states.req_id_to_index[name], params)
        self.sampler.apply_staged_writes()

    def step(self, requests):
        """`requests` has each one's name, its committed ids and its drafts."""
        slots, rows = [self.states.req_id_to_index[name] for name, _, _ in requests], []
        for slot, (_, committed, drafts) in zip(slots, requests, strict=True):
            self.states.all_token_ids.gpu[slot, : len(committed)] = torch.tensor(committed)
            self.states.total_len.gpu[slot] = len(committed)
            rows += [(slot, len(committed) - 1 + at, fed, at) for at, fed in enumerate([committed[-1], *drafts])]
        by_row, positions, inputs, local = torch.tensor(rows, dtype=torch.int32, device=self.device).T
        logits = torch.zeros(len(rows), WIDTH, device=self.device, dtype=torch.bfloat16)
        layout = (by_row, torch.tensor(slots, device=self.device), numpy.array(slots), positions, inputs, local)
        lengths = numpy.array([len(committed) + len(drafts) for _, committed, drafts in requests])
        return self.sampler.apply_sampling_params(logits, *layout, lengths, skip_top_k_top_p=True)


@with_v2
@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("most_drafts", [0, 3], ids=["plain", "speculative"])
def test_v2_each_row_gets_its_own_requests_ban(tokenizer, device, most_drafts, monkeypatch):
    runner, rng, running, seen = V2Runner(device, monkeypatch), random.Random(0), {}, set()
    for step in range(50):
        for name in [name for name, (_, _, future) in running.items() if rng.random() < 0.15 or len(future) < 5]:
            runner.states.remove_request(name)
            del running[name]
        while len(running) < 8 and (not running or rng.random() < 0.4):
            running[name := f"{step}-{len(running)}"] = arguments, prompt, _ = random_request(rng, tokenizer)
            runner.add(name, params_of(arguments), prompt)
        scheduled = rng.sample(sorted(running), rng.randint(1, len(running)))
        batch = [(name, running[name][1], running[name][2][: rng.randint(0, most_drafts)]) for name in scheduled]
        rows = iter(masked(runner.step(batch)))
        for name, committed, drafts in batch:
            arguments, _, future = running[name]
            for count in range(len(drafts) + 1):
                row = next(rows)
                assert row == expected_mask(tokenizer, arguments, committed + drafts[:count])
                seen.add(tuple(row))
            accepted = rng.randint(1, len(drafts) + 1)
            running[name] = arguments, committed + future[:accepted], future[accepted:]
    assert len(seen) > 10


@with_v2
def test_v2_does_no_work_for_a_request_without_words_in_a_recycled_slot(monkeypatch):
    runner = V2Runner("cpu", monkeypatch)
    for arguments in ({"ban_words": "London"}, {}):
        runner.add("only", params_of(arguments), [1])
        assert runner.sampler.needs_logits_processing.tolist() == [False] * 7 + [bool(arguments)]
        runner.states.remove_request("only")


@with_v2
def test_v2_a_runner_that_would_ignore_the_ban_is_refused(monkeypatch):
    from vllm.platforms import current_platform

    monkeypatch.setattr(type(current_platform), "uses_standalone_cpu_model_runner", lambda: True, raising=False)
    with pytest.raises(Exception, match="standalone CPU runner"):
        validate(params_of({"ban_words": ["London"]}))


def first_mask(params, prompt, monkeypatch, **config):
    """What is banned at a request's first step, on the newest runner that this release has."""
    if not HAS_V2:
        runner = V1Runner("cpu", **config)
        runner.add("only", params, prompt, [])
        return masked(runner.step())[0]
    runner = V2Runner("cpu", monkeypatch, **config)
    runner.add("only", params, prompt)
    return masked(runner.step([("only", prompt, [])]))[0]


def test_a_request_past_the_limits_is_refused_and_never_stops_a_worker(tokenizer, monkeypatch, said):
    params = params_of({"ban_words": ["x" * 101]})
    with pytest.raises(Exception, match="101 characters") as caught:
        validate(params)
    assert type(caught.value).__name__ in ("ValueError", "VLLMValidationError")  # which the server answers with 400
    assert set(range(WIDTH)) - set(first_mask(params, [1], monkeypatch)) == {tokenizer.eos_token_id}
    assert "101 characters" in said()[-1]


@pytest.mark.parametrize(("setting", "cause"), [("skip_tokenizer_init",) * 2, ("is_diffusion", "diffusion")])
def test_an_engine_that_it_cannot_serve_does_not_start(setting, cause, monkeypatch):
    with pytest.raises(ValueError, match=cause):
        first_mask(params_of({}), [1], monkeypatch, **{setting: True})


def test_the_request_in_the_docs(tokenizer, monkeypatch):
    from msgspec import msgpack
    from vllm.entrypoints.openai.chat_completion.protocol import ChatCompletionRequest

    request = ChatCompletionRequest(**json.loads(re.search(r"'(\{.*\})'", recipe("vllm_xargs"), re.S)[1]))
    params = call_with_known(
        request.to_sampling_params,
        max_tokens=16,
        logits_processor_pattern=None,
        default_sampling_params={"temperature": 0},
    )
    validate(params)
    in_the_worker = msgpack.decode(msgpack.encode(params), type=type(params))
    banned = first_mask(in_the_worker, tokenizer.encode("He lives in NEW\n"), monkeypatch)
    assert {*tokenizer.encode(" London"), *tokenizer.encode(" York")} <= set(banned)

"""SGLang's own tokenizer loading, requests, processor plumbing and detokenizer."""

import json
import random
import sys
from array import array
from importlib import import_module
from importlib.util import find_spec
from unittest.mock import MagicMock

import pytest
import torch
import transformers

import tokenizer_compat
from tokenizer_compat.engines import notices

from ..checkpoints import folder
from ..streams import STREAMED
from ..support import STEPS, from_file, ids, load
from ..test_decode import on_stock, runs_in_c
from .engines import DEVICES, expected_mask, masked, random_request, recipe
from .test_grammars import SCHEMA, answer, expanded

pytestmark = [pytest.mark.heavy, pytest.mark.skipif(not find_spec("sglang"), reason="SGLang needs transformers 5")]

WIDTH = 50257


@pytest.fixture(scope="module", autouse=True)
def sglang():
    """Import it. Its image models want torchvision, whose wheels do not go with a CPU build of torch."""
    absent = [] if transformers.utils.is_torchvision_available() else ["", ".io", ".transforms"]
    names = [f"torchvision{part}" for part in absent + [".transforms.functional", ".transforms.v2"] * bool(absent)]
    sys.modules.update({name: MagicMock(__spec__=None) for name in names})
    try:
        for module in ("hf_transformers.tokenizer", "managers.req", "managers.detokenizer_manager", "server_args"):
            import_module(f"sglang.srt.{module}")
        context = import_module("sglang.srt.runtime_context").get_context()
        with context.override_server_args(enable_custom_logit_processor=True):
            yield
    finally:
        for name in names:
            del sys.modules[name]


def get_tokenizer(name):
    return import_module("sglang.srt.hf_transformers.tokenizer").get_tokenizer(str(folder(name)))


@pytest.fixture(scope="module")
def tokenizer(sglang):
    return get_tokenizer("gpt2")


@pytest.mark.parametrize("name", ["smollm2", "tekken-small", "sentencepiece"])
def test_get_tokenizer_follows_the_file(name):
    tokenizer = get_tokenizer(name)
    for text in (STEPS, " a cat in a garden"):
        assert ids(tokenizer, text) == ids(from_file(name), text)
        assert tokenizer.encode(text) == load(name).encode(text)


def test_get_tokenizer_keeps_added_words_and_one_bos(tmp_path):
    expanded = load("deepseek-style")
    expanded.add_tokens(["kuća"])
    expanded.save_pretrained(tmp_path)
    tokenizer = import_module("sglang.srt.hf_transformers.tokenizer").get_tokenizer(str(tmp_path))
    assert (
        tokenizer.decode(tokenizer.encode("a kuća")) == tokenizer.decode(tokenizer.encode("<s>a kuća")) == "<s>a kuća"
    )


@pytest.mark.parametrize("name", ["gpt2", "sentencepiece"])
def test_the_detokenizer_reaches_the_c(name):
    manager = object.__new__(import_module("sglang.srt.managers.detokenizer_manager").DetokenizerManager)  # no sockets
    manager.tokenizer = get_tokenizer(name)
    rows = [manager.tokenizer.encode(line) for line in STREAMED]
    skips = [row % 2 == 0 for row in range(len(rows))]

    def decode():
        return manager._grouped_batch_decode(rows, skips, [True] * len(rows))

    manager.tokenizer.decode(rows[0] * 1500)  # the first ids after a load go to stock
    assert runs_in_c(decode)
    assert decode() == [on_stock(manager.tokenizer, "decode", *pair) for pair in zip(rows, skips, strict=True)]


def new_request(tokenizer, arguments, prompt, processor=None):
    from sglang.srt.managers.req import Req
    from sglang.srt.sampling.sampling_params import SamplingParams

    from tokenizer_compat.engines.sglang import BadWordsLogitsProcessor

    params = SamplingParams(custom_params=arguments or None)
    params.normalize(tokenizer)
    params.verify(WIDTH)
    processor = processor or (BadWordsLogitsProcessor.to_str() if arguments else None)
    request = Req("id", "", array("q", prompt), params, custom_logit_processor=processor, vocab_size=WIDTH)
    request.tokenizer = tokenizer  # as the scheduler does
    return request


def step(requests, device="cpu", **speculation):
    """Return the masked ids of each row, from SGLang's own grouping of a batch by processor."""
    from sglang.srt.sampling.custom_logit_processor import apply_custom_logit_processor
    from sglang.srt.sampling.sampling_batch_info import SamplingBatchInfo
    from sglang.srt.sampling.sampling_params_pool import SamplingRows

    info = SamplingBatchInfo.greedy(len(requests), vocab_size=WIDTH, device=device)
    rows = SamplingRows(*(getattr(info, name) for name in SamplingRows._fields))
    info.set_launch_state(requests, rows, num_prefill_rows=0)
    logits = torch.zeros(len(requests) * speculation.get("rows_per_request", 1), WIDTH, device=device)
    apply_custom_logit_processor(logits, info, **speculation)
    return masked(logits)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("lag", "drafts"), [(0, 0), (1, 0), (1, 3)], ids=["plain", "overlap", "speculative"])
def test_each_row_gets_its_own_requests_ban(tokenizer, device, lag, drafts):
    rng, running, seen = random.Random(0), [], set()
    for _ in range(40):
        running = [entry for entry in running if rng.random() > 0.15]
        while len(running) < 6 and (not running or rng.random() < 0.4):
            arguments, prompt, future = random_request(rng, tokenizer)
            running.append((new_request(tokenizer, arguments, prompt), arguments, future))
        rng.shuffle(running)
        expected, uncommitted = [], []
        for request, arguments, future in running:
            done = len(request.output_ids)
            for count in range(lag, lag + drafts + 1):
                uncommitted.append(future[done : done + count])
                expected.append(
                    expected_mask(tokenizer, arguments, [*request.origin_input_ids, *future[: done + count]])
                )
        speculation = {"rows_per_request": drafts + 1, "uncommitted_output_ids": uncommitted} if lag else {}
        assert step([request for request, _, _ in running], device, **speculation) == expected
        seen.update(map(tuple, expected))
        for request, _, future in running:
            request.output_ids.append(future[len(request.output_ids)])
    assert len(seen) > 5


@pytest.mark.parametrize("cause", ["at most 1000", "--skip-tokenizer-init", "overlap scheduler and speculative"])
def test_a_request_that_cannot_be_served_is_aborted_alone(tokenizer, cause, monkeypatch):
    good = new_request(tokenizer, {"ban_words": "London"}, [1])
    expected = step([good])
    faulty = new_request(tokenizer, {"ban_words": ["a"] * (1001 if cause == "at most 1000" else 1)}, [1])
    if cause == "--skip-tokenizer-init":
        faulty.tokenizer = None
    elif "overlap" in cause:
        monkeypatch.setattr("tokenizer_compat.engines.sglang._UNCOMMITTED", None)  # as in older releases
    refused, served = step([faulty, good])
    assert (len(refused), [served], good.to_finish) == (WIDTH - 1, expected, None)
    faulty.output_ids.append(tokenizer.eos_token_id)
    faulty.update_finish_state()
    reason = faulty.finished_reason.to_json()
    assert (reason["type"], reason["status_code"]) == ("abort", 400)
    assert cause in reason["message"]


def test_the_request_in_the_docs(tokenizer):
    from sglang.srt.managers.io_struct import GenerateReqInput

    exec(recipe("custom_logit_processor"), names := {})
    given = GenerateReqInput(**json.loads(json.dumps(names["body"])))
    given.normalize_batch_and_arguments()
    assert len(given.custom_logit_processor) < 300  # only the class's name travels
    arguments, prompt = given.sampling_params["custom_params"], tokenizer.encode(given.text)
    (banned,) = step([new_request(tokenizer, arguments, prompt, given.custom_logit_processor)])
    assert banned == expected_mask(tokenizer, arguments, prompt)
    assert tokenizer.encode(" London")[0] in banned


@pytest.mark.parametrize("value", ["0", "1"])
def test_start_up_says_once_that_the_rust_server_is_out_of_reach(value, monkeypatch, said):
    notices.say.cache_clear()
    monkeypatch.setenv("SGLANG_RUST_SERVER", value)
    monkeypatch.setattr("logging.basicConfig", lambda **settings: None)  # which would remove pytest's handler
    for _ in range(2):
        import_module("sglang.srt.server_args").prepare_server_args(["--model-path", "dummy"])
    assert ["SGLANG_RUST_SERVER=0" in warning for warning in said()] == [True] * int(value)
    assert tokenizer_compat.status()["sglang_notices"].state == "active"


@pytest.mark.parametrize("backend", ["xgrammar_backend.XGrammarGrammarBackend", "llguidance_backend.GuidanceBackend"])
def test_a_json_schema_takes_an_added_word(backend):
    tokenizer, (module, name) = expanded(), backend.split(".")
    cls = getattr(import_module(f"sglang.srt.constrained.{module}"), name)
    grammar = (cls(tokenizer, len(tokenizer)) if "xgrammar" in module else cls(tokenizer)).dispatch_json(SCHEMA)
    for token_id in [*answer(tokenizer), tokenizer.eos_token_id]:
        grammar.accept_token(token_id)  # which raises for one that does not fit
    assert grammar.is_terminated()

"""vLLM's own detokenizer with stock's stream and with the C stream. It needs vLLM, but no GPU."""

import os
import sys
from contextlib import nullcontext
from functools import partial
from types import SimpleNamespace

import tokenizer_compat

from . import timing
from .texts import texts

PROMPT = 500
REQUESTS = 40


def detokenizers(tokenizer, ids, contender):
    """New requests, each with its prompt and the steps of its output."""
    from vllm.sampling_params import SamplingParams
    from vllm.v1.engine.detokenizer import IncrementalDetokenizer

    params = SamplingParams()
    with tokenizer_compat.disabled() if contender == "stock" else nullcontext():
        for prompt, steps in ids:
            request = SimpleNamespace(
                request_id="", sampling_params=params, prompt_token_ids=prompt, prompt_embeds=None
            )
            yield IncrementalDetokenizer.from_new_request(tokenizer, request), steps


def serve(requests):
    for detokenizer, steps in requests:  # each is made here, so that its start is timed too
        update = detokenizer.update
        for step in steps:
            update(step, False)


def row(name, tokenizer, text, length):
    ids = tokenizer.encode(text, verbose=False)
    stride = (len(ids) - PROMPT - length) // REQUESTS
    requests = [
        (ids[start : start + PROMPT], [[i] for i in ids[start + PROMPT : start + PROMPT + length]])
        for start in range(0, stride * REQUESTS, stride)
    ]
    times = timing.best_of({"stock": serve, "ours": serve}, 15, partial(detokenizers, tokenizer, requests))
    stock, ours = (times[contender] / REQUESTS / length * 1e9 for contender in ("stock", "ours"))
    return [name, length, f"{stock:,.0f}", f"{ours:,.0f}", f"{stock / ours:.1f}x"]


def main():
    os.environ.update(VLLM_NO_USAGE_STATS="1", DO_NOT_TRACK="1", VLLM_LOGGING_LEVEL="ERROR")
    timing.start("vllm")
    rows = []
    for name, folder in timing.folders(("gpt2", "tekken", "sentencepiece"), sys.argv[1:]).items():
        tokenizer = timing.load(folder)
        for kind, length in (("English", 1000), ("CJK", 1000), ("English", 20)):
            rows.append(row(f"{name}, {kind}", tokenizer, texts()[kind], length))
    print(f"\nNanoseconds a token through `update`, with the start of a request whose prompt has {PROMPT} tokens")
    timing.table(["Vocabulary and text", "Tokens a request", "Stock, ns", "C stream, ns", "Speed-up"], rows)


if __name__ == "__main__":
    main()

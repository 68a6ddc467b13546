"""What the tests of the real engines share. They run on a CPU, from wheels installed without their GPU stacks."""

import os
import re
from importlib import import_module, metadata

import torch

from tokenizer_compat import BadWordsLogitsProcessor

from ..support import ROOT

# Before any engine is imported: it reports to nobody, and does not look for this machine's address.
os.environ.update(VLLM_NO_USAGE_STATS="1", DO_NOT_TRACK="1", VLLM_HOST_IP="127.0.0.1", SGLANG_HOST_IP="127.0.0.1")
if not torch.cuda.is_available():  # a wheel for GPUs would find no platform at all
    import_module("vllm.platforms")._current_platform = import_module("vllm.platforms.cpu").CpuPlatform()

DEVICES = ["cpu", *["cuda"] * torch.cuda.is_available()]
BANS = [
    {},
    {"unrelated": 1},
    {"ban_words": ["London", "New York"]},
    {"ban_words": ["paris", "kuća", "new york"], "ban_ignore_case": True},
    {"ban_words": ["ondo", "鲸鱼"], "ban_whole_word": False},
]


def source_of(package, path):
    """The text of a file in the package's wheel, or nothing where this release has no such file."""
    file = metadata.distribution(package).locate_file(f"{package}/{path}")
    return file.read_text("utf-8") if file.exists() else ""


def recipe(marker):
    """The example in docs/engines.md that has this text in it."""
    blocks = re.findall(r"```\w+\n(.*?)```", (ROOT / "docs" / "engines.md").read_text("utf-8"), re.S)
    (block,) = [block for block in blocks if marker in block]
    return block


def masked(logits):
    return [row.isneginf().nonzero().flatten().tolist() for row in logits]


def expected_mask(tokenizer, arguments, history):
    """What the processor for transformers bans, which tests/test_ban.py holds against an oracle."""
    if not arguments.get("ban_words"):
        return []
    options = {"whole_word": arguments.get("ban_whole_word", True), "ignore_case": arguments.get("ban_ignore_case")}
    return BadWordsLogitsProcessor(tokenizer, arguments["ban_words"], **options).banned_after(history)


def random_request(rng, tokenizer):
    """Return a request's arguments, its prompt, and the ids that it will generate, which keep starting its words."""
    pieces = rng.choices(["Lon", "don", " New", " ", "\n", "York", " ku", "c", "\u0301", " Par", "is", "鲸"], k=60)
    ids = [i for piece in pieces for i in tokenizer.encode(piece)]
    if rng.random() < 0.2:  # a phrase that reaches further back than an engine's usual window
        ids[2:2] = tokenizer.encode(" New") + tokenizer.encode("\n") * 150
        return rng.choice(BANS), ids[:150], ids[150:]
    cut = rng.randint(1, 5)
    return rng.choice(BANS), ids[:cut], ids[cut:]

"""Timing and tables, the same way for every benchmark."""

import gc
import logging
import platform
import time
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from transformers import AutoTokenizer

import tokenizer_compat
from tests import checkpoints


def best_of(contenders, rounds, prepare=None, in_a_row=1):
    """Each contender's shortest time in seconds. They take turns, so that a slow spell of the machine hits all."""
    best = dict.fromkeys(contenders, float("inf"))
    for _ in range(rounds):
        for name, run in [contender for contender in contenders.items() for _ in range(in_a_row)]:
            given = [prepare(name)] if prepare else []
            began = time.perf_counter()
            result = run(*given)
            best[name] = min(best[name], time.perf_counter() - began)
            del result, given
    return best


def switch(contender):
    """For `prepare`: the contender named "stock" runs with nothing patched at all."""
    tokenizer_compat.uninstall() if contender == "stock" else tokenizer_compat.install()


def load(path):
    gc.collect()
    return AutoTokenizer.from_pretrained(path)


def folders(names, extra):
    return {name: checkpoints.folder(name) for name in names} | {Path(path).name: Path(path) for path in extra}


def table(head, rows):
    print("\n| " + " | ".join(head) + " |\n|" + "---|" * len(head))
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def start(*packages):
    """Print the versions, and keep warnings out of the tables."""
    for name in ("tokenizer_compat", "transformers"):
        logging.getLogger(name).setLevel(logging.ERROR)
    versions = ", ".join(
        f"{name} {metadata.version(name)}" for name in ("transformers", "tokenizers", *packages) if find_spec(name)
    )
    print(f"Python {platform.python_version()} on {platform.machine()}, {versions}")

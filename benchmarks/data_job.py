"""A 100 MB `datasets.map` job from start to end, the engine's build included, with the shim and without it."""

import argparse
import random
import time
from pathlib import Path

import datasets

import tokenizer_compat
from tests import checkpoints

from . import timing
from .texts import long_texts

SIZE, ROW = 100_000_000, 2000  # characters


def rows():
    """No row comes twice: each is drawn from the words of a stretch of real text."""
    choose, samples = random.Random(0), list(long_texts().values())
    for _ in range(SIZE // ROW):
        text = choose.choices(samples, weights=(6, 3, 1))[0]
        start = choose.randrange(len(text) - ROW)
        words = text[start : start + ROW].split(" ")
        choose.shuffle(words)
        yield " ".join(words)


def job(folder, data, processes):
    start = time.perf_counter()
    tokenizer = timing.load(folder)
    mapped = data.map(
        lambda batch: tokenizer(batch["text"], verbose=False), batched=True, num_proc=processes, remove_columns="text"
    )
    return time.perf_counter() - start, mapped.data["input_ids"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="a checkpoint that stock loads right; GPT-2 if left out")
    parser.add_argument("--processes", type=int, help="for num_proc")
    options = parser.parse_args()
    timing.start("fastokens", "datasets")
    datasets.disable_progress_bars()
    folder, data = options.folder or checkpoints.folder("gpt2"), datasets.Dataset.from_dict({"text": list(rows())})
    ours, ids = job(folder, data, options.processes)
    tokenizer_compat.uninstall()
    stock, stock_ids = job(folder, data, options.processes)
    assert ids.equals(stock_ids)
    timing.table(
        ["tokenizer_compat, s", "Stock, s", "Speed-up"], [[f"{ours:.1f}", f"{stock:.1f}", f"{stock / ours:.1f}x"]]
    )


if __name__ == "__main__":
    main()

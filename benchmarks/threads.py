"""How decoding scales from one thread to two. Run it on a free-threaded Python: see docs/performance.md."""

import random
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from tests import checkpoints

from . import timing

IDS_FOR_EACH_THREAD = 20_000_000


def work(tokenizer, ids, length):
    row = [int(str(i)) for i in ids[:length]]  # the thread's own objects, as in a server
    for _ in range(IDS_FOR_EACH_THREAD // (length + 30)):
        tokenizer.decode(row)


def in_threads(count, task):
    with ThreadPoolExecutor(count) as pool:
        for future in [pool.submit(task) for _ in range(count)]:
            future.result()


def main():
    timing.start()
    print("The GIL is", "on" if getattr(sys, "_is_gil_enabled", lambda: True)() else "off")
    tokenizer = timing.load(checkpoints.folder("gpt2"))
    ids, rows = random.Random(0).choices(range(256, 5000), k=1000), []
    for length in (1, 32, 1000):
        task = partial(work, tokenizer, ids, length)
        seconds = timing.best_of({count: partial(in_threads, count, task) for count in (1, 2)}, 5)
        rate = IDS_FOR_EACH_THREAD // (length + 30) * length / 1e6
        speeds = [rate * count / seconds[count] for count in (1, 2)]
        rows.append([length, *(f"{speed:.1f}" for speed in speeds), f"{speeds[1] / speeds[0]:.2f}x"])
    timing.table(["Ids in a call", "One thread, million ids a second", "Two threads", "Gain"], rows)


if __name__ == "__main__":
    main()

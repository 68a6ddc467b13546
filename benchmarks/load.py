"""from_pretrained, its peak memory, and the interpreter's start-up, against stock."""

import os
import subprocess
import sys
from functools import partial

from transformers import AutoTokenizer

from tokenizer_compat.pipeline.files import model_type

from . import timing

NAMES = ("gpt2", "roberta", "smollm2", "granite", "tekken", "sentencepiece", "bert", "t5", "xlm-roberta", "whisper")
# The classes are imported beforehand, so that the load is all that is timed.
FIRST_LOAD = """
import sys, time
import transformers
from transformers import AutoTokenizer
folder, class_name, model_type = sys.argv[1:]
getattr(transformers, class_name), model_type and transformers.CONFIG_MAPPING[model_type]
start = time.perf_counter()
tokenizer = AutoTokenizer.from_pretrained(folder)
print(time.perf_counter() - start)
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def python(script, *arguments, switch):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(
        command, env=os.environ | {"TOKENIZER_COMPAT": switch}, capture_output=True, check=True
    ).stdout


def first_load(folder, cls, switch):
    """Seconds and peak memory, in a new process."""
    runs = (python(FIRST_LOAD, folder, cls.__name__, model_type(folder) or "", switch=switch) for _ in range(3))
    return min(tuple(map(float, output.split())) for output in runs)


def row(name, folder):
    both = ("stock", "shim")
    loading = timing.best_of(dict.fromkeys(both, lambda _: AutoTokenizer.from_pretrained(folder)), 7, timing.switch)
    cls = type(AutoTokenizer.from_pretrained(folder))
    (stock_time, stock_peak), (time, peak) = (first_load(folder, cls, switch) for switch in "01")
    rebuilds = "TokenizersBackend" in str(cls.__mro__[1:]) and "__init__" in vars(cls)
    return [
        name,
        "yes" if rebuilds else "no",
        f"{stock_time * 1e3:.0f}",
        f"{stock_time / time:.2f}x",
        f"{loading['stock'] * 1e3:.0f}",
        f"{loading['stock'] / loading['shim']:.2f}x",
        f"{peak / stock_peak - 1:+.0%}",
    ]


def main():
    timing.start()
    folders = timing.folders(NAMES, sys.argv[1:])
    times = ["First load on stock, ms", "Speed-up", "Later loads on stock, ms", "Speed-up"]
    timing.table(["Checkpoint", "Stock rebuilds", *times, "Peak memory"], (row(*each) for each in folders.items()))
    starts = timing.best_of({value: partial(python, "pass", switch=value) for value in ("", "1")}, 40)
    more = starts["1"] - starts[""]
    print(f"\nStart-up: {starts[''] * 1e3:.1f} ms, and {more * 1e3:.1f} ms more with TOKENIZER_COMPAT=1")


if __name__ == "__main__":
    main()

"""from_pretrained, its peak memory, encoding, and the interpreter's start-up, against stock."""

import os
import subprocess
import sys
from functools import partial

from transformers import AutoTokenizer, PreTrainedTokenizerFast

import tokenizer_compat

from . import timing
from .texts import texts

NAMES = ("gpt2", "roberta", "smollm2", "granite", "tekken", "sentencepiece", "bert", "t5", "xlm-roberta", "whisper")
PEAK = """
import sys
from transformers import AutoTokenizer
AutoTokenizer.from_pretrained(sys.argv[1])
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def python(script, *arguments, switch):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return subprocess.run(
        command, env=os.environ | {"TOKENIZER_COMPAT": switch}, capture_output=True, check=True
    ).stdout


def row(name, folder, lines):
    both = ("stock", "shim")
    loading = timing.best_of(dict.fromkeys(both, lambda _: AutoTokenizer.from_pretrained(folder)), 7, timing.switch)
    peak = [int(python(PEAK, folder, switch=value)) for value in "01"]
    tokenizer = AutoTokenizer.from_pretrained(folder)
    with tokenizer_compat.disabled():
        files_own = PreTrainedTokenizerFast.from_pretrained(folder)
    encoders = {"stock": partial(encode, files_own, lines), "shim": partial(encode, tokenizer, lines)}
    encoding = timing.best_of(encoders, 9, timing.switch)
    cls = type(tokenizer)
    rebuilds = "TokenizersBackend" in str(cls.__mro__[1:]) and "__init__" in vars(cls)
    return [
        name,
        "yes" if rebuilds else "no",
        f"{loading['stock'] * 1e3:.0f}",
        f"{loading['stock'] / loading['shim']:.2f}x",
        f"{peak[1] / peak[0] - 1:+.0%}",
        f"{encoding['stock'] / encoding['shim']:.2f}x",
    ]


def encode(tokenizer, lines, _):
    for line in lines:
        tokenizer(line)


def main():
    timing.print_setting()
    lines = [line for line in texts()["code"].splitlines() if line.strip()][:1000]
    folders = timing.folders(NAMES, sys.argv[1:])
    head = ["Checkpoint", "Stock rebuilds", "Stock, ms", "Load speed-up", "Peak memory", "Encoding speed-up"]
    timing.table(head, (row(name, folder, lines) for name, folder in folders.items()))
    starts = timing.best_of({value: partial(python, "pass", switch=value) for value in ("", "1")}, 40)
    more = starts["1"] - starts[""]
    print(f"\nStart-up: {starts[''] * 1e3:.1f} ms, and {more * 1e3:.1f} ms more with TOKENIZER_COMPAT=1")


if __name__ == "__main__":
    main()

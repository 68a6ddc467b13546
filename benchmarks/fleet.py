"""check, lock and verify on many models and on a large --text: time, and the peak memory of all their processes.

Takes the number of models. Linux only.
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import cycle
from pathlib import Path

from tests import checkpoints

from . import timing
from .texts import texts

NAMES = ("gpt2", "roberta", "smollm2", "granite", "sentencepiece", "bert", "flan-t5", "whisper")


def make_fleet(root, count, distinct):
    """Models of links to the eight checkpoints. A config of its own keeps each from counting as identical."""
    for number, name in zip(range(count), cycle(NAMES)):
        target = root / f"{number:03}"
        target.mkdir(parents=True)
        for file in checkpoints.folder(name).iterdir():
            if distinct and file.name == "config.json":
                checkpoints.write(target / file.name, checkpoints.read(file) | {"step": number})
            else:
                (target / file.name).symlink_to(file)
    return root


def memory_of(session):
    """Megabytes, with each shared page counted once."""
    kilobytes = 0
    for process in filter(str.isdecimal, os.listdir("/proc")):
        with suppress(OSError, IndexError):
            if os.getsid(int(process)) == session:
                kilobytes += int(Path("/proc", process, "smaps_rollup").read_text().split("Pss:")[1].split()[0])
    return kilobytes // 1024


def row(what, scratch, *arguments):
    command = [sys.executable, "-m", "tokenizer_compat", *map(str, arguments)]
    start, peak = time.perf_counter(), 0
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=scratch, start_new_session=True, **quiet) as process:
        while process.poll() is None:
            peak = max(peak, memory_of(process.pid))
            time.sleep(0.2)
    assert process.returncode < 2, command
    return arguments[0], what, f"{time.perf_counter() - start:.1f}", peak


def rows(scratch, count):
    gpt2 = checkpoints.folder("gpt2")
    yield row("one model", scratch, "check", gpt2)
    for number, distinct in ((len(NAMES), True), (count, False), (count, True)):
        fleet = make_fleet(scratch / f"{number}-{distinct}", number, distinct)
        what, lock = f"{number} models, {number if distinct else len(NAMES)} distinct", f"--file={fleet}.lock"
        yield row(what, scratch, "check", fleet)
        yield row(what, scratch, "lock", fleet, lock)
        yield row(what, scratch, "verify", lock)
    sample = texts()["code"].encode()
    for megabytes in (1, 20):
        (scratch / "text").write_bytes(sample * (megabytes * 10**6 // len(sample)))
        for command in ("check", "lock"):
            yield row(f"one model, {megabytes} MB of text", scratch, command, gpt2, "--text", "text")


def main():
    timing.start()
    with tempfile.TemporaryDirectory() as scratch:
        count = int(sys.argv[1]) if len(sys.argv) > 1 else 200
        timing.table(["Command", "Input", "Seconds", "Peak memory, MB"], rows(Path(scratch), count))


if __name__ == "__main__":
    main()

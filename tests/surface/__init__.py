"""Seeded programs over a tokenizer's whole public surface, and all that can be observed of them.

Nothing here imports tokenizer_compat. tests/test_no_harm.py compares a process that has it with one that does not, and
tests/test_same_everywhere.py compares releases.
"""

import json
import os
import subprocess
import sys

from ..support import ROOT


def observe(*processes, programs=()):
    """Run the programs in each (python, variables) at once, and return what each observed."""
    started = [
        subprocess.Popen(
            [python or sys.executable, "-m", "tests.surface", *programs],
            cwd=ROOT,
            env=os.environ | variables,
            stdout=subprocess.PIPE,
            text=True,
        )
        for python, variables in processes
    ]
    printed = [process.communicate()[0] for process in started]
    assert [process.returncode for process in started] == [0] * len(started)
    return [json.loads(output.splitlines()[-1]) for output in printed]

"""Prints, as JSON, the faults that the installed release has in a process without tokenizer_compat.

It takes the names of the checks to run, or runs all.
"""

import json
import sys
import tempfile
from pathlib import Path

from . import checks


def is_wrong(check):
    with tempfile.TemporaryDirectory() as scratch:
        return not check(Path(scratch))


found = [name for name, check in checks().items() if name in (sys.argv[1:] or [name]) and is_wrong(check)]
assert "tokenizer_compat" not in sys.modules
print(json.dumps(found))

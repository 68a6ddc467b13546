"""Published libraries that break on v5 give their v4 results with the shim. `nox -s v4_programs` runs it."""

import json
import os
from pathlib import Path

import pytest

from ..support import run_python
from .libraries import LIBRARIES

pytestmark = pytest.mark.v4_programs


def result(name, **options):
    """The library's result as a flat list, or else the last line of its error."""
    done = run_python(Path(__file__).with_name("libraries.py"), name, check=False, **options)
    return done.stderr.splitlines()[-1] if done.returncode else list(leaves(json.loads(done.stdout.splitlines()[-1])))


def leaves(value):
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    else:
        yield value


@pytest.mark.parametrize("name", LIBRARIES)
def test_the_result_is_v4s(name, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # neural-cherche downloads into the working directory
    on_v4 = result(name, python=os.environ["V4_PYTHON"])
    assert isinstance(on_v4, list), on_v4
    stock, shimmed = result(name), result(name, TOKENIZER_COMPAT="1")
    with capsys.disabled():
        print(f"\n{name}\n  v4: {on_v4}\n  stock v5: {stock}\n  with the shim: {shimmed}")
    # The model's own arithmetic differs a little between the releases.
    expected = [pytest.approx(each, rel=1e-4, abs=1e-5) if isinstance(each, float) else each for each in on_v4]
    assert shimmed == expected
    assert stock != expected

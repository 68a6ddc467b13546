"""Thousands of calls give on v5, with the shim, what they give on stock v4. `nox -s v4_programs` runs it."""

import json
import os
import pickle

import pytest

from ..support import ROOT, load, run_python

pytestmark = pytest.mark.v4_programs
RUN = "import runpy; runpy.run_module('tests.v4.observations', run_name='__main__')"


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    options = [{"python": os.environ["V4_PYTHON"]}, {"TOKENIZER_COMPAT": "1"}]
    return [json.loads(run_python(RUN, tmp_path_factory.mktemp("words"), cwd=ROOT, **each).stdout) for each in options]


@pytest.mark.parametrize("group", ["stock_classes", "prefix_spaces", "custom_classes", "constructors"])
def test_calls(both, group):
    on_v4, on_v5 = (each[group] for each in both)
    assert on_v4.keys() == on_v5.keys()
    assert {call: (on_v4[call], on_v5[call]) for call in on_v4 if on_v4[call] != on_v5[call]} == {}


def test_a_pickle_from_v4(tmp_path):
    script = """
    import pathlib, pickle, sys, transformers
    pathlib.Path(sys.argv[2]).write_bytes(pickle.dumps(transformers.AutoTokenizer.from_pretrained(sys.argv[1])))
    """
    run_python(script, load("t5").name_or_path, tmp_path / "pickled", python=os.environ["V4_PYTHON"])
    tokenizer = pickle.loads((tmp_path / "pickled").read_bytes())
    assert tokenizer(["late ferry", "x"], padding=True) == load("t5")(["late ferry", "x"], padding=True)
    assert len(tokenizer.additional_special_tokens) == 100
    tokenizer.save_pretrained(tmp_path)
    assert load(tmp_path).decode(tokenizer.encode("late <extra_id_0>"), skip_special_tokens=True) == "late"

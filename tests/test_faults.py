"""Each fault is gone with the shim, and is there on stock exactly where the matrix says."""

import json
from importlib.util import find_spec

import pytest
from transformers.models.auto import tokenization_auto

from tokenizer_compat.patching import matrix, switch

from . import faults, matrix_tables
from .support import ROOT, run_python

ROWS = matrix.read()["faults"]
CHECKS = {
    name: check
    for name, check in faults.checks().items()
    if find_spec(matrix.fixes()[ROWS[name]["fix"]].requires or "transformers")
}


@pytest.mark.parametrize("name", CHECKS)
def test_the_shim_fixes_it(name, tmp_path):
    assert CHECKS[name](tmp_path)


def test_stock_has_those_that_the_matrix_says():
    done = run_python("import runpy; runpy.run_module('tests.faults', run_name='__main__')", *CHECKS, cwd=ROOT)
    assert set(json.loads(done.stdout.splitlines()[-1])) == set(filter(matrix.holds, CHECKS))


def test_each_fault_has_a_check_and_a_fix_that_covers_its_releases():
    assert ROWS.keys() == faults.checks().keys()
    for name, row in ROWS.items():
        fix = matrix.fixes()[row["fix"]]
        assert row.get("versions_of", "transformers") == fix.versions_of, name
        if fix.versions_of == "transformers":
            affected = [release for release in matrix.read()["releases"]["tested"] if matrix.stock_has(name, release)]
            assert affected and all(matrix.within(release, fix.versions) for release in affected), name
        else:
            assert row["versions"] == [fix.versions], name


def test_start_up_watches_the_packages_of_the_matrix():
    assert set(switch.PACKAGES) == {fix.package for fix in matrix.fixes().values()} == set(matrix.read()["supported"])


def test_forced_classes_are_all_in_the_matrix():
    types = getattr(tokenization_auto, "MODELS_WITH_INCORRECT_HUB_TOKENIZER_CLASS", ())
    forced = {name: tokenization_auto.TOKENIZER_MAPPING_NAMES.get(name) for name in types}
    forced = {name: cls for name, cls in forced.items() if cls not in (None, "TokenizersBackend")}
    assert forced.items() <= matrix.read()["forced_classes"].items()


def test_the_docs_have_the_tables_of_the_matrix():
    assert matrix_tables.PAGE.read_text("utf-8") == matrix_tables.page(), "run: python -m tests.matrix_tables"


def test_the_package_asks_for_no_newer_transformers_than_the_matrix():
    project = matrix.tomllib.loads((matrix_tables.PAGE.parents[1] / "pyproject.toml").read_text("utf-8"))["project"]
    assert f"transformers{matrix.read()['supported']['transformers']}" in project["dependencies"]

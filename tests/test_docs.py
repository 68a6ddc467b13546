"""The examples in the docs run, and their links lead somewhere. Those that need torch are in tests/heavy."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def example(page):
    return re.search(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.S)[1]


@pytest.mark.parametrize(("page", "printed"), [("switches.md", "active: attached"), ("decoding.md", " goes on 😀")])
def test_an_example_runs(page, printed, capsys):
    exec(example(page), {})
    assert printed in capsys.readouterr().out


def test_the_demo(capsys):
    exec((ROOT / "docs" / "demo.py").read_text("utf-8"), {})
    assert capsys.readouterr().out.endswith("right\n")


def test_the_plugins_example(pytester):
    pytester.makepyfile(example("pytest.md"))
    assert pytester.runpytest_inprocess(pytester.path).ret == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text("utf-8")):
        assert (page.parent / target).exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text("utf-8"), re.M)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]

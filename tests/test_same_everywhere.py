"""With the shim, the whole surface gives one answer on each release. `nox -s across_releases` has the environments."""

import os
from fnmatch import fnmatchcase

import pytest

from . import surface
from .support import ROOT

pytestmark = pytest.mark.across_releases

PROGRAMS = ("attributes", "calls", "results", "decoding", "chats", "additions")
# What v5 changed on purpose, by the words of docs/compatibility.md, with the steps on which it shows.
ON_PURPOSE = {
    "`apply_chat_template` returns": ["*/chats/by default"],
    "`batch_decode` of flat ids": ["*/decoding/shape *, batch_decode"],
    "`clean_up_tokenization_spaces=True`": ["*/decoding/*clean-up True", "whisper/attributes/clean_up_*"],
    "`special_tokens_map`": ["*/attributes/special_tokens_map", "*/additions/files"],
    "`can_save_slow_tokenizer`": ["*/attributes/can_save_slow_tokenizer", "*/additions/vocabulary"],
    "The generic class gives type ids": ["* (generic)/*"],
    "An added word decodes": ["bert/additions/text decoded", "mpnet/additions/text decoded"],
    "Input that v4 refuses": ["*/calls/words", "*/decoding/shape *, decode"],
}
ONLY_ITS_SEQUENCE_IDS = "`sequence_ids`", ("smollm2/*", "deepseek-style/*")


def answer(key, seen):
    """The value, or the fact of an error, whose wording differs."""

    def without_sequence_ids(value):
        if isinstance(value, dict):
            return {name: without_sequence_ids(item) for name, item in value.items() if name != "sequence_ids"}
        return list(map(without_sequence_ids, value)) if isinstance(value, list) else value

    strips = any(fnmatchcase(key, pattern) for pattern in ONLY_ITS_SEQUENCE_IDS[1])
    return "error" if seen["error"] else without_sequence_ids(seen["value"]) if strips else seen["value"]


def test_one_answer():
    pythons = os.environ["RELEASE_PYTHONS"].split(",")
    variables = {"TOKENIZER_COMPAT": "1", "WITHOUT_TORCH": "1"}
    first, *others = surface.observe(*((python, variables) for python in pythons), programs=PROGRAMS)
    excused = [pattern for patterns in ON_PURPOSE.values() for pattern in patterns]
    compared = [key for key in first if not key.endswith("/load") and not any(fnmatchcase(key, p) for p in excused)]
    assert len(compared) > 1500
    for python, other in zip(pythons[1:], others, strict=True):
        assert [key for key in compared if answer(key, first[key]) != answer(key, other[key])] == [], python


def test_the_docs_list_what_differs():
    page = (ROOT / "docs" / "compatibility.md").read_text("utf-8")
    assert [words for words in [*ON_PURPOSE, ONLY_ITS_SEQUENCE_IDS[0]] if words not in page] == []

"""A BPE that is built from Python objects is the one that Rust's reader builds."""

import json

import pytest
from tokenizers import Tokenizer

from tokenizer_compat.pipeline import files, tokenizer_file

from . import small_files
from .support import added_token, from_file

READERS = [tokenizer_file.read, lambda path: tokenizer_file.read_with_vocabulary(path)[0]]


@pytest.fixture
def spec(tmp_path):
    return json.loads((small_files.build(tmp_path, "BPE", []) / "tokenizer.json").read_bytes())


def as_saved(spec):
    return json.dumps(spec, indent=2, ensure_ascii=False)


def with_string_merges(spec):
    return spec | {"model": spec["model"] | {"merges": [" ".join(pair) for pair in spec["model"]["merges"]]}}


LAYOUTS = {
    "as saved": as_saved,
    "strings": lambda spec: as_saved(with_string_merges(spec)),
    "minified": json.dumps,
    "sorted": lambda spec: json.dumps(spec, indent=2, sort_keys=True),
    "CRLF": lambda spec: as_saved(spec).replace("\n", "\r\n"),
    "byte order mark": lambda spec: "\ufeff" + as_saved(spec) + "\n",
}


def written(tmp_path, text):
    path = tmp_path / "tokenizer.json"
    path.write_bytes(text.encode())
    return path


@pytest.mark.parametrize("name", ["gpt2", "sentencepiece", "tekken-small"])
def test_real_files_take_the_python_route(name, tmp_path, monkeypatch):
    expected, path = from_file(name), str(tmp_path / "tokenizer.json")
    expected.save(path)
    monkeypatch.delattr(tokenizer_file, "_read_in_rust")
    assert tokenizer_file.read(path).to_str() == expected.to_str()


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_layout_makes_no_difference(layout, spec, tmp_path):
    path = written(tmp_path, LAYOUTS[layout](spec))
    backend, parts = tokenizer_file.read_with_vocabulary(path)
    assert backend.to_str() == tokenizer_file.read(path).to_str() == Tokenizer.from_str(json.dumps(spec)).to_str()
    assert parts == {"vocab": spec["model"]["vocab"], "merges": list(map(tuple, spec["model"]["merges"]))}


@pytest.mark.parametrize("read", READERS)
def test_odd_added_tokens_get_rusts_ids(read, spec, tmp_path):
    spec["added_tokens"] += [added_token(900, "far"), added_token(3, "the", lstrip=True), added_token(1, "far")]
    spec["added_tokens"] += [added_token(901, "\n      ],\n      [", special=True, normalized=False)]
    path = written(tmp_path, as_saved(spec))
    assert read(path).to_str() == Tokenizer.from_file(str(path)).to_str()


@pytest.mark.parametrize("read", READERS)
@pytest.mark.parametrize(
    "merges", [[["h", "e", "t"]], [["h", "e", "t", "he"]], [["h", "unheard"]], [["h"]], [[1, "e"]]]
)
def test_a_malformed_merge_is_an_error(read, merges, spec, tmp_path):
    spec["model"]["merges"] += merges
    with pytest.raises(files.BrokenFile, match=r"tokenizer\.json is not a valid tokenizer file"):
        read(written(tmp_path, as_saved(spec)))

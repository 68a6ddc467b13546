"""What users have stored or parse keeps working. The files in tests/format_1 were written by earlier commits."""

import shutil
from pathlib import Path

import pytest

from .checkpoints import read
from .fleet import add_a_prefix, cli, prefixed, tiny
from .support import added_token, load

STORED = Path(__file__).parent / "format_1"
# These are for a reader, or depend on what is installed. They keep their types.
FREE = {"summary", "advice", "error", "reason", "state", "tokenizer_class", "versions", "stock", "fixed"}


def make_models():
    def add_tokens(spec):
        spec["added_tokens"] += [added_token(201, "č"), added_token(2001, "kuća")]

    tiny("clean"), prefixed("prefixed"), tiny("added", edit=add_tokens)
    Path("lines.txt").write_text("first\n second\n")
    return ["clean", "prefixed", "added", "./absent", "--text", "lines.txt"]


def assert_kept(old, new, path=()):
    assert type(new) is type(old) or (old is None and path[-1] in ("affected", "lines")), path
    if isinstance(old, dict):
        for key in old:
            assert_kept(old[key], new[key], (*path, key))
    elif isinstance(old, list):
        for one, other in zip(old, new, strict=True):
            assert_kept(one, other, path)
    elif old is not None and ("rows" in path or not FREE.intersection(path)):
        assert new == old, path


def test_a_report_of_check_keeps_its_fields_and_their_values(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code, report = cli("check", *make_models(), "--json")
    assert code == 2
    assert_kept(read(STORED / "check.json"), report)


def test_so_does_one_of_status():
    assert_kept(read(STORED / "status.json"), cli("status", "--json")[1])


@pytest.mark.parametrize(("edit", "code"), [(add_a_prefix, 0), (None, 1)])
def test_a_lock_is_still_verified(edit, code, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TOKENIZER_COMPAT", "1")
    make_locked_model(edit)
    shutil.copy(STORED / "tokenizers.lock", tmp_path)
    assert cli("verify")[0] == code


@pytest.mark.parametrize("name", ["byte-level", "sentencepiece-style"])
def test_a_saved_folder_gives_what_it_gave_and_can_be_added_to(name, tmp_path):
    """Each has guards, and the first has `no_second_bos`. Their vocabularies were trained on one sentence."""
    tokenizer = load(STORED / name)
    tokenizer.add_tokens(["čašu"])
    tokenizer.save_pretrained(tmp_path)
    for each in (load(STORED / name), tokenizer, load(tmp_path)):
        for text, ids, decoded in read(STORED / name / "results.json")["results"]:
            assert (each.encode(text), each.decode(ids)) == (ids, decoded)
    assert tokenizer.decode(tokenizer.encode("a čašu, kuća"), skip_special_tokens=True) == "a čašu, kuća"


def make_locked_model(edit=add_a_prefix):
    template = "{{ strftime_now('%F') }}{{ tools }}{% for message in messages %}{{ message.content }}{% endfor %}"
    tiny("model", edit=edit, config={"chat_template": template, "pad_token": "<|endoftext|>"})
    Path("lines.txt").write_text("".join(f"line {i}\n" for i in range(70)))

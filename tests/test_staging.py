import os
import stat
from pathlib import Path

import pytest

from tokenizer_compat.saving.staging import staged_folder

NAMES = ["config.json", "templates", "tokenizer.json"]


def fill(folder):
    (folder / "config.json").write_text("{}")
    (folder / "templates").mkdir()
    (folder / "tokenizer.json").write_text("{}")


def test_a_new_folder_appears_only_at_the_end_and_with_the_usual_mode(tmp_path):
    with staged_folder(tmp_path / "a" / "b") as scratch:
        fill(scratch)
        assert not (tmp_path / "a").exists()
    assert (os.listdir(tmp_path), sorted(os.listdir(tmp_path / "a" / "b"))) == (["a"], NAMES)
    assert (tmp_path / "a" / "b").stat().st_mode == (tmp_path / "a").stat().st_mode


@pytest.mark.parametrize("output", [".", "../link", "../here"])
def test_an_empty_folder_is_kept_with_its_mode(output, tmp_path, monkeypatch):
    here = tmp_path / "here"
    here.mkdir()
    here.chmod(0o2710)
    (tmp_path / "link").symlink_to(here)
    monkeypatch.chdir(here)
    with staged_folder(Path(output)) as scratch:
        fill(scratch)
    assert (sorted(os.listdir()), stat.S_IMODE(here.stat().st_mode)) == (NAMES, 0o2710)
    assert (tmp_path / "link").is_symlink()


@pytest.mark.parametrize("output", [".", "new/folder"])
def test_an_error_leaves_nothing(output, tmp_path):
    with pytest.raises(KeyboardInterrupt), staged_folder(tmp_path / output) as scratch:
        fill(scratch)
        raise KeyboardInterrupt
    assert os.listdir(tmp_path) == []


def test_a_move_that_fails_is_taken_back(tmp_path, monkeypatch):
    def rename(source, target):
        if source.name == "tokenizer.json":
            raise OSError("no space left")
        os.rename(source, target)

    monkeypatch.setattr(Path, "rename", rename)
    with pytest.raises(OSError, match="no space"), staged_folder(tmp_path) as scratch:
        fill(scratch)
    assert os.listdir(tmp_path) == []


def test_nothing_is_overwritten_even_if_it_came_meanwhile(tmp_path):
    with pytest.raises(FileExistsError, match=r"holds config\.json"), staged_folder(tmp_path) as scratch:
        fill(scratch)
        (tmp_path / "config.json").write_text("theirs")
    for output in (tmp_path, tmp_path / "config.json"):
        with pytest.raises(FileExistsError, match="not an empty folder"), staged_folder(output):
            pytest.fail("it must refuse before any work")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["theirs"]

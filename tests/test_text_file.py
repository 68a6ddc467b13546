import os
import tracemalloc
from pathlib import Path

import pytest

from tokenizer_compat.diagnosis import text_file

TEXT = "first\n\n  sečond \u2028 same line\n \t\nlast"
NUMBERED = [(1, "first"), (3, "  sečond \u2028 same line"), (5, "last")]


@pytest.mark.parametrize(("end", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r", "utf-8")])
def test_a_file_as_people_save_it(end, encoding, tmp_path):
    (tmp_path / "text").write_bytes(TEXT.replace("\n", end).encode(encoding))
    assert list(text_file.numbered_lines(tmp_path / "text")) == NUMBERED


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"one\ncaf\xe9", r"not UTF-8 \(at line 2\)"),
        ("text".encode("utf-16"), "not UTF-8"),
        (b" \n\n", "no lines"),
        (b"one\n" + b"a" * 1_000_001, "line 2 is longer than 1,000,000 characters"),
        (None, "No such file"),
    ],
    ids=["latin-1", "utf-16", "blank", "long", "absent"],
)
def test_a_bad_file_is_refused_before_any_work(content, cause, tmp_path):
    if content:
        (tmp_path / "text").write_bytes(content)
    with pytest.raises(text_file.UnusableText, match=cause), text_file.checked(tmp_path / "text"):
        pytest.fail("it must refuse first")


def test_memory_follows_the_limit_and_not_the_file(tmp_path):
    (tmp_path / "text").write_bytes((b"a" * 1_000_000 + b"\n") * 20 + b"a" * 20_000_000)
    tracemalloc.start()
    try:
        with pytest.raises(text_file.UnusableText, match="line 21"):
            sum(map(len, text_file.lines(tmp_path / "text")))
        assert tracemalloc.get_traced_memory()[1] < 8_000_000
    finally:
        tracemalloc.stop()


def test_a_pipe_can_be_read_again():
    reader, writer = os.pipe()
    with open(writer, "wb") as file:
        file.write(TEXT.encode())
    with open(reader, "rb"), text_file.checked(Path(f"/dev/fd/{reader}")) as path:
        assert list(text_file.numbered_lines(path)) == NUMBERED == list(text_file.numbered_lines(path))
    assert not path.exists()

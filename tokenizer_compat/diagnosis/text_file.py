"""Reads the file that `--text` names, one text a line, in memory that does not grow with the file."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

LONGEST_LINE = 1_000_000  # characters. Encoding takes some hundred bytes for each.


class UnusableText(ValueError):
    """A `--text` file cannot be used. The message names the file and the cause."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(path, cause)

    def __str__(self) -> str:
        return "cannot use --text {}: {}".format(*self.args)


def lines(path: Path) -> Iterator[str]:
    """Yield the lines that are not blank, without their line ends. Raise `UnusableText` at the first fault."""
    return (line for _, line in numbered_lines(path))


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Yield what `lines` does, each line with its number in the file."""
    is_empty = True
    try:
        with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
            for number, read in enumerate(iter(lambda: file.readline(LONGEST_LINE + 1), ""), 1):
                line = read.removesuffix("\n")
                line.encode()  # fails on the stand-in for a byte that is not UTF-8
                if len(line) > LONGEST_LINE:
                    raise UnusableText(path, f"line {number} is longer than {LONGEST_LINE:,} characters; split it")
                if line.strip():
                    is_empty = False
                    yield number, line
    except UnicodeEncodeError:
        raise UnusableText(path, f"it is not UTF-8 (at line {number}); save it as UTF-8") from None
    except OSError as error:
        raise UnusableText(path, error.strerror or str(error)) from error
    if is_empty:
        raise UnusableText(path, "it has no lines")


@contextmanager
def checked(path: Path) -> Iterator[Path]:
    """Read the file through, so that a fault shows before any work, and yield a path that can be read many times.

    That is the file itself or, for a pipe, a private copy that lasts as long as the block.
    """
    with ExitStack() as stack:
        if path.is_file():
            for _ in lines(path):
                pass
            yield path.resolve()
            return
        copy = Path(stack.enter_context(tempfile.TemporaryDirectory()), "text")
        with copy.open("w", encoding="utf-8-sig") as file:
            written = 0
            for number, line in numbered_lines(path):
                file.write("\n" * (number - written - 1) + line + "\n")
                written = number
        yield copy

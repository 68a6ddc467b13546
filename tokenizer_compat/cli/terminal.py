"""Writes to the terminal. Text from a checkpoint or a user is never markup and never a control code."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from difflib import SequenceMatcher
from typing import TypeVar

from rich.console import Console
from rich.text import Text

from ..pipeline import examples
from ..pipeline.examples import Example

T = TypeVar("T")


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Raise, where rich would exit with 1, the code for findings."""
        raise BrokenPipeError


@contextmanager
def flushed() -> Iterator[None]:
    """Flush the output at the end of the block. If its reader has gone, raise now and not while Python exits."""
    streams = [stream for stream in (sys.stdout, sys.stderr) if stream]
    try:
        try:
            yield
        finally:
            for stream in streams:
                stream.flush()
    except BrokenPipeError:
        for stream in streams:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        raise


def progress(doing: str, models: Sequence[object], results: Iterator[T]) -> Iterator[T]:
    """Yield the results, and say on stderr which model's is awaited."""
    for number, model in enumerate(models, 1):
        if len(models) > 1:
            _Console(stderr=True).print(text(f"[{number}/{len(models)}] {doing} {model}", "dim"), soft_wrap=True)
        yield next(results)
    yield from results  # there are no more, but the command may have work left


def error(message: str) -> None:
    lines = Text("\n").join(map(text, message.splitlines()))
    _Console(stderr=True).print(Text.assemble(("error: ", "bold red"), lines), soft_wrap=True)


def example(indent: int, shown: Example) -> None:
    """Print both rows, around the first place where they part."""
    label = "example" if shown.aspect == "ids" else f"example, of {shown.aspect.replace('_', ' ')}"
    line(indent, text(f"{label}: {shown.text[:120]!r}" + ("..." if len(shown.text) > 120 else "")))
    rows = examples.excerpts(shown)
    blocks = SequenceMatcher(None, *rows, autojunk=False).get_matching_blocks()
    width = max(map(len, shown.rows))
    for side, label in enumerate(shown.rows):
        same = {block[side] + i for block in blocks for i in range(block.size)}
        style = ("bold red", "bold green")[side]
        tokens = [text(token, "" if i in same else style) for i, token in enumerate(rows[side])]
        line(indent + 2, text(f"{label:{width}}  "), Text("|").join(tokens))


def line(indent: int, *parts: Text) -> None:
    _Console().print(Text.assemble(" " * indent, *parts), soft_wrap=True)


def text(raw: str, style: str = "") -> Text:
    """Return a string as it can be printed safely, in the output's encoding."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return Text(examples.visible(raw).encode(encoding, "backslashreplace").decode(encoding), style)

"""Everything that the commands print. Text from a checkpoint or a user is never markup and never a control code."""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import SequenceMatcher
from pathlib import Path

from rich.console import Console
from rich.text import Text

from ..diagnosis.check import Finding, Result
from ..patching import matrix
from ..patching.outcomes import FixStatus
from ..pipeline import examples
from ..pipeline.examples import Example

_STATUS = {"clean": ("ok", "green"), "findings": ("FAULT", "red"), "error": ("could not check", "yellow")}
_STATE_COLOURS = {"active": "green", "failed": "red", "switched off": "yellow"}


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


def progress(models: list[str]) -> Iterator[str]:
    console = _Console(stderr=True)
    for number, model in enumerate(models, 1):
        if len(models) > 1:
            console.print(_text(f"[{number}/{len(models)}] checking {model}", "dim"), soft_wrap=True)
        yield model


def result(checked: Result) -> None:
    label, colour = _STATUS[checked.status]
    kind = f" ({checked.tokenizer_class})" if checked.tokenizer_class else ""
    _line(0, Text.assemble((label, f"bold {colour}"), " ", _text(checked.model, "bold"), _text(kind)))
    for line in (checked.error or "").splitlines():
        _line(2, _text(line))
    for note in checked.notes:
        _line(2, _text(f"note: {note}", "dim"))
    for finding in checked.findings:
        _finding(finding)


def totals(results: list[Result]) -> None:
    counts = Counter(each.status for each in results)
    _line(0, Text(f"\n{counts['clean']} clean, {counts['findings']} with findings, {counts['error']} not checked"))


def repaired(output: Path, notes: list[str]) -> None:
    proof = f": stock transformers {matrix.installed_version('transformers')} loads it right"
    _line(0, Text.assemble(("wrote ", "bold green"), _text(str(output), "bold"), proof))
    for note in notes:
        _line(2, _text(f"note: {note}"))


def status(versions: dict[str, str], states: dict[str, FixStatus]) -> None:
    _line(0, _text(", ".join(f"{package} {version}" for package, version in versions.items())))
    width = max(map(len, states))
    for name, state in states.items():
        shown = (f"{state.state:13}", _STATE_COLOURS.get(state.state, "dim"))
        _line(2, Text.assemble(f"{name:{width}}  ", shown, _text(state.reason)))


def error(message: str) -> None:
    lines = Text("\n").join(map(_text, message.splitlines()))
    _Console(stderr=True).print(Text.assemble(("error: ", "bold red"), lines), soft_wrap=True)


def _finding(finding: Finding) -> None:
    _line(2, _text(finding.summary, "bold"))
    if finding.lines:
        _line(
            4,
            Text(
                f"affects {finding.affected} of {finding.lines} lines ({(finding.affected or 0) / finding.lines:.0%})"
            ),
        )
    for change in finding.components:
        _line(4, Text.assemble(_text(change["component"], "cyan"), " differs"))
        _line(6, _text(f"stock: {change['stock']}", "dim"))
        _line(6, _text(f"files: {change['fixed']}", "dim"))
    if finding.example:
        _example(finding.example)
    _line(4, Text.assemble(("what to do: ", "bold"), _text(finding.advice)))


def _example(example: Example) -> None:
    """Both splits, around the first place where they part."""
    _line(4, _text(f"example: {example.text[:120]!r}" + ("..." if len(example.text) > 120 else "")))
    rows = examples.excerpts(example)
    blocks = SequenceMatcher(None, *rows, autojunk=False).get_matching_blocks()
    width = max(map(len, example.rows))
    for side, label in enumerate(example.rows):
        same = {block[side] + i for block in blocks for i in range(block.size)}
        style = ("bold red", "bold green")[side]
        tokens = [_text(token, "" if i in same else style) for i, token in enumerate(rows[side])]
        _line(6, Text.assemble(_text(f"{label:{width}}  "), Text("|").join(tokens)))


def _line(indent: int, text: Text) -> None:
    _Console().print(Text(" " * indent) + text, soft_wrap=True)


def _text(raw: str, style: str = "") -> Text:
    encoding = _Console().encoding
    return Text(examples.visible(raw).encode(encoding, "backslashreplace").decode(encoding), style)

"""The `extend` command: its arguments, its progress and its report."""

import argparse
import math
import sys
import time
from pathlib import Path

from ..diagnosis.checkpoint import Checkpoint
from ..extending import folder
from ..extending.extension import Stage
from ..vocabulary.draft import Unextendable
from . import arguments, terminal
from .terminal import line, text

_EXAMPLES = 8
_SECONDS_BETWEEN_LINES = 2
_DOING: dict[Stage, tuple[str, str]] = {
    "reading": ("reading the text", "lines"),
    "splitting": ("splitting its distinct words", "words"),
    "learning": ("learning merges", "entries"),
}


def add_command(
    commands: "argparse._SubParsersAction[argparse.ArgumentParser]", where: argparse.ArgumentParser
) -> None:
    about = "write a tokenizer with new entries that are learned from your text"
    codes = "Exit 0: written. 1: it cannot be extended. 2: bad input."
    command = commands.add_parser("extend", parents=[where], help=about, description=about, epilog=codes)
    command.add_argument("model", metavar="MODEL", help="a Hub name or a folder; it is not changed")
    command.add_argument("--text", type=Path, required=True, metavar="FILE", help="the lines to learn from, in UTF-8")
    command.add_argument("--size", type=arguments.positive, required=True, metavar="N", help="how many entries to add")
    command.add_argument("--output", type=Path, required=True, metavar="DIR", help="a new or empty folder")
    command.set_defaults(run=_run)


def _run(options: argparse.Namespace) -> int:
    source = Checkpoint(options.model, options.subfolder, options.revision)
    try:
        written = folder.extend(source, options.text, options.size, options.output, _Progress())
    except Exception as error:
        terminal.error(f"nothing was written: {error}")
        return 1 if isinstance(error, Unextendable) else 2
    _report(written, options.size, options.output)
    return 0


class _Progress:
    """Prints a line on stderr when a stage begins, and every few seconds while it lasts."""

    def __init__(self) -> None:
        self._stage: Stage | None = None
        self._printed_at = -math.inf

    def __call__(self, stage: Stage, done: int, total: int | None) -> None:
        doing, unit = _DOING[stage]
        if stage != self._stage:
            print(doing, file=sys.stderr)
        elif time.monotonic() - self._printed_at >= _SECONDS_BETWEEN_LINES:
            print(f"  {done:,}{f' of {total:,}' if total else ''} {unit}", file=sys.stderr)
        else:
            return
        self._stage, self._printed_at = stage, time.monotonic()


def _report(written: folder.Written, size: int, output: Path) -> None:
    added, held_out = written.extension, written.held_out
    proof = ": stock transformers loads it right" if written.is_right_on_stock else ""
    line(0, text("wrote ", "bold green"), text(str(output), "bold"), text(proof))
    fewer = f" of the {size:,} asked for" if len(added.new_tokens) < size else ""
    examples = ", ".join(repr(token.text) for token in added.new_tokens[:_EXAMPLES])
    line(2, text(f"new entries: {len(added.new_tokens):,}{fewer}, starting with {examples}"))
    line(2, text(f"lines learned from: {_saving(added.tokens_before, added.tokens_after)}"))
    if held_out.tokens_before:
        saving = _saving(held_out.tokens_before, held_out.tokens_after)
        line(2, text(f"lines held out ({held_out.lines:,}): {saving}", "bold"))
    else:
        line(2, text("lines held out: none, since the file has too few"))
    for note in written.notes:
        line(2, text(f"note: {note}"))
    line(2, text(f"next: give the model its {written.rows:,} rows, with extend_embeddings(model, base, extended)"))


def _saving(before: int, after: int) -> str:
    return f"{before:,} tokens become {after:,}, {1 - after / before:.1%} fewer"

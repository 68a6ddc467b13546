"""Parses the command line and runs the command. Exit codes: 0 clean, 1 findings or failure, 2 could not run."""

import argparse
import json
import os
import sys
from dataclasses import asdict
from importlib import metadata
from pathlib import Path

from ..diagnosis import check, repair
from ..diagnosis.checkpoint import Checkpoint
from ..patching import matrix, registry, switch
from . import extend, terminal

REPORT_FORMAT = 1


def main(argv: list[str] | None = None) -> int:
    options = _parser().parse_args(argv)
    os.environ.setdefault("TRANSFORMERS_NO_ADVISORY_WARNINGS", "1")
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    try:
        return int(options.run(options))
    except KeyboardInterrupt:
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tokenizer-compat", description="Find and repair tokenizers that transformers loads wrongly."
    )
    parser.add_argument("--version", action="version", version=metadata.version("tokenizer-compat"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    where = argparse.ArgumentParser(add_help=False)
    where.add_argument("--subfolder", help="the folder of MODEL that holds the tokenizer")
    where.add_argument("--revision", help="a branch, tag or commit on the Hub")

    about = "say whether stock transformers tokenizes as each checkpoint specifies"
    command = commands.add_parser(
        "check",
        parents=[where],
        help=about,
        description=about,
        epilog="Exit 0: clean. 1: findings. 2: a model could not be checked.",
    )
    command.add_argument("models", nargs="+", metavar="MODEL", help="a Hub name or a folder")
    command.add_argument("--text", type=Path, metavar="FILE", help="your own lines to measure on, in UTF-8")
    command.add_argument("--json", action="store_true", help="write the report as JSON")
    command.set_defaults(run=_check)

    about = "write a tokenizer folder that stock transformers loads right"
    command = commands.add_parser("repair", parents=[where], help=about, description=about)
    command.add_argument("model", metavar="MODEL", help="a Hub name or a folder; it is not changed")
    command.add_argument("--output", type=Path, required=True, metavar="DIR", help="a new or empty folder")
    command.add_argument(
        "--base", metavar="MODEL", help="take the pipeline from the model that this one was tuned from"
    )
    command.add_argument("--plain", action="store_true", help="write the bare decoder, for outlines and tokenizers.js")
    command.set_defaults(run=_repair)

    extend.add_command(commands)

    about = "show versions and each fix's state; exit 1 if a needed fix cannot attach"
    command = commands.add_parser("status", help=about, description=about)
    command.add_argument("--json", action="store_true", help="write the report as JSON")
    command.set_defaults(run=_status)
    return parser


def _check(options: argparse.Namespace) -> int:
    try:
        lines = _read_lines(options.text) if options.text else None
    except (OSError, ValueError) as error:
        terminal.error(f"cannot use --text {options.text}: {error}")
        return 2
    results = []
    for name in terminal.progress(options.models):
        results.append(check.check(Checkpoint(name, options.subfolder, options.revision), lines))
        if not options.json:
            terminal.result(results[-1])
    if options.json:
        _print_json({"models": [asdict(result) for result in results]})
    elif len(results) > 1:
        terminal.totals(results)
    return max({"clean": 0, "findings": 1, "error": 2}[result.status] for result in results)


def _read_lines(path: Path) -> list[str]:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise ValueError(f"it is not UTF-8 (at byte {error.start}); save it as UTF-8") from error
    if lines := [line for line in text.split("\n") if line.strip()]:
        return lines
    raise ValueError("it has no lines")


def _repair(options: argparse.Namespace) -> int:
    source = Checkpoint(options.model, options.subfolder, options.revision)
    try:
        notes = repair.repair(source, options.output, Checkpoint(options.base) if options.base else None, options.plain)
    except Exception as error:
        terminal.error(f"nothing was written: {error}")
        return 1 if isinstance(error, repair.Unrepairable) else 2
    terminal.repaired(options.output, notes)
    return 0


def _status(options: argparse.Namespace) -> int:
    for package in switch.PACKAGES:
        registry.import_targets(package)
    states = registry.status()
    if options.json:
        _print_json({"fixes": {name: asdict(state) for name, state in states.items()}})
    else:
        terminal.status(_versions(), states)
    return any(state.state == "failed" and matrix.fixes()[name].correctness for name, state in states.items())


def _versions() -> dict[str, str]:
    packages = ("tokenizer-compat", *switch.PACKAGES, "tokenizers")
    found = {package: version for package in packages if (version := matrix.installed_version(package))}
    return found | {"python": sys.version.split()[0]}


def _print_json(report: dict[str, object]) -> None:
    print(json.dumps({"format": REPORT_FORMAT, "versions": _versions(), **report}, indent=2))

"""Parses the command line and runs the command. Exit codes: 0 clean, 1 findings or failure, 2 could not run."""

import argparse
import os
from contextlib import nullcontext
from importlib import metadata
from pathlib import Path

from ..diagnosis import check, discovery, lock, lock_file, setting, status, text_file, verify
from ..diagnosis.checkpoint import Checkpoint
from ..diagnosis.workers import MOST_JOBS, Workers
from . import arguments, extend, reports, terminal


def main(argv: list[str] | None = None) -> int:
    os.environ.setdefault("TRANSFORMERS_NO_ADVISORY_WARNINGS", "1")
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    try:
        with terminal.flushed():
            return _run(_parser().parse_args(argv))
    except BrokenPipeError:
        return 141  # as a shell reports a program that SIGPIPE has ended
    except KeyboardInterrupt:
        return 130


def _run(options: argparse.Namespace) -> int:
    try:
        return int(options.run(options))
    except BrokenPipeError:
        raise
    except (discovery.NoModels, lock_file.UnusableLock, text_file.UnusableText, OSError) as error:
        terminal.error(str(error))
        return 2


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tokenizer-compat", description="Find and repair tokenizers that transformers loads wrongly."
    )
    parser.add_argument("--version", action="version", version=metadata.version("tokenizer-compat"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    where, as_json, parallel, fleet, locking = (argparse.ArgumentParser(add_help=False) for _ in range(5))
    where.add_argument("--subfolder", help="the folder of MODEL that holds the tokenizer")
    where.add_argument("--revision", help="a branch, tag or commit on the Hub")
    as_json.add_argument("--json", action="store_true", help="write the report as JSON")
    parallel.add_argument(
        "--jobs",
        type=arguments.positive,
        metavar="N",
        help=f"models at a time (default: one for each core, up to {MOST_JOBS})",
    )
    fleet.add_argument("models", nargs="*", metavar="MODEL", help="a Hub name, a folder, or a tree of folders")
    fleet.add_argument("--cache", action="store_true", help="every tokenizer in the Hub's cache")
    fleet.add_argument("--text", type=Path, metavar="FILE", help="your own lines to measure on, in UTF-8")
    locking.add_argument("--file", type=Path, default=Path(lock_file.NAME), help="the lock (default: %(default)s)")

    def add(name: str, about: str, codes: str, *parents: argparse.ArgumentParser) -> argparse.ArgumentParser:
        return commands.add_parser(name, parents=parents, help=about, description=about, epilog=f"Exit {codes}.")

    about = "say whether stock transformers tokenizes as each checkpoint specifies"
    command = add(
        "check", about, "0: clean. 1: findings. 2: a model could not be checked", fleet, where, parallel, as_json
    )
    command.add_argument("--base", metavar="MODEL", help="compare with the model that each was tuned from")
    command.set_defaults(run=_check)

    about = "record what each tokenizer gives in this environment"
    command = add("lock", about, "0: all are locked. 2: a model could not be", fleet, where, locking, parallel, as_json)
    command.set_defaults(run=_lock)

    about = "say whether this environment gives what was locked, and which setting would"
    command = add("verify", about, "0: the same. 1: a model differs. 2: could not tell", locking, parallel, as_json)
    command.add_argument("models", nargs="*", metavar="MODEL", help="only these (default: all in the lock)")
    command.add_argument(
        "--text", type=Path, action="append", default=[], metavar="FILE", help="a locked text that has moved"
    )
    command.set_defaults(run=_verify)

    about = "write a tokenizer folder that stock transformers loads right"
    command = add("repair", about, "0: written. 1: it cannot be repaired. 2: bad input", where)
    command.add_argument("model", metavar="MODEL", help="a Hub name or a folder; it is not changed")
    command.add_argument("--output", type=Path, required=True, metavar="DIR", help="a new or empty folder")
    command.add_argument(
        "--base", metavar="MODEL", help="take the pipeline from the model that this one was tuned from"
    )
    command.add_argument("--plain", action="store_true", help="write the bare decoder, for outlines and tokenizers.js")
    command.set_defaults(run=_repair)

    extend.add_command(commands, where)

    about = "show versions, each fix's state, and whether a program needs the import"
    command = add("status", about, "0: the fixes work. 1: a needed one is switched off, or cannot attach", as_json)
    command.set_defaults(run=_status)
    return parser


def _models(options: argparse.Namespace, workers: Workers) -> list[Checkpoint]:
    given = [Checkpoint(name, options.subfolder, options.revision) for name in options.models]
    return discovery.find(given, options.cache, workers)


def _check(options: argparse.Namespace) -> int:
    base = discovery.base(options.base)
    with text_file.checked(options.text) if options.text else nullcontext() as text, Workers(options.jobs) as workers:
        models = _models(options, workers)
        results = terminal.progress("checking", models, check.check(models, base, text, workers))
        found = reports.checked(
            results, options.json, with_summary=[each.name for each in models] != options.models[:1]
        )
    return 2 if "error" in found else int("findings" in found)


def _lock(options: argparse.Namespace) -> int:
    with Workers(options.jobs) as workers:
        models = _models(options, workers)
        results = terminal.progress("locking", models, lock.lock(models, options.file, options.text, workers))
        found = reports.locked(results, options.json, options.file, setting.here())
    return 2 if "error" in found else 0


def _verify(options: argparse.Namespace) -> int:
    entries = verify.entries(options.file, [Checkpoint(name) for name in options.models])
    with Workers(options.jobs) as workers:
        verdicts = verify.verify(entries, options.file, options.text, workers)
        shown = terminal.progress("verifying", [entry.model for entry in entries], verdicts)
        found = reports.verified(shown, options.json, options.file, setting.here())
    return 1 if "differs" in found else 2 if "error" in found else 0


def _repair(options: argparse.Namespace) -> int:
    from ..diagnosis import repair  # which imports the Hub's client. The other commands leave that to their workers.

    source = Checkpoint(options.model, options.subfolder, options.revision)
    try:
        done = repair.repair(source, options.output, discovery.base(options.base), options.plain)
    except Exception as error:
        terminal.error(f"nothing was written: {error}")
        return 1 if isinstance(error, repair.Unrepairable) else 2
    reports.repaired(options.output, done.is_right_on_stock, done.notes)
    return 0


def _status(options: argparse.Namespace) -> int:
    found = status.status()
    reports.status(found, options.json)
    return int(bool(found.lacking))

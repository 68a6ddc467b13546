"""Prints each command's report, for a reader or as JSON."""

import json
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import asdict
from pathlib import Path
from typing import TypeVar

from ..diagnosis.checkpoint import Checkpoint
from ..diagnosis.drift import Drift
from ..diagnosis.findings import Finding, Result
from ..diagnosis.lock import Locked
from ..diagnosis.status import Status, versions
from ..diagnosis.verify import Verdict, together
from . import terminal
from .terminal import line, text

Model = TypeVar("Model", Result, Locked, Verdict)

FORMAT = 1  # a report may gain fields within a format, and loses none

_CHECKED = {"clean": ("ok", "green"), "findings": ("FAULT", "red"), "error": ("could not check", "yellow")}
_LOCKED = {
    "added": ("locked", "green"),
    "unchanged": ("unchanged", "green"),
    "changed": ("locked anew", "yellow"),
    "error": ("could not lock", "red"),
}
_VERIFIED = {"same": ("same", "green"), "differs": ("DIFFERS", "red"), "error": ("could not tell", "yellow")}
_STATE_COLOURS = {"active": "green", "failed": "red", "switched off": "yellow"}


def checked(results: Iterable[Result], as_json: bool, with_summary: bool) -> Counter[str]:
    """Print the report of `check`, and return how many models have each status. So do the next two."""
    done = _each(results, as_json, _result)
    counts = Counter[str](each.status for each in done)
    if with_summary and not as_json:
        with_ids = sum(any(count.ids for each in result.findings for count in each.counts) for result in done)
        doubtful = sum(each.needs_base for each in done if each.status == "error")
        _summary(
            f"{counts['clean']} clean",
            f"{counts['findings']} with findings" + (f" ({with_ids} in ids)" if with_ids else ""),
            f"{counts['error']} not checked" + (f" ({doubtful} for want of a base)" if doubtful else ""),
        )
    return counts


def locked(results: Iterable[Locked], as_json: bool, file: Path, environment: str) -> Counter[str]:
    if not as_json:
        line(0, text(f"as a program here sees them: {environment}"))
    done = _each(results, as_json, lambda result: _head(result, _LOCKED), environment=environment)
    counts = Counter[str](each.status for each in done)
    if not as_json:
        _summary(
            f"{file}: {counts['added']} added",
            f"{counts['unchanged']} unchanged",
            f"{counts['changed']} changed",
            f"{counts['error']} not locked",
        )
    return counts


def verified(verdicts: Iterable[Verdict], as_json: bool, file: Path, environment: str) -> Counter[str]:
    if not as_json:
        line(0, text(f"as a program here sees them: {environment}"))
    done = _each(verdicts, as_json, _verdict, environment=environment)
    counts = Counter[str](each.status for each in done)
    if not as_json:
        _summary(
            f"{file}: {counts['same']} the same", f"{counts['differs']} different", f"{counts['error']} not verified"
        )
        if len(done) > 1 and (assignments := together(done)):
            line(0, text(f"In all: set {assignments}, and verify again, since that acts on every model."))
    return counts


def repaired(output: Path, is_right_on_stock: bool, notes: list[str]) -> None:
    proof = f": stock transformers {versions()['transformers']} loads it right" if is_right_on_stock else ""
    line(0, text("wrote ", "bold green"), text(str(output), "bold"), text(proof))
    for note in notes:
        line(2, text(f"note: {note}"))


def status(found: Status, as_json: bool) -> None:
    if as_json:
        _json(asdict(found))
        return
    line(0, text(", ".join(f"{package} {version}" for package, version in versions().items())))
    width = max(map(len, found.fixes))
    for name, fix in found.fixes.items():
        state = text(f"{fix.state:13}", _STATE_COLOURS.get(fix.state, "dim"))
        line(2, text(f"{name:{width}}  "), state, text(fix.reason))
    if found.skipped:
        line(0, text(f"TOKENIZER_COMPAT_SKIP leaves these to stock: {', '.join(found.skipped)}"))
    if found.lacking:
        line(0, text(f"A program here lacks these fixes, even with the import: {', '.join(found.lacking)}", "bold red"))
    if not found.needs_import:
        line(0, text("A program needs no import: TOKENIZER_COMPAT switches the shim on."))
    elif found.variable_works:
        line(0, text("A program needs `import tokenizer_compat`, unless you set TOKENIZER_COMPAT=1."))
    else:
        line(0, text("A program needs `import tokenizer_compat`: this installation never reads tokenizer_compat.pth."))


def _each(results: Iterable[Model], as_json: bool, show: Callable[[Model], None], **more: str) -> list[Model]:
    done = []
    for result in results:
        done.append(result)
        if not as_json:
            show(result)
    if as_json:
        _json({**more, "models": [asdict(result) for result in done]})
    return done


def _head(result: Model, labels: dict[str, tuple[str, str]], after: str | None = None) -> None:
    label, colour = labels[result.status]
    name = str(Checkpoint(result.model, result.subfolder, result.revision))
    line(0, text(f"{label} ", f"bold {colour}"), text(name, "bold"), text(f" ({after})" if after else ""))
    for part in (result.error or "").splitlines():
        line(2, text(part))
    for note in result.notes:
        line(2, text(f"note: {note}", "dim"))


def _result(result: Result) -> None:
    about = [result.tokenizer_class, result.base and f"compared with {result.base}"]
    _head(result, _CHECKED, ", ".join(filter(None, about)))
    if result.findings and result.same_files_as:
        line(2, text(f"it has the files of {result.same_files_as}, above", "dim"))
    for finding in result.findings:
        line(2, text(finding.summary, "bold"))
        if not result.same_files_as:
            _details(finding)
        line(4, text("what to do: ", "bold"), text(finding.advice))


def _details(finding: Finding) -> None:
    for count in finding.counts:
        line(4, text(str(count)))
    for change in finding.components:
        line(4, text(change["component"], "cyan"), text(" differs"))
        line(6, text(f"stock: {change['stock']}", "dim"))
        line(6, text(f"files: {change['fixed']}", "dim"))
    if finding.example:
        terminal.example(4, finding.example)


def _verdict(verdict: Verdict) -> None:
    _head(verdict, _VERIFIED, f"locked on {verdict.locked_with}" if verdict.status == "differs" else None)
    if verdict.drift:
        _drift(2, verdict.drift)
    if verdict.advice:
        line(2, text("what to do: ", "bold"), text(verdict.advice))
    if verdict.remaining:
        line(2, text("what remains:", "bold"))
        _drift(4, verdict.remaining)


def _drift(indent: int, drift: Drift) -> None:
    if drift.error:
        line(indent, text(f"it does not load: {drift.error}"))
    for count in drift.counts:
        line(indent, text(str(count)))
    if drift.lines:
        first, last = drift.lines
        where = f"on line {first}" if first == last else f"in lines {first} to {last}"
        line(indent, text(f"your text first differs {where}"))
    for setting in drift.settings:
        line(indent, text(setting.name, "cyan"), text(" differs"))
        line(indent + 2, text(f"now:    {setting.found}", "dim"))
        line(indent + 2, text(f"locked: {setting.expected}", "dim"))
    if drift.example:
        terminal.example(indent, drift.example)


def _summary(*parts: str) -> None:
    line(0)
    line(0, text(", ".join(parts)))


def _json(report: dict[str, object]) -> None:
    print(json.dumps({"format": FORMAT, "versions": versions(), **report}, indent=2))

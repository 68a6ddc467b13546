"""Looks at one tokenizer for `check`: how stock loads it, its files, and how it differs from its base."""

import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from ..patching import matrix
from ..pipeline import files
from ..pipeline.changes import Change, change
from ..pipeline.differences import Tally
from ..pipeline.probes import Probe
from ..upstream import load_report, wrappers
from ..upstream.protocols import FastTokenizer
from . import explanation, file_findings, observation, probing, restoration, text_file
from .findings import LEARNED, REPAIR, RESTORE, Finding
from .observation import Observer
from .sources import Source
from .workers import cause

_USE_THE_SHIM = "Add `import tokenizer_compat` or set TOKENIZER_COMPAT=1."
_OR_REPAIR = f"{_USE_THE_SHIM} Or write a folder that needs neither: {REPAIR}"


@dataclass
class Inspection:
    tokenizer_class: str | None = None
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    not_compared: str | None = None  # why the base was of no use, if it was not


def inspect(source: Source, base: Source | None, text: Path | None) -> Inspection:
    """Return all that is wrong with the tokenizer."""
    found = Inspection()
    try:
        specified = source.checkpoint.specified()
    except files.BrokenFile:
        found.findings += file_findings.find(source.folder, found.notes)
        if not any(finding.kind == "destroys_text" for finding in found.findings):
            raise
        return found
    found.tokenizer_class = type(specified).__name__
    if reason := explanation.explain(specified).left_to_stock:
        found.notes.append(f"left to stock: {reason}")
    if wrappers.is_fast(specified):
        _against_stock(source, specified, text, found)
    found.findings += file_findings.find(source.folder, found.notes)
    if base and base.digests != source.digests:
        try:
            _against_base(source, specified, base, text, found)
        except Exception as error:
            found.not_compared = cause(error)
    return found


def _against_stock(source: Source, specified: FastTokenizer, text: Path | None, found: Inspection) -> None:
    release = f"stock transformers {matrix.installed_version('transformers')}"
    try:
        stock = observation.on_stock(source.checkpoint.stock())
    except Exception as error:
        found.findings.append(Finding("stock_fails", f"{release} cannot load it: {cause(error)}", _OR_REPAIR))
        return
    right = observation.as_specified(specified)
    sides = {"stock": stock, "files": right}
    report = load_report.of(specified)
    changes = report["changes"] if report else []
    corrupting = [each for each in changes if each["kind"] == "added_token_text"]
    changes = [each for each in changes if each not in corrupting]
    unseen = _other_settings(stock, right, changes)
    changes += [each for each in unseen if each not in changes]
    lines = [*_examples(corrupting), *probing.all_probes(specified), *_examples(changes)]
    on_probes, on_text = _compare(stock, right, list(dict.fromkeys(lines)), text)

    differs = on_probes.affected or (on_text and on_text.affected)
    if unseen or (differs and (changes or not corrupting)):
        # No file can say that a BOS is not to be doubled.
        advice = _USE_THE_SHIM if any(each["kind"] == "second_bos" for each in changes) else _OR_REPAIR
        finding = Finding("stock_differs", "", advice, changes).measure(on_probes, on_text, sides)
        finding.summary = f"{release} gives other {_what(finding, bool(unseen))} than the files specify"
        found.findings.append(finding)
    else:
        found.notes += [
            f"the shim changes {each['component']}: {each['stock']} becomes {each['fixed']}" for each in changes
        ]
    if corrupting:
        if changes:  # the counts above are theirs
            on_probes, on_text = _compare(stock, right, _examples(corrupting), None)
        finding = Finding("corrupt_added_tokens", "added tokens decode corrupted", _OR_REPAIR)
        found.findings.append(finding.measure(on_probes, on_text, sides))


def _against_base(source: Source, tuned: FastTokenizer, base: Source, text: Path | None, found: Inspection) -> None:
    """Compare the fine-tune with what `repair --base` would make of it, which has its added tokens and template."""
    with tempfile.TemporaryDirectory() as scratch:
        restored = restoration.restored(source.checkpoint, base.checkpoint, Path(scratch, "restored"))
        sides = {
            "model": observation.as_specified(tuned),
            "base": observation.as_specified(restored.specified()),
        }
    on_probes, on_text = _compare(sides["model"], sides["base"], probing.text_probes(sides["base"].tokenizer), text)
    if on_probes.affected or (on_text and on_text.affected):
        finding = Finding("differs_from_base", "", LEARNED + RESTORE).measure(on_probes, on_text, sides)
        finding.summary = f"its files give other {_what(finding, False)} than its base's"
        found.findings.append(finding)


def _compare(found: Observer, expected: Observer, lines: list[Probe], text: Path | None) -> tuple[Tally, Tally | None]:
    on_probes = observation.compare(found, expected, lines)
    return on_probes, observation.compare_on_text(found, expected, text_file.lines(text)) if text else None


def _examples(changes: list[Change]) -> list[Probe]:
    return [each["example"] for each in changes if each["example"]]


def _other_settings(stock: Observer, right: Observer, changes: list[Change]) -> list[Change]:
    """Return the differences that need no line to show them: those that the load has noted, and any others."""
    noted = [each for each in changes if each["kind"] in ("setting", "vocabulary") and each["example"] is None]
    known = {each["component"] for each in changes} | {each["kind"] for each in changes}
    return noted + [
        change("setting", each.name, each.found, each.expected)
        for each in observation.other_settings(stock.settings(), right.settings())
        if each.name not in known
    ]


def _what(finding: Finding, has_other_settings: bool) -> str:
    """Return the gravest of what differs."""
    aspect = finding.example.aspect if finding.example else None
    if aspect is None or (has_other_settings and aspect != "ids"):
        return "settings"
    return {"ids": "ids", "type_ids": "type ids", "text": "decoded text", "offsets": "offsets"}[aspect]

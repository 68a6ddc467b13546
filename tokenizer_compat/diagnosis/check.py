"""`check`: what is wrong with one checkpoint, or with how stock loads it."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from tokenizers import Tokenizer

from ..pipeline import components, examples, files, probes, recognition, tokenizer_file
from ..pipeline.changes import Change
from ..pipeline.differences import Difference
from ..pipeline.examples import Example
from ..pipeline.probes import Probe
from ..upstream import load_report, wrappers
from ..upstream.protocols import FastTokenizer
from ..vocabulary import added_tokens, token_bytes
from . import checkpoint, damage, explanation, text_file
from .checkpoint import Checkpoint

_SENTENCEPIECE_FILES = (
    "tokenizer.model",
    "spiece.model",
    "sentencepiece.bpe.model",
    "sentencepiece.model",
    "spm.model",
)
_USE_THE_SHIM = "Add `import tokenizer_compat` or set TOKENIZER_COMPAT=1. Or write a folder that needs neither: "


@dataclass
class Finding:
    kind: str
    summary: str
    advice: str
    components: list[Change] = field(default_factory=list)
    affected: int | None = None
    lines: int | None = None
    example: Example | None = None


@dataclass
class Result:
    model: str
    subfolder: str | None
    revision: str | None
    status: Literal["clean", "findings", "error"] = "clean"
    tokenizer_class: str | None = None
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    error: str | None = None


def check(source: Checkpoint, text: Path | None) -> Result:
    result = Result(source.name, source.subfolder, source.revision)
    try:
        try:
            specified = source.specified()
        except files.BrokenFile:
            result.findings += file_findings(source, result.notes)
            if not any(finding.kind == "destroys_text" for finding in result.findings):
                raise
        else:
            result.findings += _loading_findings(source, specified, text, result)
            result.findings += file_findings(source, result.notes)
    except Exception as error:  # one bad model must not stop the rest
        result.status, result.error = "error", _cause(error)
    else:
        result.status = "findings" if result.findings else "clean"
    return result


def _cause(error: Exception) -> str:
    if "trust_remote_code" in str(error):
        return "its tokenizer is remote code, which check never runs"
    return str(error).strip() or type(error).__name__


def _repair_command(source: Checkpoint, *extra: str) -> str:
    where = [
        part for key in ("subfolder", "revision") if (value := getattr(source, key)) for part in (f"--{key}", value)
    ]
    return shlex.join(["tokenizer-compat", "repair", source.name, *where, *extra, "--output", "DIR"])


def _loading_findings(
    source: Checkpoint, specified: FastTokenizer, text: Path | None, result: Result
) -> Iterator[Finding]:
    result.tokenizer_class = type(specified).__name__
    if reason := explanation.explain(specified).left_to_stock:
        result.notes.append(f"left to stock: {reason}")
    if not wrappers.is_fast(specified):
        return
    advice = _USE_THE_SHIM + _repair_command(source)
    try:
        stock = source.stock()
    except Exception as error:
        yield Finding("stock_fails", f"stock transformers cannot load it: {_cause(error)}", advice)
        return

    report = load_report.of(specified)
    changes = report["changes"] if report else []
    corrupting = [change for change in changes if change["kind"] == "added_token_text"]
    changes = [change for change in changes if change not in corrupting]
    standard = probes.standard(specified.eos_token or specified.sep_token)
    measured = text_file.lines(text) if text else standard
    found = checkpoint.differences(stock, specified, measured)
    others: list[Probe] = [change["example"] for change in changes if change["example"]]
    shown = found.examples or (checkpoint.differences(stock, specified, others + standard).examples if changes else [])
    if shown and (changes or not corrupting):
        summary = "stock transformers does not tokenize as the files specify"
        yield Finding(
            "stock_differs", summary, advice, changes, found.affected, found.lines, _example(shown[0], stock, specified)
        )
    elif changes:
        result.notes += [
            f"the shim changes {change['component']}: {change['stock']} becomes {change['fixed']}" for change in changes
        ]
    if corrupting:
        shown = checkpoint.differences(stock, specified, [corrupting[0]["example"] or ""]).examples
        example = _example(shown[0], stock, specified) if shown else None
        yield Finding("corrupt_added_tokens", "added tokens decode corrupted", advice, example=example)


def _example(difference: Difference, stock: FastTokenizer, specified: FastTokenizer) -> Example:
    sides = {"stock": stock, "files": specified}
    return examples.example(difference, {label: partial(_readable, t.backend_tokenizer) for label, t in sides.items()})


def _readable(backend: Tokenizer, token_id: int) -> str:
    token = backend.id_to_token(token_id) or f"<id {token_id}>"
    scheme = token_bytes.scheme_of(backend)
    return (
        scheme.read(backend, token).decode(errors="backslashreplace")
        if scheme and scheme.kind == "ByteLevel"
        else token
    )


def file_findings(source: Checkpoint, notes: list[str]) -> Iterator[Finding]:
    """What is wrong with tokenizer.json itself, on any version."""
    path = source.file("tokenizer.json")
    if path is None:
        return
    backend = tokenizer_file.read(path)
    backend.no_padding()
    backend.no_truncation()
    restore = (
        f"Restore the pipeline from the model that it was based on: {_repair_command(source, '--base', 'BASE_MODEL')}"
    )
    if shared := added_tokens.mend(backend).shared:
        yield Finding(
            "shared_ids",
            f"added tokens share their id with other text: {added_tokens.listing(shared)}",
            "No decoder can undo this after training. Add them to the base model's tokenizer with tokenizer_compat "
            "on, and train again.",
        )
    if recognition.destroys_text(components.read(backend), backend):
        summary = "tokenizer.json loses every space: it has a SentencePiece pipeline over a byte-level vocabulary"
        yield Finding("destroys_text", summary, restore)
        return
    caveat = "A model that was tuned with this file has learned its splits, so evaluate before you switch. "
    share, entry = damage.split_entries(backend)
    if share > damage.LOST_REGEX_SHARE:
        summary = f"tokenizer.json has lost its regex: it cuts {share:.0%} of its own vocabulary apart, as {entry!r}"
        yield Finding("lost_regex", summary, caveat + restore)
    for name, found in _against_originals(source, backend, notes):
        if found:
            example = Example(found[0].line, {"tokenizer.json": found[0].file, name: found[0].original})
            mistral = "Load it with fix_mistral_regex=True. Or: " if name == "tekken.json" else ""
            yield Finding(
                "disagrees_with_original",
                f"tokenizer.json disagrees with {name} on {len(found)} probe lines",
                caveat + mistral + restore,
                example=example,
            )


def _against_originals(
    source: Checkpoint, backend: Tokenizer, notes: list[str]
) -> Iterator[tuple[str, list[damage.Disagreement]]]:
    if path := source.file("tekken.json"):
        yield path.name, damage.against_tekken(backend, path)
    if type(backend.model).__name__ == "WordPiece":
        return
    if path := next(filter(None, map(source.file, _SENTENCEPIECE_FILES)), None):
        if not find_spec("sentencepiece"):
            notes.append(f"not compared with {path.name}: run `pip install sentencepiece`")
            return
        from sentencepiece import SentencePieceProcessor

        try:
            model = SentencePieceProcessor(model_file=str(path))
        except (RuntimeError, OSError):  # Llama 3 keeps a tiktoken file under that name
            notes.append(f"not compared with {path.name}: it is not a SentencePiece model")
        else:
            yield path.name, damage.against_sentencepiece(backend, model)

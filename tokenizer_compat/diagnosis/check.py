"""`check`: what is wrong with each model, or with how stock loads it."""

import shlex
from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from string import Template

from . import inspection, sources
from .checkpoint import Checkpoint
from .findings import Result
from .sources import Source
from .workers import Failure, Workers

_MAY_BE_REBUILT = "stock transformers 5 saved this tokenizer, and may have rebuilt it in doing so"


def check(models: list[Checkpoint], base: Checkpoint | None, text: Path | None, workers: Workers) -> Iterator[Result]:
    """Yield a result for each model, in order. One bad model does not stop the rest."""
    first: dict[Hashable, Checkpoint] = {}
    checked = workers.map(partial(_check, given_base=base, text=text, workers=workers), models)
    for model, (result, files) in zip(models, checked, strict=True):
        if files and first.setdefault(files, model) != model:
            result.same_files_as = str(first[files])
        yield result


def _check(
    model: Checkpoint, given_base: Checkpoint | None, text: Path | None, workers: Workers
) -> tuple[Result, Hashable]:
    """Return the result, and a value that models with the same files and the same base share."""
    result = Result(model.name, model.subfolder, model.revision)
    try:
        source = workers.run(sources.locate, model, given_base)
        base, doubt = _base(source, given_base, workers)
        files = source.identity, base and base.identity
        found = workers.once(files, inspection.inspect, source, base, text)
    except Failure as failure:
        return replace(result, status="error", error=str(failure)), None

    if base and found.not_compared:
        doubt = f"it could not be compared with {base.checkpoint}: {found.not_compared}"
        base = None
    names = {"model": _quoted(source.checkpoint), "base": shlex.quote(base.checkpoint.name) if base else "BASE_MODEL"}
    result.findings = [replace(each, advice=Template(each.advice).substitute(names)) for each in found.findings]
    result.status = "findings" if result.findings else "clean"
    result.tokenizer_class, result.notes = found.tokenizer_class, [*source.notes, *found.notes]
    result.base = str(base.checkpoint) if base else None
    result.needs_base = source.may_be_rebuilt and doubt is not None
    if result.needs_base:
        doubt = (
            f"{_MAY_BE_REBUILT}; {doubt}. Name the original: tokenizer-compat check {names['model']} --base BASE_MODEL"
        )
    if (result.needs_base or (doubt and given_base)) and not result.findings:
        result.status, result.error = "error", doubt
    elif doubt and (result.needs_base or given_base or source.named_base):
        result.notes.append(doubt)
    return result, files


def _base(source: Source, given: Checkpoint | None, workers: Workers) -> tuple[Source | None, str | None]:
    """Return the model to compare with, and why that would not settle whether the file was rebuilt, if it would not.

    A base that the user gives is trusted. One that a folder names may have been rebuilt itself, so its own is tried.
    """
    if given:
        try:
            return workers.once(given, sources.locate, given), None
        except Failure as failure:
            raise Failure(f"cannot use --base: {failure}") from failure
    base, named, doubt = None, source.named_base, "it names no base to compare with"
    for _ in range(sources.LONGEST_CHAIN):
        if named is None:
            break
        try:
            base = workers.once(named, sources.locate, named)
        except Failure as failure:
            return base, f"it could not be compared with its base: {failure}"
        if not (source.may_be_rebuilt and base.may_be_rebuilt):
            return base, None
        named, doubt = base.named_base, f"the same goes for its base {base.checkpoint}"
    return base, doubt


def _quoted(checkpoint: Checkpoint) -> str:
    return shlex.join(
        [checkpoint.name, *(part for key, value in checkpoint.where.items() for part in (f"--{key}", value))]
    )

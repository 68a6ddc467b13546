"""The one seam on `_from_pretrained`. The fixes that act on a load add a step here, and it tells the user once."""

import logging
import os
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypedDict

from ..core import files
from ..core.comparison import Change
from . import matrix, scope, switch
from .patcher import Args, Kwargs, Patcher, Wrapped, detach

logger = logging.getLogger("tokenizer_compat")

REPORT = "_load_report"


class Report(TypedDict):
    """What a load did. Plain data under a neutral name, so that a pickle holds nothing of this package."""

    checkpoint: str
    left_to_stock: str | None
    changes: list[Change]


@dataclass
class Load:
    cls: type
    name: str
    files: dict[str, str | None]
    arguments: Kwargs  # as the caller gave them
    passed: Kwargs  # as stock will get them
    rehearsal: bool  # made only to be compared: it logs nothing
    left_to_stock: str | None = None
    changes: list[Change] = field(default_factory=list)

    @cached_property
    def config(self) -> dict[str, Any]:
        path = self.files.get("tokenizer_config_file")
        return files.read_json(path) if path else {}

    @cached_property
    def folder(self) -> str:
        return next((os.path.dirname(path) for path in self.files.values() if path), self.name)

    def warn_once(self, message: str) -> None:
        if not self.rehearsal:
            _warn_once(self, message, message)


Step = Callable[[Load, Callable[[], Any]], Any]

current: ContextVar[Load | None] = ContextVar("tokenizer_compat_load", default=None)
rehearsing: ContextVar[bool] = ContextVar("tokenizer_compat_rehearsing", default=False)

_steps: dict[str, Step] = {}
_said: dict[tuple[str, str, str], object] = {}
_seam: list[Patcher] = []


def add_step(patcher: Patcher, fast_class: type, step: Step) -> None:
    """`step(load, proceed)` returns the tokenizer, and calls `proceed()` to have it built."""
    if not _seam:
        seam = Patcher("loads")
        seam.wrap(fast_class, "_from_pretrained", partial(_from_pretrained, fast_class), always=True)
        _seam.append(seam)
    _steps[patcher.fix] = step
    patcher.on_detach(partial(_remove_step, patcher.fix))


def report_of(tokenizer: Any) -> Report | None:
    report: Report | None = vars(tokenizer).get(REPORT)
    return report


def summarise(changes: list[Change]) -> str:
    components = ", ".join(dict.fromkeys(change["component"] for change in changes))
    example = next((change["example"] for change in changes if change["example"]), None)
    return components + (f"; for example on {example!r}" if example else "")


def _remove_step(fix: str) -> None:
    del _steps[fix]
    if not _steps:
        detach(_seam.pop())


def _from_pretrained(fast_class: type, wrapped: Wrapped, cls: type, args: Args, kwargs: Kwargs) -> Any:
    if not issubclass(cls, fast_class) or len(args) < 2 or scope.override.get() is False:
        return wrapped(*args, **kwargs)
    resolved, name, *rest = args
    audit = switch.mode == "audit" and scope.override.get() is None
    load = Load(cls, str(name), dict(resolved), kwargs, dict(kwargs), audit or rehearsing.get())

    def build() -> Any:  # stock empties the dict that it is given
        return wrapped(dict(load.files), name, *rest, **load.passed)

    if scope.override.get() is None and _is_skipped(load):
        load.left_to_stock = "TOKENIZER_COMPAT_SKIP names it"
        with scope.disabled():
            return _with_report(build(), load)
    if audit:
        stock = wrapped(dict(resolved), name, *rest, **kwargs)
        _audit(load, build)
        return stock
    tokenizer = _with_report(_run(load, build, scope.is_on), load)
    if load.changes and not load.rehearsal:
        _warn_once(
            load,
            "changes",
            f"loaded as its files specify, which stock transformers {matrix.installed_version('transformers')} does "
            f"not ({summarise(load.changes)}). To keep stock's output, set TOKENIZER_COMPAT_SKIP={load.name}",
        )
    return tokenizer


def _run(load: Load, build: Callable[[], Any], is_on: Callable[[str], bool]) -> Any:
    for fix in reversed(matrix.fixes()):
        if fix in _steps and is_on(fix):
            build = partial(_steps[fix], load, build)
    with scope.setting(current, load):
        return build()


def _with_report(tokenizer: Any, load: Load) -> Any:
    if tokenizer is not False:  # how v4 reports some failures
        vars(tokenizer)[REPORT] = Report(checkpoint=load.name, left_to_stock=load.left_to_stock, changes=load.changes)
    return tokenizer


def _audit(load: Load, build: Callable[[], Any]) -> None:
    if not _is_new(load, repr(sorted(load.arguments.items(), key=lambda item: item[0]))):
        return
    try:
        with scope.setting(scope.override, True):
            _run(load, build, lambda fix: fix not in switch.switched_off)
    except Exception as error:
        _warn_once(load, "audit", f"audit: the load would be refused: {error}")
    else:
        if load.changes:
            _warn_once(load, "audit", f"audit: its output would change ({summarise(load.changes)})")


def _is_skipped(load: Load) -> bool:
    folders = {os.path.realpath(path) for path in (load.name, load.folder) if os.path.isdir(path)}
    for entry in switch.listed_in("TOKENIZER_COMPAT_SKIP"):
        path = os.path.realpath(Path(entry).expanduser())
        if fnmatchcase(load.name.casefold(), entry.casefold().rstrip("/")) or any(
            folder == path or fnmatchcase(folder, path) for folder in folders
        ):
            return True
    return False


def _is_new(load: Load, subject: str) -> bool:
    mine = object()  # setdefault is atomic, so one of several threads wins
    return _said.setdefault((load.name, load.folder, subject), mine) is mine


def _warn_once(load: Load, subject: str, message: str) -> None:
    if _is_new(load, subject):
        logger.warning("tokenizer_compat: %s: %s", load.name, message)

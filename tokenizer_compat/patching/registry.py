"""Attaches the fixes that the matrix calls for, and knows the state of each."""

import logging
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec
from typing import Literal

from . import import_hook, matrix, scope, switch
from .matrix import Fix
from .patcher import Patcher, detach

State = Literal["active", "waiting", "not needed", "switched off", "failed"]

logger = logging.getLogger("tokenizer_compat")


class TokenizerCompatWarning(UserWarning):
    """A correctness fix could not attach."""


@dataclass(frozen=True)
class FixStatus:
    state: State
    reason: str

    def __str__(self) -> str:
        return f"{self.state}: {self.reason}"


_patchers: dict[str, Patcher] = {}
_seams: set[tuple[str, str]] = set()  # (fix, module) for each module that a fix has been given
_outcomes: dict[str, FixStatus] = {}


def status() -> dict[str, FixStatus]:
    """The state of each fix, by name, with the reason. Imports none of their targets."""
    return {
        name: _switched_off(fix) or _out_of_range(fix) or _outcomes.get(name) or _waiting(fix)
        for name, fix in matrix.fixes().items()
    }


def activate(package: str) -> None:
    """Called once `package` is imported: each of its fixes attaches as soon as its module is."""
    if package == "transformers" and (unknown := sorted(set(switch.switched_off) - set(matrix.fixes()))):
        logger.warning(
            "TOKENIZER_COMPAT_DISABLE names no such fix: %s. The fixes are %s.",
            ", ".join(unknown),
            ", ".join(matrix.fixes()),
        )
    for fix in matrix.fixes().values():
        audited = switch.mode == "audit" and fix.correctness and fix.name not in switch.switched_off
        if fix.package != package or (_switched_off(fix) and not audited):
            continue
        if excluded := _out_of_range(fix):
            if excluded.state == "failed":
                _fail(fix, excluded.reason)
            continue
        for module in _modules(fix):
            if _exists(module):
                import_hook.after_import(module, partial(_attach, fix, module))
            else:
                _fail(fix, f"there is no module {module}")


def import_targets(package: str) -> None:
    """Import every module that a fix for `package` waits for, so that `status` shows whether it attaches."""
    for fix in matrix.fixes().values():
        if fix.package == package and status()[fix.name].state in ("waiting", "active"):
            try:
                for module in _modules(fix):
                    import_module(module)
            except Exception as error:
                _outcomes.setdefault(fix.name, FixStatus("failed", f"{package} cannot be imported: {error}"))


@contextmanager
def forced() -> Iterator[None]:
    """The correctness fixes for transformers act inside, whatever the variables say."""
    before = set(_patchers)
    for fix in matrix.fixes().values():
        if fix.package == "transformers" and fix.correctness and not _out_of_range(fix):
            for module in _modules(fix):
                import_module(module)
                _attach(fix, module)
    try:
        with scope.setting(scope.override, True):
            yield
    finally:
        _forget([name for name in _patchers if name not in before and _switched_off(matrix.fixes()[name])])


def patcher_if_on(name: str) -> Patcher | None:
    """For a fix that has a part which is needed before its target is imported."""
    outcome = _switched_off(matrix.fixes()[name]) or _outcomes.get(name)
    return _patchers.setdefault(name, Patcher(name)) if outcome is None or outcome.state == "active" else None


def detach_all() -> None:
    _forget(list(matrix.fixes()))


def _forget(names: list[str]) -> None:
    detach(*(_patchers.pop(name) for name in names if name in _patchers))
    _seams.difference_update([seam for seam in _seams if seam[0] in names])
    for name in names:
        _outcomes.pop(name, None)


def _attach(fix: Fix, module: str) -> None:
    if (fix.name, module) in _seams or (fix.name in _outcomes and _outcomes[fix.name].state != "active"):
        return
    _seams.add((fix.name, module))
    patcher = _patchers.setdefault(fix.name, Patcher(fix.name))
    try:
        import_module(f"tokenizer_compat.fixes.{fix.name}").attach(patcher, sys.modules[module])
    except Exception as error:  # this runs inside the user's import, which must not fail
        detach(patcher)
        _fail(fix, f"{type(error).__name__}: {error}")
    else:
        _outcomes[fix.name] = FixStatus("active", f"attached to {_target(fix)}")


def _fail(fix: Fix, cause: str) -> None:
    if fix.name in _outcomes and _outcomes[fix.name].state == "failed":
        return
    _outcomes[fix.name] = FixStatus("failed", f"cannot attach to {_target(fix)}: {cause}")
    if fix.correctness:
        message = f"tokenizer_compat: the fix {fix.name} {_outcomes[fix.name].reason}. Stock behaviour remains."
        try:
            warnings.warn(message, TokenizerCompatWarning, stacklevel=2)
        except TokenizerCompatWarning:  # under -W error
            logger.warning(message)


def _switched_off(fix: Fix) -> FixStatus | None:
    if switch.mode != "on":
        reasons = {"off": "by TOKENIZER_COMPAT", "audit": "TOKENIZER_COMPAT=audit", "uninstalled": "by uninstall()"}
        return FixStatus("switched off", reasons[switch.mode])
    if fix.name in switch.switched_off:
        return FixStatus("switched off", "by TOKENIZER_COMPAT_DISABLE")
    if fix.extension and find_spec(fix.extension) is None:
        return FixStatus("switched off", "the C extension was not built; reinstall with a C compiler at hand")
    return None


def _out_of_range(fix: Fix) -> FixStatus | None:
    version = matrix.installed_version(fix.package)
    if not sys.modules.get(fix.package) and find_spec(fix.package) is None:
        return FixStatus("not needed", f"{fix.package} is not installed")
    supported = matrix.read()["supported"][fix.package]
    if not matrix.within(version, supported):
        return FixStatus("failed", f"only {fix.package} {supported} is supported")
    if not matrix.within(version, fix.versions):
        return FixStatus("not needed", f"it is for {fix.package} {fix.versions}, and this is {version}")
    return None


def _waiting(fix: Fix) -> FixStatus:
    return FixStatus("waiting", f"for the import of {_modules(fix)[0]}")


def _modules(fix: Fix) -> list[str]:
    version = matrix.installed_version(fix.package)
    return [module for module, versions in fix.modules.items() if matrix.within(version, versions)]


def _exists(module: str) -> bool:
    """As `find_spec`, without importing the packages on the way."""
    root, *parts = module.split(".")
    path = getattr(sys.modules[root], "__path__", None)
    for part in parts:
        if module in sys.modules or not path:
            break
        if (spec := PathFinder.find_spec(part, path)) is None:
            return False
        path = spec.submodule_search_locations
    return True


def _target(fix: Fix) -> str:
    return f"{fix.package} {matrix.installed_version(fix.package) or ''}".rstrip()

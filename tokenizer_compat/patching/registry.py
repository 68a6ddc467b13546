"""Attaches the fixes that the matrix calls for, and reports the state of each."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from importlib.machinery import PathFinder
from importlib.util import find_spec

from . import import_hook, matrix, outcomes, scope, state
from .matrix import Fix
from .outcomes import FixStatus
from .patcher import Patcher, detach, patcher_for

logger = logging.getLogger("tokenizer_compat")


def status() -> dict[str, FixStatus]:
    """Return the state of each fix, by name, with the reason. It imports none of their targets."""
    return {
        name: _switched_off(fix) or _out_of_range(fix) or state.outcomes.get(name) or _waiting(fix)
        for name, fix in matrix.fixes().items()
    }


def activate(package: str) -> None:
    """Have each fix for a package that has just been imported attach as soon as its module is."""
    if package == "transformers" and (unknown := sorted(set(state.disabled_fixes) - set(matrix.fixes()))):
        logger.warning(
            "TOKENIZER_COMPAT_DISABLE names no such fix: %s. The fixes are %s.",
            ", ".join(unknown),
            ", ".join(matrix.fixes()),
        )
    for fix in matrix.in_order_of_attaching():
        audited = state.mode == "audit" and fix.correctness and fix.rehearsed and fix.name not in state.disabled_fixes
        if fix.package != package or (_switched_off(fix) and not audited):
            continue
        if excluded := _out_of_range(fix):
            if excluded.state == "failed":
                outcomes.record_failure(fix.name, excluded.reason)
            continue
        for module in _modules(fix):
            if _exists(module):
                import_hook.after_import(module, partial(_attach, fix, module))
            else:
                outcomes.record_failure(fix.name, f"there is no module {module}")


def import_targets(package: str) -> None:
    """Import every module that a fix for `package` waits for, so that `status` shows whether it attaches."""
    for fix in matrix.fixes().values():
        if fix.package == package and status()[fix.name].state in ("waiting", "active"):
            try:
                for module in _modules(fix):
                    import_module(module)
            except Exception as error:
                state.outcomes.setdefault(fix.name, FixStatus("failed", f"{package} cannot be imported: {error}"))


@contextmanager
def rehearsal() -> Iterator[None]:
    """Make the correctness fixes for transformers act inside, silently, whatever the variables say."""
    before = set(state.patchers)
    for fix in matrix.fixes().values():
        if fix.package == "transformers" and fix.correctness and fix.rehearsed and not _out_of_range(fix):
            for module in _modules(fix):
                import_module(module)
                _attach(fix, module)
    try:
        with scope.override.set(True):
            yield
    finally:
        _forget([name for name, fix in matrix.fixes().items() if name not in before and _switched_off(fix)])


def patcher_if_on(name: str) -> Patcher | None:
    """Return the patcher of a fix that has a part which is needed before its target is imported."""
    return None if _switched_off(matrix.fixes()[name]) or outcomes.has_failed(name) else patcher_for(name)


def detach_all() -> None:
    _forget(list(matrix.fixes()))


def _forget(names: list[str]) -> None:
    detach(*(state.patchers.pop(name) for name in names if name in state.patchers))
    for name in names:
        state.outcomes.pop(name, None)


def _attach(fix: Fix, module: str) -> None:
    patcher = patcher_for(fix.name)
    if module in patcher.modules or outcomes.has_failed(fix.name):
        return
    patcher.modules.add(module)
    try:
        import_module(f"tokenizer_compat.fixes.{fix.name}").attach(patcher, sys.modules[module])
    except Exception as error:  # this runs inside the user's import, which must not fail
        patcher.fail(error)
    else:
        outcomes.record_success(fix.name)


def _switched_off(fix: Fix) -> FixStatus | None:
    if state.mode != "on":
        reasons = {"off": "by TOKENIZER_COMPAT", "audit": "TOKENIZER_COMPAT=audit", "uninstalled": "by uninstall()"}
        return FixStatus("switched off", reasons[state.mode])
    if fix.name in state.disabled_fixes:
        return FixStatus("switched off", "by TOKENIZER_COMPAT_DISABLE")
    if fix.extension and not _exists(fix.extension):
        return FixStatus("switched off", "the C extension was not built; reinstall with a C compiler at hand")
    return None


def _out_of_range(fix: Fix) -> FixStatus | None:
    version = matrix.installed_version(fix.package)
    if not sys.modules.get(fix.package) and find_spec(fix.package) is None:
        return FixStatus("not needed", f"{fix.package} is not installed")
    supported = matrix.read()["supported"][fix.package]
    if not matrix.within(version, supported):
        return FixStatus("failed", f"only {fix.package} {supported} is supported")
    if not matrix.within(version := matrix.installed_version(fix.versions_of), fix.versions):
        return FixStatus("not needed", f"it is for {fix.versions_of} {fix.versions}, and this is {version}")
    if fix.requires and not sys.modules.get(fix.requires) and find_spec(fix.requires) is None:
        return FixStatus("not needed", f"{fix.requires} is not installed")
    return None


def _waiting(fix: Fix) -> FixStatus:
    return FixStatus("waiting", f"for the import of {_modules(fix)[0]}")


def _modules(fix: Fix) -> list[str]:
    version = matrix.installed_version(fix.package)
    return [module for module, versions in fix.modules.items() if matrix.within(version, versions)]


def _exists(module: str) -> bool:
    """Whether a submodule of an imported package can be found, without importing the packages on the way."""
    root, *parts = module.split(".")
    path = getattr(sys.modules[root], "__path__", None)
    for part in parts:
        if module in sys.modules or not path:
            break
        if (spec := PathFinder.find_spec(part, path)) is None:
            return False
        path = spec.submodule_search_locations
    return True

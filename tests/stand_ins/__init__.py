"""Packages that take an engine's place where its wheel cannot be installed."""

import importlib
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import tokenizer_compat


def copy_to(folder, package, replaced=()):
    """Copy a stand-in, making another release of it with each pair of texts in `replaced`."""
    shutil.copytree(Path(__file__).parent / package, folder / package, ignore=shutil.ignore_patterns("__pycache__"))
    for old, new in replaced:
        changed = [path for path in (folder / package).rglob("*.py") if old in path.read_text("utf-8")]
        assert changed, old
        for path in changed:
            path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")


@contextmanager
def installed(folder, package, replaced=()):
    """Make a stand-in importable inside, and have the shim forget it afterwards."""
    copy_to(folder, package, replaced)
    sys.path.insert(0, str(folder))
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.path.remove(str(folder))
        tokenizer_compat.uninstall()
        for name in [name for name in sys.modules if package in name.split(".")[:3]]:  # with the adapter for it
            del sys.modules[name]
        tokenizer_compat.install()

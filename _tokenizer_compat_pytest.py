"""The pytest plugin. It lies outside the package, so that having it installed switches nothing on."""

import contextlib
import importlib.util
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from types import ModuleType

import pytest

_Path = str | os.PathLike[str]

_USAGE = (
    "tokenizer_compat(only=, skip=, xfail=): run only, skip, or expect failure where the condition holds. "
    "Each is a range of transformers versions ('>=5,<5.9'), a fix that the version needs, or a fault that it has."
)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", _USAGE)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item: pytest.Item) -> None:
    for marker in list(item.iter_markers("tokenizer_compat")):
        if marker.args or not marker.kwargs or set(marker.kwargs) - {"only", "skip", "xfail"}:
            pytest.fail(f"usage: {_USAGE}", pytrace=False)
        for action, condition in marker.kwargs.items():
            holds = _holds(condition)
            reason = f"{condition} {'applies' if holds else 'does not apply'} to the installed version"
            if action == "xfail":
                item.add_marker(pytest.mark.xfail(holds, reason=reason, strict=True))
            elif holds == (action == "skip"):
                item.add_marker(pytest.mark.skip(reason=reason))


@pytest.fixture
def stock_transformers() -> Iterator[None]:
    """Loads, saves and add_tokens calls in this test behave as stock."""
    package = sys.modules.get("tokenizer_compat")
    with package.disabled() if package else contextlib.nullcontext():
        yield


@pytest.fixture
def assert_faithful() -> Callable[..., None]:
    """tokenizer_compat.testing.assert_faithful. It imports tokenizer_compat, and so switches the fixes on."""
    from tokenizer_compat.testing import assert_faithful

    return assert_faithful


@pytest.fixture
def assert_locked(pytestconfig: pytest.Config) -> Callable[..., None]:
    """Fails unless `tokenizer-compat verify` passes. It runs in its own process, and switches nothing on here."""

    def assert_locked(*models: _Path, file: _Path = "tokenizers.lock", text: _Path | None = None) -> None:
        __tracebackhide__ = True
        arguments = [f"--file={file}", *([f"--text={text}"] if text else []), *map(str, models)]
        done = subprocess.run(
            [sys.executable, "-m", "tokenizer_compat", "verify", *arguments],
            cwd=pytestconfig.rootpath,
            env=os.environ | {"PYTHONIOENCODING": "utf-8"},
            capture_output=True,
            encoding="utf-8",
        )
        if done.returncode:
            raise AssertionError(f"tokenizer-compat verify exited with {done.returncode}\n{done.stdout}{done.stderr}")

    return assert_locked


def _holds(condition: str) -> bool:
    try:
        return bool(_matrix().holds(condition))
    except ValueError as error:
        message = str(error)
    pytest.fail(message, pytrace=False)


@cache
def _matrix() -> ModuleType:
    """Run from its file, since importing it would import the package."""
    package = importlib.util.find_spec("tokenizer_compat")
    assert package and package.origin
    spec = importlib.util.spec_from_file_location("_matrix", Path(package.origin).parent / "patching" / "matrix.py")
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module

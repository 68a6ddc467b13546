import logging
import os
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings

# The suite decides for itself what is on.
for variable in [name for name in os.environ if name.startswith("TOKENIZER_COMPAT")]:
    del os.environ[variable]
os.environ["TOKENIZERS_PARALLELISM"] = "false"

import tokenizer_compat  # noqa: E402

pytest_plugins = ["pytester"]

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_ignore_collect(collection_path, config):
    """The heavy tests import packages that only their own environment has."""
    return True if collection_path.name == "heavy" and config.option.markexpr != "heavy" else None


@pytest.fixture(autouse=True)
def own_variables():
    """The command line quiets transformers through variables, which later tests' processes would inherit."""
    with mock.patch.dict(os.environ):
        yield


@pytest.fixture
def said(caplog):
    """Call it for the shim's warnings since the last call."""

    def take():
        found = [
            r.getMessage() for r in caplog.records if r.name == "tokenizer_compat" and r.levelno >= logging.WARNING
        ]
        caplog.clear()
        return found

    return take


@pytest.fixture
def reinstall(monkeypatch):
    """Call it with variables to switch the shim off and on again under them."""

    def again(**variables):
        tokenizer_compat.uninstall()
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        tokenizer_compat.install()

    yield again
    monkeypatch.undo()
    again()

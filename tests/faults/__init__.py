"""One check for each fault in compat_matrix.toml, in a module for each feature.

A check takes a scratch folder and returns whether the behaviour is right. None imports tokenizer_compat, so that
`python -m tests.faults` can run them on stock.
"""

import pkgutil
import re
from functools import wraps
from importlib import import_module


def crashes_with(error, message):
    """Count this one exception as the fault. Any other is a broken check, and fails the test."""

    def decorate(check):
        @wraps(check)
        def checked(scratch):
            try:
                return check(scratch)
            except error as raised:
                if not re.search(message, str(raised)):
                    raise
                return False

        return checked

    return decorate


def checks():
    names = [found.name for found in pkgutil.iter_modules(__path__) if not found.name.startswith("_")]
    return {
        name: check
        for module in (import_module(f"{__name__}.{name}") for name in names)
        for name, check in vars(module).items()
        if getattr(check, "__module__", None) == module.__name__ and not name.startswith("_")
    }

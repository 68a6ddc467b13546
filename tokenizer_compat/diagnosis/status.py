"""`status`: whether the fixes would work for a program in this environment."""

import sys
from dataclasses import dataclass

from ..patching import matrix, registry, switch
from ..patching.outcomes import FixStatus


@dataclass
class Status:
    fixes: dict[str, FixStatus]
    lacking: list[str]  # the correctness fixes that are needed here and do not act


def status() -> Status:
    """Import each installed target, and return what has become of its fixes."""
    for package in switch.PACKAGES:
        registry.import_targets(package)
    fixes = registry.status()
    return Status(
        fixes, [name for name, fix in fixes.items() if fix.state == "failed" and matrix.fixes()[name].correctness]
    )


def versions() -> dict[str, str]:
    """Return the versions of Python and of the installed packages that bear on a result."""
    packages = ("tokenizer-compat", *switch.PACKAGES, "tokenizers")
    found = {package: version for package in packages if (version := matrix.installed_version(package))}
    return found | {"python": sys.version.split()[0]}

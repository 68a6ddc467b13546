"""`status`: whether the fixes would work for a program in this environment."""

import sys
from contextlib import redirect_stdout
from dataclasses import dataclass

from ..patching import matrix, registry, switch
from ..patching.outcomes import FixStatus
from . import setting


@dataclass
class Status:
    fixes: dict[str, FixStatus]
    lacking: list[str]  # the correctness fixes that are needed here, and that fail or are switched off
    skipped: list[str]  # the entries of TOKENIZER_COMPAT_SKIP
    needs_import: bool  # whether a program gets the fixes only through `import tokenizer_compat`
    variable_works: bool  # whether TOKENIZER_COMPAT=1 takes the place of that import in this installation


def status() -> Status:
    """Import each installed target, and return what has become of its fixes."""
    with redirect_stdout(sys.stderr):  # vLLM logs to stdout, where the report goes
        for package in switch.PACKAGES:
            registry.import_targets(package)
    fixes = registry.status()
    now, works = setting.Setting.of_this_environment(), setting.variable_works()

    def is_lacking(fix: matrix.Fix) -> bool:
        state = fixes[fix.name].state
        is_off = state == "switched off" or (fix.package == "transformers" and "*" in now.skip)
        return fix.correctness and (state == "failed" or (is_off and matrix.holds(fix.name)))

    lacking = [fix.name for fix in matrix.fixes().values() if is_lacking(fix)]
    return Status(fixes, lacking, list(now.skip), not (now.shim and works), works)


def versions() -> dict[str, str]:
    """Return the versions of Python and of the installed packages that bear on a result."""
    packages = ("tokenizer-compat", *switch.PACKAGES, "tokenizers")
    found = {package: version for package in packages if (version := matrix.installed_version(package))}
    return found | {"python": sys.version.split()[0]}

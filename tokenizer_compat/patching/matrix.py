"""Reads compat_matrix.toml.

It imports nothing from the package, so that the pytest plugin can run it without switching the fixes on.
"""

import sys
from functools import cache
from graphlib import TopologicalSorter
from importlib import metadata
from pathlib import Path
from typing import NamedTuple, TypedDict, cast

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib


class _FixRow(TypedDict, total=False):
    package: str
    versions: str
    seams: list[str]
    summary: str
    reports: list[str]
    correctness: bool
    rehearsed: bool
    after: list[str]
    extension: str
    versions_of: str
    requires: str


class _FaultRow(TypedDict, total=False):
    fix: str
    versions: list[str]
    versions_of: str
    summary: str


class Matrix(TypedDict):
    """The tables of compat_matrix.toml, whose comments say what each means."""

    supported: dict[str, str]
    engine: dict[str, str]
    seams: dict[str, dict[str, str]]
    fixes: dict[str, _FixRow]
    behaviours: dict[str, dict[str, str]]
    forced_classes: dict[str, str]
    v4_classes: dict[str, list[str]]
    vllm_caps: dict[str, int]
    faults: dict[str, _FaultRow]


class Fix(NamedTuple):
    name: str
    package: str
    versions: str
    modules: dict[str, str]  # each module that it patches, and the releases that have that module
    summary: str
    reports: list[str]
    correctness: bool  # False for one that only makes things faster
    rehearsed: bool  # False for one that has no bearing on what a load or a save gives
    extension: str | None
    versions_of: str  # the package whose releases `versions` are
    requires: str | None  # a package without which its seam cannot be imported


@cache
def read() -> Matrix:
    package = Path(__file__).parents[1]
    in_wheel = package / "compat_matrix.toml"
    path = in_wheel if in_wheel.exists() else package.parent / in_wheel.name
    return cast(Matrix, tomllib.loads(path.read_text("utf-8")))


@cache
def fixes() -> dict[str, Fix]:
    seams = read()["seams"]
    return {
        name: Fix(
            name,
            row["package"],
            row["versions"],
            {module: versions for seam in row["seams"] for module, versions in seams[seam].items()},
            row["summary"],
            row.get("reports", []),
            row.get("correctness", True),
            row.get("rehearsed", True),
            row.get("extension"),
            row.get("versions_of", row["package"]),
            row.get("requires"),
        )
        for name, row in read()["fixes"].items()
    }


def in_order_of_attaching() -> list[Fix]:
    order = TopologicalSorter({name: row.get("after", ()) for name, row in read()["fixes"].items()})
    return [fixes()[name] for name in order.static_order()]


def installed_version(package: str) -> str | None:
    """Return the version that runs, which for a source checkout is not always the one that pip recorded."""
    if running := getattr(sys.modules.get(package), "__version__", None):
        return str(running)
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return None


@cache
def within(version: str | None, versions: str) -> bool:
    """Whether it is in the range. A pre-release counts as its release, and a build with no number as the newest."""
    try:
        release = Version(version or "").base_version
    except InvalidVersion:
        release = "99999"
    return SpecifierSet(versions).contains(release)


def stock_does(behaviour: str, package: str = "transformers") -> bool:
    """Whether the installed release has one of the matrix's behaviours."""
    return within(installed_version(package), read()["behaviours"][package][behaviour])


def stock_has(fault: str, version: str | None) -> bool:
    """Whether that release of transformers has one of the matrix's faults."""
    return any(within(version, versions) for versions in read()["faults"][fault]["versions"])


def holds(condition: str) -> bool:
    """Whether what is installed needs this fix, has this fault, or is in this range of transformers versions."""
    if fix := fixes().get(condition):
        return installed_version(fix.package) is not None and within(installed_version(fix.versions_of), fix.versions)
    if fault := read()["faults"].get(condition):
        return stock_has(condition, installed_version(fault.get("versions_of", "transformers")))
    try:
        return within(installed_version("transformers"), condition)
    except InvalidSpecifier:
        known = f"a fix ({', '.join(fixes())}), a fault ({', '.join(read()['faults'])})"
        raise ValueError(f"{condition!r} is not {known} or a range of versions such as '>=5'") from None

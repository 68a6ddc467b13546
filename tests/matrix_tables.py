"""`python -m tests.matrix_tables` writes the tables of compat_matrix.toml into docs/compatibility.md."""

import re
from itertools import groupby
from pathlib import Path

from tokenizer_compat.patching import matrix

PAGE = Path(__file__).parents[1] / "docs" / "compatibility.md"


def _releases(fault):
    if package := (row := matrix.read()["faults"][fault]).get("versions_of"):
        return f"{package} {' or '.join(row['versions'])}"
    tested = matrix.read()["releases"]["tested"]
    runs = [list(run) for has, run in groupby(tested, lambda release: matrix.stock_has(fault, release)) if has]
    return (
        "all" if runs == [tested] else ", ".join(run[0] if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in runs)
    )


def _table(head, rows):
    return "\n".join("| " + " | ".join(row) + " |" for row in [head, ["---"] * len(head), *rows])


def page():
    fixes = [
        [
            f"`{fix.name}`",
            f"{fix.versions_of} {fix.versions or matrix.read()['supported'][fix.package]}".strip(),
            " ".join([fix.summary, *(f"[Report]({url})" for url in fix.reports)]),
        ]
        for fix in matrix.fixes().values()
    ]
    faults = [
        [f"`{name}`", row["summary"], _releases(name), f"`{row['fix']}`"]
        for name, row in matrix.read()["faults"].items()
    ]
    parts = {
        "releases": ", ".join(matrix.read()["releases"]["tested"]) + ".",
        "pythons": ", ".join(matrix.read()["releases"]["pythons"]) + ".",
        "fixes": _table(["Fix", "Attaches to", "What it does"], fixes),
        "faults": _table(["Fault", "On stock", "Releases", "Fix"], faults),
        "forced": ", ".join(f"`{name}`" for name in matrix.read()["forced_classes"]) + ".",
    }
    marked = re.compile(r"(<!-- (\w+) -->\n).*?(<!-- end -->)", re.S)
    return marked.sub(lambda match: f"{match[1]}{parts[match[2]]}\n{match[3]}", PAGE.read_text("utf-8"))


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")

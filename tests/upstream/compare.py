"""Runs transformers' own tokenizer test mixins with the shim off and on, and fails on any failure that is new.

python -m tests.upstream.compare SDIST; `nox -s upstream` fetches the sdist of the installed release.
"""

import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from fnmatch import fnmatch
from pathlib import Path
from xml.etree import ElementTree


def unpack(sdist, root):
    package = root / "tests"
    (package / "fixtures").mkdir(parents=True)
    with tarfile.open(sdist) as archive:
        for member in archive:
            if fnmatch(member.name, "*/tests/test_tokenization_common.py") or fnmatch(
                member.name, "*/tests/*_backend_mixin.py"
            ):
                (package / Path(member.name).name).write_bytes(archive.extractfile(member).read())
    (package / "__init__.py").touch()
    sample = (
        "Some plain text, in 2 parts.\nIt has café, 力加勝 and numbers such as 1234.\n\n" * 20
    )  # the sdist has no fixtures
    (package / "fixtures" / "sample_text.txt").write_text(sample, "utf-8")
    shutil.copyfile(Path(__file__).with_name("cases.py"), package / "test_cases.py")


def start(root, switch, report=None, *, python=sys.executable, selection="", **variables):
    """Start pytest with TOKENIZER_COMPAT set to `switch`. It writes REPORT.xml, or else SWITCH.xml."""
    options = ["-q", "--tb=short", "-k", selection, f"--junitxml={report or switch}.xml"]
    environment = os.environ | variables | {"TOKENIZER_COMPAT": switch}
    command = [python, "-m", "pytest", "tests/test_cases.py", *options]
    return subprocess.Popen(command, cwd=root, env=environment, stdout=subprocess.DEVNULL)


def outcomes(report):
    """The tests that passed, and each failure's text."""
    passed, failed = set(), {}
    for case in ElementTree.parse(report).iter("testcase"):
        name = f"{case.get('classname').rsplit('.', 1)[-1]}.{case.get('name')}"
        problems = [*case.iter("failure"), *case.iter("error")]
        if problems:
            failed[name] = problems[0].text
        elif case.find("skipped") is None:
            passed.add(name)
    return passed - set(failed), failed


def main(sdist):
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        unpack(sdist, root)
        for run in [start(root, "off"), start(root, "on")]:
            run.wait()
        (passed, failed), (passed_on, failed_on) = outcomes(root / "off.xml"), outcomes(root / "on.xml")
    print(
        f"stock: {len(passed)} pass, {len(failed)} fail. With the shim: {len(passed_on)} pass, {len(failed_on)} fail."
    )
    for name in sorted(passed - passed_on):
        print(f"NEW FAILURE: {name}\n{failed_on.get(name, 'did not run')[-1500:]}\n")
    return bool(passed - passed_on or not passed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))

"""Runs v4's own tokenizer mixin on v5, and fails on a test that passes on v4 and has no reason to fail here.

python -m tests.upstream.v4_mixin SDIST V4_PYTHON; `nox -s v4_mixin` provides both.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from .compare import outcomes, start, unpack

FAMILIES = ("Bert", "GPT2", "Roberta", "T5")
_ONE_CLASS = "v5 has one class for each model, where the test needs a Python class that differs from the fast one"
_SIGNATURE = "it inspects the constructor's signature, in which v5 has `vocab` in the place of the files"
_NO_WARNING = "it expects a warning that v5 took out, and that would be news in the logs of a program written for v5"
CONTRADICTS_V5 = {
    "test_encode_decode_with_spaces": _ONE_CLASS,  # v4's fast classes ignored spaces_between_special_tokens too
    "test_is_fast": _ONE_CLASS,
    "test_save_pretrained": _ONE_CLASS,  # one of the two must save no tokenizer.json
    "test_tokenization_python_rust_equals": _ONE_CLASS,  # one of the two must return its overflow flat
    "test_rust_tokenizer_signature": _SIGNATURE,
    "test_tokenizer_fast_store_full_signature": _SIGNATURE,
    "test_tokenizer_slow_store_full_signature": _SIGNATURE,
    "test_padding_warning_message_fast_tokenizer": _NO_WARNING,
    "test_tokenizer_mismatch_warning": _NO_WARNING,
}


def method(test):
    return test.partition(".")[2]


def run(sdist, v4_python):
    """The tests that pass on v4, on stock v5, with the shim, and with v4's conventions too; and the last failures."""
    families = " or ".join(f"Test{family}Common" for family in FAMILIES)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        unpack(sdist, root)
        shutil.copyfile(Path(__file__).with_name("v4_conftest.py"), root / "conftest.py")
        runs = [
            start(root, "off", "v4", python=v4_python, selection=families),
            start(root, "off", selection=families),
            start(root, "on", selection=families),
            # With `assertRaises(error, method)`, it is unittest that makes the call.
            start(root, "on", "named", selection=families, TOKENIZER_COMPAT_V4="tests,unittest"),
        ]
        for each in runs:
            each.wait()
        reports = [outcomes(root / f"{name}.xml") for name in ("v4", "off", "on", "named")]
    return [passed for passed, _ in reports], reports[-1][1]


def main(sdist, v4_python):
    (on_v4, stock, shimmed, named), failures = run(sdist, v4_python)
    print("| Family | Pass on v4 | Fail on stock v5 | Fail with the shim | Fail with `TOKENIZER_COMPAT_V4` too |")
    print("| --- | --- | --- | --- | --- |")
    for family in FAMILIES:
        own = {test for test in on_v4 if test.startswith(f"Test{family}Common")}
        print(f"| {family} | {len(own)} | {len(own - stock)} | {len(own - shimmed)} | {len(own - named)} |")
    print("Need TOKENIZER_COMPAT_V4:", ", ".join(sorted(set(map(method, (on_v4 & named) - shimmed)))))
    for name in sorted(set(map(method, on_v4 - named)) & CONTRADICTS_V5.keys()):
        print(f"{name}: {CONTRADICTS_V5[name]}")
    unexplained = {test for test in on_v4 - named if method(test) not in CONTRADICTS_V5} | (on_v4 & stock) - shimmed
    for test in sorted(unexplained):
        print(f"UNEXPLAINED: {test}\n{failures.get(test, 'see the run without TOKENIZER_COMPAT_V4')[-1500:]}\n")
    return bool(unexplained or not on_v4)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))

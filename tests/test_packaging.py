"""Each way of installing brings the start-up hook, the matrix and the extension."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tokenizer_compat.patching import matrix

from .support import run_python
from .test_switches import PROBE

pytestmark = pytest.mark.packaging

ROOT = Path(__file__).parents[1]
# The oldest release, unless there is no GIL: only the newest tokenizers and safetensors have wheels for that.
HAS_NO_GIL = bool(sysconfig.get_config_var("Py_GIL_DISABLED"))
RELEASE = matrix.read()["releases"]["tested"][-1 if HAS_NO_GIL else 0]
PRESENT = ["pip", f"transformers=={RELEASE}", *["safetensors>=0.9.0rc1"] * HAS_NO_GIL]
APP = (
    PROBE
    + """
import json, sys
fixed = is_fixed()
package = sys.modules.get("tokenizer_compat")
print(json.dumps([fixed, package and str(package.status()["fast_decode"]), sys.modules["transformers"].__version__]))
"""
)


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def source(tmp_path):
    """The project's own files, in a repository of their own."""
    copy = tmp_path / "source"
    for name in run("git", "ls-files", "--cached", "--others", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).exists():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    run("git", "init", "-q", cwd=copy)
    run("git", "add", ".", cwd=copy)
    run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-qm", "source", cwd=copy)
    return copy


def installed(tmp_path, *target, **variables):
    """With pip, into an environment that already has a supported transformers."""
    python = tmp_path / "env" / "bin" / "python"
    run("uv", "venv", "--python", sys.executable, tmp_path / "env")
    run("uv", "pip", "install", "--python", python, *PRESENT)
    run(python, "-m", "pip", "install", "--no-cache-dir", *target, env=os.environ | variables)
    return lambda **more: json.loads(run_python(APP, python=python, cwd=tmp_path, **more).stdout)


@pytest.mark.parametrize("way", ["wheel", "sdist", "git", "editable"])
def test_it_installs(way, source, tmp_path):
    if way in ("wheel", "sdist"):
        run("uv", "build", f"--{way}", "--python", sys.executable, "--out-dir", tmp_path / "dist", source)
        target = list((tmp_path / "dist").glob("tokenizer*"))
        shutil.rmtree(source)
    else:
        target = ["-e", source] if way == "editable" else [f"git+{source.as_uri()}"]
    app = installed(tmp_path, *target)
    assert app() == [False, None, RELEASE]
    assert app(TOKENIZER_COMPAT="1") == [True, f"active: attached to transformers {RELEASE}", RELEASE]
    assert "fast_decode" in run(tmp_path / "env" / "bin" / "tokenizer-compat", "status")
    assert list(tmp_path.glob("env/lib/*/site-packages/tokenizer_compat.start"))


def test_without_a_compiler_the_fixes_work_and_status_says_that_fast_decoding_is_off(source, tmp_path):
    fixed, status, _ = installed(tmp_path, source, CC="no-such-compiler")(TOKENIZER_COMPAT="1")
    assert fixed
    assert status.startswith("switched off: the C extension was not built")
    script = """
        import tokenizer_compat, tokenizers
        backend = tokenizers.Tokenizer(tokenizers.models.WordLevel({"ferry": 0}))
        print(tokenizer_compat.DecodeStream().step(backend, 0))
    """
    assert run_python(script, python=tmp_path / "env" / "bin" / "python", cwd=tmp_path).stdout == "ferry\n"

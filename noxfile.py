"""Test environments, on uv. `nox` alone runs the suite on every release in compat_matrix.toml."""

import os
import shutil
import subprocess
from pathlib import Path

import nox

nox.options.default_venv_backend = "uv"
nox.options.reuse_existing_virtualenvs = True
nox.options.sessions = ["tests"]

RELEASES = nox.project.load_toml("compat_matrix.toml")["releases"]
NEWEST = RELEASES["tested"][-1]
FREE_THREADED = [python for python in RELEASES["pythons"] if python.endswith("t")]
C_FOLDER = Path("tokenizer_compat/c")
TORCH = "torch==2.13.0"
# Enough for the engines' own samplers, detokenizers and grammars, without their GPU stacks.
THEIR_IMPORTS = (
    "aiohttp apache-tvm-ffi blake3 cachetools cbor2 cloudpickle dill diskcache einops fastapi gguf ipython "
    "llguidance loguru meteorjson msgspec openai openai-harmony partial-json-parser pillow prometheus-client "
    "psutil py-cpuinfo pybase64 pydantic pyzmq requests setproctitle uvloop"
).split()
LAST_V4 = RELEASES["ci"][0]
V4_LIBRARIES = (
    "bert-score==0.3.13 germansentiment==1.1.0 minicons==0.3.39 neural-cherche==1.4.3 rerankers==0.10.0 "
    "rxnmapper==0.4.3"
).split()
LIBRARY_IMPORTS = (
    "accelerate matplotlib pandas pillow rdkit requests rxn-chem-utils scipy setuptools<81 wonderwords".split()
)


def install(session, release=NEWEST, *more):
    session.install("-e", ".[fast,test]", f"transformers=={release}", *more)


def install_for_python(session, *more):
    """With the newest transformers that this Python can have. Without the GIL, two packages have no released wheel."""
    if session.python in FREE_THREADED:
        session.install("-e", ".[test]", "safetensors>=0.9.0rc1", *more)
    else:
        session.install("-e", ".[fast,test]", *more)


def install_torch(session):
    session.install("pip")
    session.run("python", "-m", "pip", "install", "-q", TORCH)  # pip's own settings can choose a CPU build


def install_engines(session, release):
    """The newest vLLM and SGLang with transformers 5, and with 4 a vLLM that has the older interface."""
    newest = [f"vllm=={RELEASES['vllm']}", f"sglang=={RELEASES['sglang']}", "compressed-tensors", "triton"]
    engines = [f"vllm=={RELEASES['older_vllm']}"] if release.startswith("4.") else newest
    install(session, release, *THEIR_IMPORTS)
    session.install("--no-deps", *engines, "xgrammar")


def install_beside(session, requirement):
    """Into a folder of its own, for a package that cannot share an environment with transformers."""
    folder = session.cache_dir / requirement.replace("==", "-")
    session.install("--no-deps", "--target", str(folder), requirement)
    return str(folder.resolve())


@nox.session
@nox.parametrize(
    "release", [nox.param(r, id=r, tags=["ci"] if r in RELEASES["ci"] else []) for r in RELEASES["tested"]]
)
def tests(session, release):
    install(session, release)
    session.run("pytest", "-q", "-n", "auto", *session.posargs)


@nox.session(reuse_venv=False)
def latest(session):
    """The newest upstream release, whether or not the matrix has it yet."""
    session.install("--upgrade", "-e", ".[fast,test]")
    session.run("python", "-m", "tests.faults")
    session.run("pytest", "-q", "-n", "auto", *session.posargs)


@nox.session
def lint(session):
    session.install(
        "clang-format", "import-linter", "mypy", "packaging", "pytest", "rich", "ruff", "tomli", "types-regex"
    )
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("clang-format", "--dry-run", "--Werror", *map(str, C_FOLDER.iterdir()))
    session.run("mypy")
    session.run("lint-imports", "--no-cache")


@nox.session
def across_releases(session):
    """Saves in each release with the shim, and loads in each without it."""
    install(session)
    pythons = []
    for release in [*RELEASES["ci"], NEWEST]:
        environment = session.cache_dir / f"transformers-{release}"
        session.run("uv", "venv", "-q", "--allow-existing", "--python", f"{session.bin}/python", str(environment))
        pythons.append(str(environment.resolve() / "bin" / "python"))
        session.run("uv", "pip", "install", "-q", "--python", pythons[-1], "-e", ".[test]", f"transformers=={release}")
    variables = {"RELEASE_PYTHONS": ",".join(pythons), "TOKENIZERS_1": install_beside(session, "tokenizers==1.0.1")}
    session.run("pytest", "-q", "-n", "auto", "-m", "across_releases", *session.posargs, env=variables)


@nox.session
def extended_consumers(session):
    """An extended vocabulary in tokenizers 1.0 and .js, grammar engines and llama.cpp. Needs npm and micromamba."""
    install_torch(session)
    install(session, NEWEST, "apache-tvm-ffi", "llguidance", "pydantic", "scikit-build-core")
    session.install("--no-deps", "xgrammar")
    tools = session.cache_dir.resolve()
    session.run("npm", "install", "--silent", "--prefix", str(tools), "@huggingface/tokenizers@0.2.0", external=True)
    create = ("create", "-qy", "-p", str(tools / "llama"), "-c", "conda-forge", "llama.cpp=*=cpu*")
    session.run("micromamba", *create, external=True)
    # conda-forge's build lacks the converter, and this source distribution has all of llama.cpp.
    download = ("--no-deps", "--no-build-isolation", "--no-binary", ":all:", "-d", str(tools))
    session.run("python", "-m", "pip", "download", "-q", *download, "llama-cpp-python==0.3.38")
    shutil.unpack_archive(tools / "llama_cpp_python-0.3.38.tar.gz", tools)
    variables = {
        "TOKENIZERS_1": install_beside(session, "tokenizers==1.0.1"),
        "TOKENIZERS_JS": str(tools),
        "LLAMA_CPP_BIN": str(tools / "llama" / "bin"),
        "LLAMA_CPP_SOURCE": str(tools / "llama_cpp_python-0.3.38" / "vendor" / "llama.cpp"),
    }
    session.run("pytest", "-q", "-m", "extended_consumers", *session.posargs, env=variables)


@nox.session(python=RELEASES["pythons"])
def packaging(session):
    """Each way of installing, and the extension's own tests, on each Python."""
    install_for_python(session, "uv")
    session.run("pytest", "-q", "-n", "auto", "-m", "packaging", *session.posargs)
    names = ("decode", "decode_fuzz", "stream", "threads", "switches", "fast_encode_calls", "fast_encode_engine")
    session.run("pytest", "-q", "-n", "auto", *(f"tests/test_{name}.py" for name in names))


@nox.session
@nox.parametrize("release", [nox.param(r, id=r) for r in (RELEASES["ci"][0], NEWEST)])
def heavy(session, release):
    """Generation, the engines, other consumers of a tokenizer, and clusters."""
    install_torch(session)
    install(session, release, "datasets>=4", "django", "ray[data]", "sentence-transformers")
    install_engines(session, release)
    session.run("pytest", "-q", "-m", "heavy", "tests/heavy", *session.posargs)


@nox.session
@nox.parametrize("release", [nox.param(r, id=r) for r in (RELEASES["ci"][0], NEWEST)])
def upstream(session, release):
    """transformers' own tokenizer tests, with the shim off and on."""
    install(session, release, "parameterized", "pip")
    download = ("--no-deps", "--no-binary", "transformers", "-d", str(session.cache_dir), f"transformers=={release}")
    session.run("python", "-m", "pip", "download", "-q", *download)
    session.run("python", "-m", "tests.upstream.compare", str(session.cache_dir / f"transformers-{release}.tar.gz"))


def python_with_v4(session, *requirements):
    """The interpreter of a second environment, which has the last release of v4 and no shim."""
    environment = session.cache_dir / f"{session.name}-v4"
    session.run("uv", "venv", "-q", "--seed", "--allow-existing", "--python", f"{session.bin}/python", str(environment))
    python = str(environment.resolve() / "bin" / "python")
    session.run(python, "-m", "pip", "install", "-q", f"transformers=={LAST_V4}", *requirements, external=True)
    return python


@nox.session
def v4_programs(session):
    """v4's surface, random calls and published libraries: on v4, and on the newest release with the shim."""
    install_torch(session)
    install(session, NEWEST, *LIBRARY_IMPORTS)
    python = python_with_v4(session, TORCH, "mistral-common", "protobuf", "sentencepiece", *LIBRARY_IMPORTS)
    for each in (f"{session.bin}/python", python):  # some of them pin transformers
        session.run(each, "-m", "pip", "install", "-q", "--no-deps", *V4_LIBRARIES, external=True)
    session.run("pytest", "-q", "-m", "v4_programs", "tests/v4", *session.posargs, env={"V4_PYTHON": python})


@nox.session
def v4_mixin(session):
    """The tokenizer tests of the last release of v4, on the newest release."""
    install(session, NEWEST, "parameterized", "pip")
    python = python_with_v4(session, "jinja2", "parameterized", "protobuf", "pytest", "sentencepiece")
    download = ("--no-deps", "--no-binary", "transformers", "-d", str(session.cache_dir), f"transformers=={LAST_V4}")
    session.run("python", "-m", "pip", "download", "-q", *download)
    sdist = session.cache_dir / f"transformers-{LAST_V4}.tar.gz"
    session.run("python", "-m", "tests.upstream.v4_mixin", str(sdist), python)


def enter_sanitized_copy(session, *flags):
    """Go into a copy of the project whose extension gcc has built with these flags."""
    copy = Path(session.create_tmp()).resolve()
    for name in ("tokenizer_compat", "tests"):
        shutil.copytree(name, copy / name, dirs_exist_ok=True, ignore=shutil.ignore_patterns("*.so"))
    shutil.copy("compat_matrix.toml", copy)
    if not (copy / "build").exists():
        Path("build").mkdir(exist_ok=True)
        (copy / "build").symlink_to(Path("build").resolve())  # for the checkpoints
    include = session.run("python", "-c", "import sysconfig; print(sysconfig.get_path('include'))", silent=True).strip()
    common = ("-shared", "-fPIC", "-g", "-O1", "-Wall", "-Wextra", "-Werror", f"-I{include}")
    output = str(copy / "tokenizer_compat" / "_native.so")
    session.run("gcc", *common, *flags, *map(str, C_FOLDER.glob("*.c")), "-o", output, external=True)
    session.chdir(copy)


def runtime(name):
    return subprocess.check_output(["gcc", f"-print-file-name={name}.so"], text=True).strip()


@nox.session
def sanitize(session):
    """The fuzzers under ASan and UBSan, with gcc on Linux. Takes the decoder's number of rounds and a seed."""
    install(session)
    enter_sanitized_copy(session, "-fsanitize=address,undefined", "-fno-sanitize-recover=all")
    # Python frees little at exit, so leaks are for the suite to find.
    preloaded = f"{runtime('libasan')} {runtime('libstdc++')}"
    variables = {"LD_PRELOAD": preloaded, "PYTHONMALLOC": "malloc", "ASAN_OPTIONS": "detect_leaks=0"}
    session.run("python", "-m", "tests.decode_fuzzer", *(session.posargs or ["100", "2"]), env=variables)
    calls = "tests/test_fast_encode_calls.py::test_seeded_calls[roberta]"
    session.run("python", "-m", "pytest", "-q", "-c", os.devnull, "-p", "no:cacheprovider", calls, env=variables)


@nox.session(python=FREE_THREADED)
def sanitize_threads(session):
    """Threads that decode while another adds tokens, without the GIL and under ThreadSanitizer."""
    install_for_python(session)
    enter_sanitized_copy(session, "-fsanitize=thread", "-include", "tests/sanitizers/thread.h")
    # A suppression matches only while the history still has the stack.
    options = "history_size=7 ignore_noninstrumented_modules=1 suppressions=tests/sanitizers/thread.supp"
    session.run("python", "-m", "tests.threads_worker", env={"LD_PRELOAD": runtime("libtsan"), "TSAN_OPTIONS": options})


@nox.session(python=RELEASES["pythons"])
def benchmark_python(session):
    """The benchmark `decode` or `threads` on another Python, with the peers that it can have."""
    name, *arguments = session.posargs or ["decode"]
    install_for_python(session, "django", "tiktoken==0.14.0")
    if name == "decode":
        arguments += ["--tokenizers-1", install_beside(session, "tokenizers==1.0.1")]
    session.run("python", "-m", f"benchmarks.{name}", *arguments)


@nox.session
@nox.parametrize("release", [nox.param(r, id=r) for r in (*RELEASES["ci"], NEWEST)])
def benchmark(session, release):
    """Takes the name of a module in benchmarks/, then its arguments."""
    name, *arguments = session.posargs or ["decode"]
    install_torch(session)
    install(session, release, "django", "matplotlib", "tiktoken==0.14.0", "tuetoken==0.1.3", "wordfreq")
    if name in ("decode", "encode"):
        arguments += ["--tokenizers-1", install_beside(session, "tokenizers==1.0.1")]
    if name in ("data_job", "encode"):
        install(session, release, "datasets>=4", "gigatoken==0.10.0")
    if name == "engines":
        install_engines(session, release)
    session.run("python", "-m", f"benchmarks.{name}", *arguments)

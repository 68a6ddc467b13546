"""Real text, from what is installed: Python's manual and library, and Django's translations."""

import argparse
import inspect
import random
import re
import sysconfig
from importlib.util import find_spec
from pathlib import Path
from pydoc_data.topics import topics


def _translations(*languages):
    root = Path(find_spec("django").origin).parent
    files = sorted(path for language in languages for path in root.glob(f"**/locale/{language}/LC_MESSAGES/*.po"))
    lines = [line for path in files for line in re.findall(r'^(?:msgstr )?"(.+)"$', path.read_text("utf-8"), re.M)]
    lines = [line for line in lines if not line.isascii() and "Translator" not in line]
    random.Random(0).shuffle(lines)
    return "\n".join(lines)


def texts():
    return {
        "English": " ".join(" ".join(topics[name] for name in sorted(topics)).split())[:200_000],
        "code": inspect.getsource(argparse) + inspect.getsource(inspect),
        "CJK": _translations("zh_Hans", "ja", "ko"),
        "mixed": _translations("ru", "el", "hi", "ar", "vi", "sl", "fr", "th", "zh_Hant")[:200_000],
    }


def long_texts():
    """A few megabytes of each kind in which nothing is repeated, so that no encoder has met a line before."""
    roots = Path(sysconfig.get_path("stdlib")), *(Path(find_spec(name).origin).parent for name in ("django", "numpy"))
    files = [
        path
        for root in roots
        for path in sorted(root.rglob("*.py"))
        if path.parts.count("site-packages") == root.parts.count("site-packages")
    ]
    code = "".join(path.read_text("utf-8", "replace") for path in files if "encodings" not in path.parts)
    lines = dict.fromkeys(line.strip(" #") for line in [*"".join(topics.values()).splitlines(), *code.splitlines()])
    prose = [line for line in lines if re.fullmatch(r"([A-Za-z'-]+[,.;:]? ){6,}\S+", line)]
    translated = dict.fromkeys(_translations("*").splitlines())
    return {"English": " ".join(prose), "code": code[:6_000_000], "mixed": "\n".join(translated)}

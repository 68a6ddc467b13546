"""Short ways to load a tokenizer with and without the shim, and to ask the file itself.

What compares or observes here shares no code with the product, and importing this does not import it.
"""

import os
import subprocess
import sys
import textwrap
from pathlib import Path
from types import MethodType
from typing import NamedTuple

import transformers
from tokenizers import Tokenizer

from .checkpoints import folder
from .lines import LINES

ROOT = Path(__file__).parents[1]
ON_V5 = not transformers.__version__.startswith("4.")
GENERATION_TEMPLATE = (
    "{% for m in messages %}{% if m.role == 'assistant' %}{% generation %}{{ m.content }}{% endgeneration %}"
    "{% else %}{{ m.content }}{% endif %}{% endfor %}"
)
STEPS = "Steps:\n\n1. add   42"


def load(source, cls=None, **arguments):
    """`source` is a folder, or a name from tests/checkpoints.py."""
    path = folder(source) if isinstance(source, str) else source
    if cls is None and Path(path).is_dir() and not Path(path, arguments.get("subfolder", ""), "config.json").exists():
        # Some releases would guess a model type from the path: "git" in ~/git, or "mpt" in /tmp/tmpt0.
        arguments.setdefault("config", transformers.PretrainedConfig())
    return (cls or transformers.AutoTokenizer).from_pretrained(path, **arguments)


def stock(source, cls=None, **arguments):
    """Load inside `disabled()`, and keep the result from decoding in C."""
    import tokenizer_compat

    with tokenizer_compat.disabled():
        tokenizer = load(source, cls, **arguments)
    tokenizer._decode = MethodType(type(tokenizer)._decode, tokenizer)  # an instance's own is always heeded
    return tokenizer


def fast_class(name):
    return getattr(transformers, name if ON_V5 else f"{name}Fast")


def from_file(source):
    backend = Tokenizer.from_file(str((folder(source) if isinstance(source, str) else Path(source)) / "tokenizer.json"))
    backend.no_padding()
    backend.no_truncation()
    return backend


def ids(tokenizer, text):
    encoded = tokenizer.encode(text, add_special_tokens=False)
    return getattr(encoded, "ids", encoded)


def tokens(tokenizer, *texts):
    return tokenizer.convert_ids_to_tokens(tokenizer(*texts)["input_ids"])


def round_trip(tokenizer, text):
    return tokenizer.decode(ids(tokenizer, text))


class Output(NamedTuple):
    ids: list
    type_ids: list
    text: str
    offsets: list


def outputs(tokenizer, extra=()):
    """Ids, type ids, text and offsets on every line, of a transformers tokenizer or a bare backend."""
    backend = getattr(tokenizer, "backend_tokenizer", tokenizer)
    backend.no_padding()
    backend.no_truncation()

    def observe(*texts):
        try:
            encoding = backend.encode(*texts)
        except Exception as error:  # such as a model that lacks its unknown token
            return Output([], [], str(error), [])
        text = tokenizer.decode(encoding.ids, skip_special_tokens=False)
        return Output(encoding.ids, encoding.type_ids, text, encoding.offsets)

    lines = [*LINES, "x</s>y", "so </s> far", "</s>Well", *extra]
    return [*map(observe, lines), observe(" Who rows?", "The old man does.")]


def added_token(token_id, content, **flags):
    defaults = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": True, "special": False}
    return {"id": token_id, "content": content} | defaults | flags


def as_damaged_by_v5(spec):
    """What LlamaTokenizer made of a byte-level file, and then saved."""
    spec["pre_tokenizer"] = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first", "split": False}
    steps = [
        {"type": "Replace", "pattern": {"String": "▁"}, "content": " "},
        {"type": "ByteFallback"},
        {"type": "Fuse"},
    ]
    spec["decoder"] = {"type": "Sequence", "decoders": steps}
    spec["model"].update(byte_fallback=True, fuse_unk=True, ignore_merges=False)


def run_python(script, *arguments, python=sys.executable, options=(), cwd=None, check=True, **variables):
    """In a new process, which has not imported the shim unless it says so."""
    source = [str(script)] if isinstance(script, Path) else ["-c", textwrap.dedent(script)]
    command = [str(python), *options, *source, *map(str, arguments)]
    done = subprocess.run(
        command, env=os.environ | variables, cwd=cwd, capture_output=True, encoding="utf-8", check=False
    )
    assert not check or done.returncode == 0, done.stderr[-3000:]
    return done

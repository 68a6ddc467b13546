"""Runs the command line, on checkpoints that are small enough to load by the dozen."""

import io
import json
import shutil
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from functools import cache
from pathlib import Path

from .checkpoints import read, variant, write

END = "<|endoftext|>"
_SIZE = 2000
_scratch = tempfile.TemporaryDirectory()


def cli(*arguments):
    """The exit code, and the report's JSON or else all that was printed."""
    from tokenizer_compat.cli.main import main

    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as err:
        code = main(list(map(str, arguments)))
    return code, json.loads(out.getvalue()) if "--json" in arguments else out.getvalue() + err.getvalue()


def tiny(target=None, *, model_type=None, config=None, edit=None):
    """GPT-2 with its first 2,000 entries: a shared folder, or a copy with the changes that `variant` takes."""
    if target is None:
        return _shared()
    target = Path(shutil.copytree(_shared(), target, dirs_exist_ok=True))
    if model_type:
        write(target / "config.json", {"model_type": model_type})
    if config:
        change(target / "tokenizer_config.json", lambda content: content.update(config))
    if edit:
        change(target / "tokenizer.json", edit)
    return target


def prefixed(target):
    """Every release loads this wrongly: the class's default overrides the file."""
    return tiny(target, edit=add_a_prefix)


def add_a_prefix(spec):
    spec["pre_tokenizer"]["add_prefix_space"] = True


def change(path, edit):
    content = read(path)
    edit(content)
    write(path, content)


def adapter(target, base):
    target.mkdir(parents=True, exist_ok=True)
    write(target / "adapter_config.json", {"base_model_name_or_path": str(base), "peft_type": "LORA"})
    return target


@cache
def _shared():
    def shrink(spec):
        model = spec["model"]
        model["vocab"] = {token: i for token, i in model["vocab"].items() if i < _SIZE} | {END: _SIZE}
        del model["merges"][_SIZE - 256 :]
        spec["added_tokens"][0]["id"] = _SIZE

    return variant(Path(_scratch.name, "tiny"), "gpt2", edit=shrink, remove=["vocab.json", "merges.txt"])

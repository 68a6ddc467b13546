"""`repair`: writes a folder that stock loads right, and proves it before the folder appears."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

from .. import checkpoint, explanation
from ..checkpoint import Checkpoint
from ..core import edits, files, guards, pipeline, restoration, tokenizer_file
from ..patching import classes, flags, matrix, saved_config, scope
from . import check

_KEPT_FILES = ("config.json", "special_tokens_map.json", "added_tokens.json", "chat_template.jinja", "normalizer.json")
_PIPELINE_KEYS = ("add_prefix_space", "legacy", "add_bos_token", "add_eos_token", "tokenizer_file", *edits.BERT_FLAGS)


class Unrepairable(Exception):
    pass


def repair(source: Checkpoint, output: Path, base: Checkpoint | None, plain: bool) -> list[str]:
    """Return what the user should know about the result."""
    output = output.resolve()
    if output.exists() and (not output.is_dir() or any(output.iterdir())):
        raise FileExistsError(f"{output} exists and is not an empty folder; choose another --output")
    # On the same file system as the output, so that one rename makes the whole folder appear.
    nearest = next(parent for parent in output.parents if parent.exists())
    with tempfile.TemporaryDirectory(prefix=".tokenizer-compat-", dir=nearest) as scratch:
        tokenizer = _restored(source, base, Path(scratch, "restored")).specified() if base else source.specified()
        if reason := explanation.without_backend(tokenizer):
            raise Unrepairable(reason)
        notes = _strip_guards(tokenizer) if plain else []
        staged = Path(scratch, "staged")
        notes += _write_verified(tokenizer, source.file("config.json"), staged)
        notes += [f"still there: {finding.summary}" for finding in check.file_findings(Checkpoint(str(staged)), [])]
        output.parent.mkdir(parents=True, exist_ok=True)
        if output.exists():
            output.rmdir()
        staged.rename(output)
    return notes


def _restored(source: Checkpoint, base: Checkpoint, folder: Path) -> Checkpoint:
    original = base.specified()
    path = source.file("tokenizer.json")
    if path is None or explanation.without_backend(original):
        raise FileNotFoundError("--base needs a tokenizer.json in both models")
    backend = tokenizer_file.read(path)
    try:
        restoration.restore(backend, original.backend_tokenizer)
    except ValueError as error:
        raise Unrepairable(f"{base.name} is not the base of {source.name}: {error}") from error
    folder.mkdir()
    backend.save(str(folder / path.name))
    for kept in filter(None, map(source.file, _KEPT_FILES)):
        shutil.copyfile(kept, folder / kept.name)
    config_file = source.file("tokenizer_config.json")
    if config_file and (templates := config_file.parent / "additional_chat_templates").is_dir():
        shutil.copytree(templates, folder / templates.name)
    config = files.read_json(config_file) if config_file else {}
    config = {key: value for key, value in config.items() if key not in _PIPELINE_KEYS}
    config |= {key: True for key in [flags.NO_SECOND_BOS] if original.init_kwargs.get(key)}
    files.write_json(folder / "tokenizer_config.json", config)
    return Checkpoint(str(folder))


def _strip_guards(tokenizer: Any) -> list[str]:
    backend = tokenizer.backend_tokenizer
    count = len(guards.words(backend, guards.LITERAL))
    bare = guards.bare("decoder", pipeline.read_component(backend, "decoder"))
    pipeline.write(backend, {"decoder": pipeline.join("decoder", bare)})
    note = f"{count} added tokens decode right in tokenizers 1.0, outlines and tokenizers.js, but not on stock"
    return [note] if count else []


def _write_verified(tokenizer: Any, model_config: Path | None, folder: Path) -> list[str]:
    cls = type(tokenizer)
    own_methods = [name for name in classes.own_behaviour(cls) if not name.startswith("_")]
    may_be_generic = own_methods and not classes.STATEFUL.intersection(classes.lineage(cls))
    lines = checkpoint.probes_for(tokenizer)
    for generic in (False, True) if may_be_generic else (False,):
        shutil.rmtree(folder, ignore_errors=True)
        with scope.disabled():
            tokenizer.save_pretrained(str(folder))
        if model_config:
            shutil.copyfile(model_config, folder / "config.json")
        obstacle = saved_config.make_portable(tokenizer, str(folder / "tokenizer_config.json"), generic=generic)
        if obstacle and obstacle.forced:
            raise Unrepairable(f"{obstacle.reason}. Serve this model with TOKENIZER_COMPAT=1.")
        stock = Checkpoint(str(folder)).stock()
        found = checkpoint.differences(stock, tokenizer, lines)
        if not found and len(stock) == len(tokenizer):
            lost = [f"it is now a PreTrainedTokenizerFast, without {', '.join(own_methods)}"] if generic else []
            return lost + ([f"other releases may differ: {obstacle.reason}"] if obstacle else [])
    raise Unrepairable(
        f"stock transformers {matrix.installed_version('transformers')} loads it as {type(stock).__name__}, which "
        + (f"gives other {found[0].aspect} for {found[0].probe!r}" if found else "adds tokens of its own")
        + ". Serve this model with TOKENIZER_COMPAT=1."
    )

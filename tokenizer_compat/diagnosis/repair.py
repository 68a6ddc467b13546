"""`repair`: writes a folder that stock loads right, and proves it before the folder appears."""

import shutil
import tempfile
from pathlib import Path

from ..patching import matrix
from ..pipeline import components, edits, files, tokenizer_file
from ..saving import seam as saving
from ..saving.staging import staged_folder
from ..upstream import classes, config_file, flags, wrappers
from ..upstream.protocols import FastTokenizer
from ..vocabulary import guards
from . import check, checkpoint, restoration
from .checkpoint import Checkpoint

_KEPT_FILES = ("config.json", "special_tokens_map.json", "added_tokens.json", "chat_template.jinja", "normalizer.json")
_PIPELINE_KEYS = ("add_prefix_space", "legacy", "add_bos_token", "add_eos_token", "tokenizer_file", *edits.BERT_FLAGS)


class Unrepairable(Exception):
    pass


def repair(source: Checkpoint, output: Path, base: Checkpoint | None, plain: bool) -> list[str]:
    """Return what the user should know about the result."""
    with staged_folder(output) as staged, tempfile.TemporaryDirectory() as scratch:
        tokenizer = _restored(source, base, Path(scratch, "restored")).specified() if base else source.specified()
        if not wrappers.is_fast(tokenizer):
            raise Unrepairable(wrappers.why_not_fast(tokenizer))
        notes = _strip_guards(tokenizer) if plain else []
        notes += _write_verified(tokenizer, source.file("config.json"), staged)
        notes += [f"still there: {finding.summary}" for finding in check.file_findings(Checkpoint(str(staged)), [])]
    return notes


def _restored(source: Checkpoint, base: Checkpoint, folder: Path) -> Checkpoint:
    original = base.specified()
    path = source.file("tokenizer.json")
    if path is None or not wrappers.is_fast(original):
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
    config_path = source.file("tokenizer_config.json")
    if config_path and (templates := config_path.parent / "additional_chat_templates").is_dir():
        shutil.copytree(templates, folder / templates.name)
    config = config_file.read(config_path) if config_path else {}
    config = {key: value for key, value in config.items() if key not in _PIPELINE_KEYS}
    config |= {key: True for key in [flags.NO_SECOND_BOS] if original.init_kwargs.get(key)}
    files.write_json(folder / "tokenizer_config.json", config)
    return Checkpoint(str(folder))


def _strip_guards(tokenizer: FastTokenizer) -> list[str]:
    backend = tokenizer.backend_tokenizer
    count = len(guards.words(backend, guards.LITERAL))
    bare = guards.bare("decoder", components.read_component(backend, "decoder"))
    components.write_component(backend, "decoder", components.join("decoder", bare))
    note = f"{count} added tokens decode right in tokenizers 1.0, outlines and tokenizers.js, but not on stock"
    return [note] if count else []


def _write_verified(tokenizer: FastTokenizer, model_config: Path | None, folder: Path) -> list[str]:
    cls = type(tokenizer)
    own_methods = [name for name in classes.own_behaviour(cls) if not name.startswith("_")]
    may_be_generic = own_methods and not classes.traits(cls).owns_post_processor
    lines = checkpoint.probes_for(tokenizer)
    for generic in (False, True) if may_be_generic else (False,):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        if model_config:
            shutil.copyfile(model_config, folder / "config.json")
        obstacles = saving.rehearse(tokenizer, str(folder), generic=generic)
        if forced := next((each for each in obstacles if each.kind == "forced_class"), None):
            raise Unrepairable(f"{forced.reason}. Serve this model with TOKENIZER_COMPAT=1.")
        stock = Checkpoint(str(folder)).stock()
        found = checkpoint.differences(stock, tokenizer, lines).examples
        if not found and len(stock) == len(tokenizer):
            lost = [f"it is now a PreTrainedTokenizerFast, without {', '.join(own_methods)}"] if generic else []
            return lost + [f"{each.reason}. {each.advice}" for each in obstacles]
    raise Unrepairable(
        f"stock transformers {matrix.installed_version('transformers')} loads it as {type(stock).__name__}, which "
        + (f"gives other {found[0].aspect} for {found[0].probe!r}" if found else "adds tokens of its own")
        + ". Serve this model with TOKENIZER_COMPAT=1."
    )

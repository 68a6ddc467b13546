"""Gives a damaged fine-tune the pipeline of the model that it was based on."""

import shutil
from pathlib import Path

from tokenizers import Tokenizer

from ..pipeline import components, edits, files, tokenizer_file
from ..pipeline.components import MODEL_FLAGS
from ..upstream import config_file, flags, layout, wrappers
from ..vocabulary import guards, spacing
from .checkpoint import Checkpoint

_KEPT_FILES = ("config.json", "special_tokens_map.json", "added_tokens.json", "chat_template.jinja", "normalizer.json")
_PIPELINE_KEYS = ("add_prefix_space", "legacy", "add_bos_token", "add_eos_token", "tokenizer_file", *edits.BERT_FLAGS)


class NotItsBase(ValueError):
    """The two models have other vocabularies."""


def restored(source: Checkpoint, base: Checkpoint, folder: Path) -> Checkpoint:
    """Write the fine-tune, with its base's pipeline, into a new folder."""
    original = base.specified()
    path = source.file("tokenizer.json")
    if path is None or not wrappers.is_fast(original):
        raise FileNotFoundError("--base needs a tokenizer.json in both models")
    backend = tokenizer_file.read(path)
    try:
        _restore(backend, original.backend_tokenizer)
    except NotItsBase as error:
        raise NotItsBase(f"{base.name} is not the base of {source.name}: {error}") from error
    folder.mkdir()
    backend.save(str(folder / path.name))
    for kept in filter(None, map(source.file, _KEPT_FILES)):
        shutil.copyfile(kept, folder / kept.name)
    config_path = source.file("tokenizer_config.json")
    if config_path and (templates := config_path.parent / layout.TEMPLATES).is_dir():
        shutil.copytree(templates, folder / templates.name)
    config = config_file.read(config_path) if config_path else {}
    config = {key: value for key, value in config.items() if key not in (*_PIPELINE_KEYS, layout.STOCK_V5_MARK)}
    config |= {key: True for key in [flags.NO_SECOND_BOS] if original.init_kwargs.get(key)}
    files.write_json(folder / "tokenizer_config.json", config)
    return Checkpoint(str(folder))


def _restore(damaged: Tokenizer, base: Tokenizer) -> None:
    """Give the backend the base's pipeline. It keeps its ids, its added tokens and any entries that it has gained."""
    ours, theirs = damaged.get_vocab(with_added_tokens=False), base.get_vocab(with_added_tokens=False)
    added = {*damaged.get_added_tokens_decoder(), *base.get_added_tokens_decoder()}
    is_extended = len(theirs) < len(ours) <= 2 * len(theirs)  # by added letters, or by new merges
    foreign = [
        (token, token_id)
        for token, token_id in ours.items() ^ theirs.items()
        if token_id not in added and not (is_extended and base.id_to_token(token_id) is None)
    ]
    wanted = components.read(base)
    if foreign or (ours != theirs and wanted["model"]["type"] != type(damaged.model).__name__):
        example = min(foreign, key=lambda entry: entry[1], default=None)
        raise NotItsBase(
            f"the base has another vocabulary: {len(theirs)} entries against {len(ours)}"
            + (f", and they first differ at id {example[1]} ({example[0]!r})" if example else "")
        )
    if ours == theirs:
        damaged.model = base.model
    else:
        for flag in MODEL_FLAGS.get(wanted["model"]["type"], ()):
            setattr(damaged.model, flag, getattr(base.model, flag))
    guarded = {guard: guards.words(damaged, guard) for guard in (guards.LITERAL, *guards.SPACING)}
    components.write(damaged, wanted)
    if guarded[guards.GLUED]:
        spacing.prepare_for_glue(damaged)
    for guard, words in guarded.items():
        guards.extend(damaged, guard, words)

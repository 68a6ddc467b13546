"""The patches on `save_pretrained`.

The config is edited on its way to the file and never read back, so the ranks of a job can save into one folder.
"""

import inspect
import logging
import os
import sys
from dataclasses import dataclass, field
from typing import Any

from ..patching import registry, scope
from ..patching.patcher import Function, Patcher, definer
from ..patching.scope import Scoped
from ..upstream import wrappers
from ..upstream.protocols import FastTokenizer
from . import portable_config, vocabulary_files
from .portable_config import Obstacle

logger = logging.getLogger("tokenizer_compat")


@dataclass
class Save:
    """The state of one `save_pretrained` call."""

    tokenizer: FastTokenizer
    folder: str
    generic: bool = False  # whether to give up a class that has methods of its own
    obstacles: list[Obstacle] = field(default_factory=list)


_current: Scoped[Save] = Scoped("save")


def keep_vocabulary_files(patcher: Patcher, fast_class: type) -> None:
    patcher.wrap(fast_class, "_save_pretrained", _with_vocabulary_files)


def make_config_portable(patcher: Patcher, fast_class: type) -> None:
    base = definer(fast_class, "_from_pretrained")
    patcher.wrap(base, "save_pretrained", _save_pretrained)
    patcher.wrap_as_seen(sys.modules[base.__module__], "json.dumps", _json_dumps)


def rehearse(tokenizer: FastTokenizer, folder: str, *, generic: bool = False) -> list[Obstacle]:
    """Save with the fixes on, whatever the variables say. Return the obstacles, and log none."""
    save = Save(tokenizer, folder, generic)
    with registry.rehearsal(), _current.set(save):
        tokenizer.save_pretrained(folder)
    return save.obstacles


def _save_pretrained(stock: Function, tokenizer: object, /, *args: Any, **kwargs: Any) -> Any:
    given = dict(zip(list(inspect.signature(stock).parameters)[1:], args, strict=False)) | kwargs
    writes_no_tokenizer_json = given.get("legacy_format") and getattr(tokenizer, "slow_tokenizer_class", None)
    if not wrappers.is_fast(tokenizer) or writes_no_tokenizer_json or "save_directory" not in given:
        return stock(tokenizer, *args, **kwargs)
    rehearsed = _current.get() if scope.override.get() else None
    save = rehearsed or Save(tokenizer, os.fspath(given["save_directory"]))
    with _current.set(save):
        saved = stock(tokenizer, *args, **kwargs)
    for obstacle in [] if rehearsed else save.obstacles:
        logger.warning(
            "tokenizer_compat: %s: %s, so without tokenizer_compat this folder may give other ids or text. %s",
            save.folder,
            obstacle.reason,
            obstacle.advice,
        )
    return saved


def _json_dumps(stock: Function, value: object, /, *args: Any, **kwargs: Any) -> Any:
    if (save := _current.get()) and isinstance(value, dict) and isinstance(value.get("tokenizer_class"), str):
        value, save.obstacles = portable_config.rewritten(save.tokenizer, value, save.folder, generic=save.generic)
    return stock(value, *args, **kwargs)


def _with_vocabulary_files(
    stock: Function,
    tokenizer: FastTokenizer,
    /,
    save_directory: str | os.PathLike[str],
    file_names: tuple[str, ...],
    legacy_format: bool | None = None,
    filename_prefix: str | None = None,
) -> tuple[str, ...]:
    """Run after the config is written, and before anything is pushed to the Hub."""
    folder = vocabulary_files.Folder(tokenizer, os.fspath(save_directory), filename_prefix)
    saved = stock(tokenizer, save_directory, file_names, legacy_format, filename_prefix)
    saved = folder.complete(saved, keeps_source=legacy_format is not False)
    for note in folder.notes:
        logger.warning("tokenizer_compat: %s: %s", save_directory, note)
    return saved

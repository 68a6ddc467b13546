"""Writes a fast tokenizer's vocabulary as the files that its class reads."""

import os
import shutil
from typing import Any

from tokenizers import models

from ..patching.patcher import Function
from ..pipeline import backends
from ..upstream import classes
from .protocols import AnyTokenizer


def save_vocabulary(
    stock: Function, tokenizer: AnyTokenizer, /, save_directory: str, filename_prefix: str | None = None
) -> Any:
    """Write vocab.txt, or vocab.json and merges.txt, or the SentencePiece model.

    v5 copies whichever file the vocabulary came from to tokenizer.model.
    """
    name = tokenizer.vocab_files_names.get("vocab_file", "")
    if classes.is_generic(classes.lineage(type(tokenizer))[0]) or not os.path.isdir(save_directory):
        return stock(tokenizer, save_directory, filename_prefix)
    model = backends.readable(tokenizer._tokenizer).model
    if not name.endswith(".model") and isinstance(model, models.BPE | models.WordPiece):
        return tuple(model.save(os.fspath(save_directory), filename_prefix))
    source = getattr(tokenizer, "vocab_file", None)
    if not source:
        raise ValueError(f"{type(tokenizer).__name__} was not loaded from a {name}, and so cannot save one.")
    target = os.path.join(save_directory, f"{filename_prefix}-{name}" if filename_prefix else name)
    if os.path.realpath(source) != os.path.realpath(target):
        shutil.copyfile(source, target)
    return (target,)

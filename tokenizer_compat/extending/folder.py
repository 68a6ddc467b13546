"""`extend`: writes the folder of an extended tokenizer, and proves it before the folder appears."""

import shutil
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from tokenizers import Tokenizer

from ..diagnosis import text_file
from ..diagnosis.checkpoint import Checkpoint
from ..pipeline import probes
from ..saving import seam as saving
from ..saving.staging import staged_folder
from ..upstream.protocols import FastTokenizer
from ..vocabulary.draft import Unextendable
from .encoder import backend_of, encoder_of
from .extension import Extension, Progress, extend_vocabulary
from .held_out import HeldOut


class Measured(NamedTuple):
    """The tokens in the lines that were held out."""

    lines: int
    tokens_before: int
    tokens_after: int


class Written(NamedTuple):
    extension: Extension
    held_out: Measured
    rows: int  # that the model needs
    is_right_on_stock: bool
    notes: list[str]


def extend(source: Checkpoint, text: Path, size: int, output: Path, progress: Progress) -> Written:
    """Write `source`'s tokenizer with `size` more entries, learned from the lines of a file, into a new folder."""
    with staged_folder(output) as staged:
        tokenizer = source.specified()
        before, held_out = encoder_of(tokenizer), HeldOut()
        lines = held_out.rest_of(text_file.lines(text))
        added = extend_vocabulary(tokenizer, lines, size, progress=progress)
        if not added.new_tokens:
            raise Unextendable(f"each word of {text} is one token already")
        after = encoder_of(tokenizer)
        measured = Measured(held_out.lines.total(), _tokens(before, held_out.lines), _tokens(after, held_out.lines))

        if model_config := source.file("config.json"):  # its model type decides which class loads the tokenizer
            shutil.copyfile(model_config, staged / model_config.name)
        notes = [f"{each.reason}. {each.advice}" for each in saving.rehearse(tokenizer, str(staged))]
        texts = [*probes.LINES, *(token.text for token in added.new_tokens)]
        expected, written = _results(tokenizer, texts), Checkpoint(str(staged))
        is_right_on_stock = _results(written.stock(), texts) == expected
        if not is_right_on_stock and _results(written.specified(), texts) != expected:
            raise Unextendable("its saved files do not load as the tokenizer that was saved")
    if not is_right_on_stock and not notes:
        notes.append("stock transformers loads it differently. Serve it with TOKENIZER_COMPAT=1.")
    rows = 1 + max(tokenizer.backend_tokenizer.get_vocab().values())
    return Written(added, measured, rows, is_right_on_stock, notes)


def _tokens(encoder: Tokenizer, lines: Counter[str]) -> int:
    return sum(len(encoder.encode(line)) * times for line, times in lines.items())


def _results(tokenizer: FastTokenizer, texts: list[str]) -> object:
    """Return what two loads of one tokenizer must agree on: the vocabulary, and each text's ids and decoded form."""
    encoder = encoder_of(tokenizer)
    rows = [encoding.ids for encoding in encoder.encode_batch(texts)]
    return backend_of(tokenizer).get_vocab(), rows, encoder.decode_batch(rows, skip_special_tokens=False)

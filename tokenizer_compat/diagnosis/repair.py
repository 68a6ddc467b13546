"""`repair`: writes a folder that stock loads right, and proves it before the folder appears."""

import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

from ..patching import matrix
from ..pipeline import components, probes
from ..saving import seam as saving
from ..saving.staging import staged_folder
from ..upstream import classes, config_file, layout, wrappers
from ..upstream.protocols import FastTokenizer
from ..vocabulary import guards
from . import file_findings, observation, probing, restoration
from .checkpoint import Checkpoint


class Unrepairable(Exception):
    pass


class Repaired(NamedTuple):
    is_right_on_stock: bool  # without exception. The notes name any exception.
    notes: list[str]


def repair(source: Checkpoint, output: Path, base: Checkpoint | None, plain: bool) -> Repaired:
    """Write the folder, and return what the user should know about it."""
    with staged_folder(output) as staged, tempfile.TemporaryDirectory() as scratch:
        try:
            followed = restoration.restored(source, base, Path(scratch, "restored")) if base else source
        except restoration.NotItsBase as error:
            raise Unrepairable(str(error)) from error
        tokenizer = followed.specified()
        if not wrappers.is_fast(tokenizer):
            raise Unrepairable(wrappers.why_not_fast(tokenizer))
        notes = _strip_guards(tokenizer) if plain else []
        written = _write_verified(tokenizer, source.file("config.json"), staged)
        notes += written.notes + ([] if base else _doubts(source))
        notes += [f"still there: {finding.summary}" for finding in file_findings.find(staged, [])]
    return Repaired(written.is_right_on_stock and not plain, notes)


def _strip_guards(tokenizer: FastTokenizer) -> list[str]:
    backend = tokenizer.backend_tokenizer
    count = len(guards.words(backend, guards.LITERAL))
    bare = guards.bare("decoder", components.read_component(backend, "decoder"))
    components.write_component(backend, "decoder", components.join("decoder", bare))
    corrupted = f". Stock transformers decodes {count} of its added tokens corrupted" if count else ""
    return [f"it has the bare decoder, for tokenizers 1.0, outlines and tokenizers.js{corrupted}"]


def _write_verified(tokenizer: FastTokenizer, model_config: Path | None, folder: Path) -> Repaired:
    cls = type(tokenizer)
    own_methods = [name for name in classes.own_behaviour(cls) if not name.startswith("_")]
    may_be_generic = own_methods and not classes.traits(cls).owns_post_processor
    right = observation.as_specified(tokenizer)
    for generic in (False, True) if may_be_generic else (False,):
        for entry in folder.iterdir():
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        if model_config:
            shutil.copyfile(model_config, folder / "config.json")
        obstacles = saving.rehearse(tokenizer, str(folder), generic=generic)
        if forced := next((each for each in obstacles if each.kind == "forced_class"), None):
            raise Unrepairable(f"{forced.reason}. Serve this model with TOKENIZER_COMPAT=1.")
        stock = observation.on_stock(Checkpoint(str(folder)).stock())
        # No file can say that a BOS is not to be doubled, so that alone is told and not refused.
        excused = probing.bos_probes(tokenizer) if any(each.kind == "second_bos" for each in obstacles) else []
        found = observation.compare(
            stock, right, [each for each in probing.all_probes(tokenizer) if each not in excused]
        )
        wrong = [f"gives other {each.aspect} for {probes.as_text(each.probe)!r}" for each in found.examples]
        settings = observation.other_settings(stock.settings(), right.settings())
        wrong += [f"has another vocabulary: {each.found}" for each in settings if each.name == "vocabulary"]
        if not wrong:
            notes = [f"it is now a PreTrainedTokenizerFast, without {', '.join(own_methods)}"] if generic else []
            notes += [f"on stock, its {each.name} is {each.found} and not {each.expected}" for each in settings]
            is_right = not settings and not observation.compare(stock, right, excused).affected
            return Repaired(is_right, notes + [f"{each.reason}. {each.advice}" for each in obstacles])
    raise Unrepairable(
        f"stock transformers {matrix.installed_version('transformers')} loads it as "
        f"{type(stock.tokenizer).__name__}, which {wrong[0]}. Serve this model with TOKENIZER_COMPAT=1."
    )


def _doubts(source: Checkpoint) -> list[str]:
    path = source.file("tokenizer_config.json")
    if path and layout.may_be_rebuilt(config_file.read(path)):
        return [
            "stock transformers 5 saved the source, and any damage that it did is still there. --base would undo it"
        ]
    return []

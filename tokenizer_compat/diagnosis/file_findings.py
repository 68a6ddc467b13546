"""What is wrong with a tokenizer.json itself, on any release."""

from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from tokenizers import Tokenizer

from ..pipeline import components, recognition, tokenizer_file
from ..pipeline.examples import Example
from ..upstream import source_files
from ..vocabulary import added_tokens
from . import damage
from .findings import LEARNED, RESTORE, Finding


def find(folder: Path, notes: list[str]) -> Iterator[Finding]:
    """Yield the faults of the folder's tokenizer.json, and add to `notes` what it could not be compared with."""
    path = folder / "tokenizer.json"
    if not path.is_file():
        return
    backend = tokenizer_file.read(path)
    backend.no_padding()
    backend.no_truncation()
    if shared := added_tokens.mend(backend).shared:
        yield Finding(
            "shared_ids",
            f"added tokens share their id with other text: {added_tokens.listing(shared)}",
            "No decoder can undo this after training. Add them to the base model's tokenizer with tokenizer_compat "
            "on, and train again.",
        )
    if recognition.destroys_text(components.read(backend), backend):
        summary = "tokenizer.json loses every space: it has a SentencePiece pipeline over a byte-level vocabulary"
        yield Finding("destroys_text", summary, RESTORE)
        return
    share, entry = damage.split_entries(backend)
    if share > damage.LOST_REGEX_SHARE:
        summary = f"tokenizer.json has lost its regex: it cuts {share:.0%} of its own vocabulary apart, as {entry!r}"
        yield Finding("lost_regex", summary, LEARNED + RESTORE)
    for name, found in _against_originals(folder, backend, notes):
        if found:
            example = Example(found[0].line, {"tokenizer.json": found[0].file, name: found[0].original})
            mistral = "Load it with fix_mistral_regex=True. Or: " if name == "tekken.json" else ""
            yield Finding(
                "disagrees_with_original",
                f"tokenizer.json disagrees with {name} on {len(found)} probe lines",
                LEARNED + mistral + RESTORE,
                example=example,
            )


def _against_originals(
    folder: Path, backend: Tokenizer, notes: list[str]
) -> Iterator[tuple[str, list[damage.Disagreement]]]:
    if (path := folder / "tekken.json").is_file():
        yield path.name, damage.against_tekken(backend, path)
    if type(backend.model).__name__ == "WordPiece":
        return
    for path in [folder / name for name in source_files.SENTENCEPIECE if (folder / name).is_file()][:1]:
        if not find_spec("sentencepiece"):
            notes.append(f"not compared with {path.name}: run `pip install sentencepiece`")
            return
        from sentencepiece import SentencePieceProcessor

        try:
            model = SentencePieceProcessor(model_file=str(path))
        except (RuntimeError, OSError):  # Llama 3 keeps a tiktoken file under that name
            notes.append(f"not compared with {path.name}: it is not a SentencePiece model")
        else:
            yield path.name, damage.against_sentencepiece(backend, model)

"""Finds the files that a model's tokenizer is loaded from, and the base that its folder names."""

import glob
import hashlib
import os
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from ..pipeline import files
from ..upstream import layout, name_rules
from ..upstream.protocols import Arguments
from .checkpoint import Checkpoint

LONGEST_CHAIN = 5  # of models that name one another as their base


@dataclass(frozen=True)
class Source:
    """A tokenizer's files. For an adapter without a tokenizer, they are those of its base."""

    checkpoint: Checkpoint
    folder: Path  # on this machine
    digests: dict[str, str]  # of the files, by name
    commit: str | None  # on the Hub
    identity: Hashable  # the same for two sources that load alike
    named_base: Checkpoint | None
    may_be_rebuilt: bool
    has_type_embeddings: bool
    notes: tuple[str, ...]


def locate(model: Checkpoint, base: Checkpoint | None = None) -> Source:
    """Return the source of a model's tokenizer, downloading its files. `base` outranks what an adapter names."""
    checkpoint = model
    for _ in range(LONGEST_CHAIN):
        folder = checkpoint.local_folder() if checkpoint.is_local else _download(checkpoint)
        names = os.listdir(folder) if folder.is_dir() else []
        if layout.holds_tokenizer(names) or layout.ADAPTER_CONFIG not in names:
            source = _read(checkpoint, folder)
            followed = [f"it is an adapter, with the tokenizer of its base {checkpoint}"] * (checkpoint != model)
            return replace(source, notes=(*followed, *source.notes))
        if not (named := base or _adapters_base(checkpoint, folder)):
            raise FileNotFoundError(f"{checkpoint} is an adapter that has no tokenizer and names no base")
        checkpoint, base = named, None
    raise ValueError(f"{model} leads from adapter to adapter, and to no tokenizer")


def _download(checkpoint: Checkpoint) -> Path:
    """Return the model's folder in the Hub's cache. As in a load, the cache alone serves if the Hub does not."""
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    prefix = checkpoint.subfolder.strip("/") + "/" if checkpoint.subfolder else ""
    why = "not in the Hub's cache"
    if not checkpoint.offline:
        names = (*layout.TOKENIZER_FILES, layout.ADAPTER_CONFIG, layout.MODEL_CARD)
        wanted = [glob.escape(prefix) + name for name in names]
        try:
            return Path(snapshot_download(checkpoint.name, revision=checkpoint.revision, allow_patterns=wanted), prefix)
        except Exception as error:
            why = "no folder, and the Hub does not give it: " + str(error).strip().partition("\n")[0]
    with suppress(ValueError):  # it is no Hub name
        for name in ("tokenizer_config.json", "tokenizer.json", "config.json", layout.ADAPTER_CONFIG):
            path = try_to_load_from_cache(checkpoint.name, prefix + name, revision=checkpoint.revision)
            if isinstance(path, str):
                return Path(path).parent
    raise FileNotFoundError(f"{checkpoint} is {why}")


def _read(checkpoint: Checkpoint, folder: Path) -> Source:
    paths = sorted({path for pattern in layout.TOKENIZER_FILES for path in folder.glob(pattern) if not path.is_dir()})
    digests = {path.relative_to(folder).as_posix(): _digest(path) for path in paths}
    if not digests.keys() - {"config.json"}:
        raise FileNotFoundError(f"{checkpoint} holds no tokenizer files")
    config, model_config = _json(folder / "tokenizer_config.json"), _json(folder / "config.json")
    by_name = name_rules.verdict(checkpoint.name, "model_type" in model_config)
    # Without a tokenizer.json, a class may read files that are not known here.
    identity = (tuple(digests.items()), by_name) if "tokenizer.json" in digests else checkpoint
    remote = ["its config names remote code, which was not run"] if "auto_map" in config else []
    return Source(
        checkpoint=checkpoint,
        folder=folder,
        digests=digests,
        commit=None if checkpoint.is_local else folder.parts[-1 - len(Path(checkpoint.subfolder or "").parts)],
        identity=identity,
        named_base=_adapters_base(checkpoint, folder) or _cards_base(checkpoint, folder),
        may_be_rebuilt=layout.may_be_rebuilt(config),
        has_type_embeddings=model_config.get("type_vocab_size") not in (None, 0, 1)
        and not model_config.get("is_decoder"),
        notes=tuple(remote),
    )


def _digest(path: Path) -> str:
    """Return a digest that a checkout with Windows line ends has too."""
    return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()[:16]


def _json(path: Path) -> Arguments:
    """Return nothing for a file that is absent or broken. If the tokenizer needs it, its load says so."""
    with suppress(OSError, files.BrokenFile):
        return files.read_json(path)
    return {}


def _adapters_base(checkpoint: Checkpoint, folder: Path) -> Checkpoint | None:
    if not (folder / layout.ADAPTER_CONFIG).exists():
        return None
    config = files.read_json(folder / layout.ADAPTER_CONFIG)
    return _named(config.get("base_model_name_or_path"), config.get("revision"), checkpoint, folder)


def _cards_base(checkpoint: Checkpoint, folder: Path) -> Checkpoint | None:
    """Return the first `base_model` of the model card. A trainer's checkpoint-500 has the card of its parent folder."""
    from huggingface_hub import RepoCard

    is_step = checkpoint.is_local and folder.resolve().name.startswith("checkpoint-")
    for each in (folder, folder.resolve().parent) if is_step else (folder,):
        with suppress(Exception):  # there is none, or it is malformed
            text = (each / layout.MODEL_CARD).read_text("utf-8-sig", errors="replace")
            named = RepoCard(text, ignore_metadata_errors=True).data.get("base_model")
            if base := _named(named[0] if isinstance(named, list) else named, None, checkpoint, each):
                return base
    return None


def _named(name: object, revision: object, child: Checkpoint, folder: Path) -> Checkpoint | None:
    """Return the base of that name. A relative path counts from the working directory, or else from the folder."""
    if not isinstance(name, str) or not name.strip():
        return None
    if not os.path.isdir(name) and os.path.isdir(folder / name):
        name = os.path.normpath(folder / name)
    is_on_hub = isinstance(revision, str) and not os.path.isdir(name)
    return Checkpoint(name, revision=str(revision) if is_on_hub else None, offline=child.offline)

"""Finds the models in a directory tree, in a repository's subfolders, or in the Hub's cache."""

import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from ..upstream import layout
from .checkpoint import Checkpoint
from .workers import Workers


class NoModels(ValueError):
    """There is nothing to work on."""


def find(given: list[Checkpoint], cache: bool, workers: Workers) -> list[Checkpoint]:
    """Return each model once. A name under which none is found stays, so that its turn gives the error."""
    found = [each for listed in workers.map(_under, given) for each in listed] + (_in_cache() if cache else [])
    if not found:
        raise NoModels("give a MODEL, or --cache")
    return list(dict.fromkeys(found))


def base(name: str | None) -> Checkpoint | None:
    """Return the model that `--base` names: the only subfolder with a tokenizer, if its top has none."""
    if not name:
        return None
    found = _under(Checkpoint(name))
    return found[0] if len(found) == 1 else Checkpoint(name)


def _under(given: Checkpoint) -> list[Checkpoint]:
    if given.subfolder:
        return [given]
    if given.is_local:
        found = [replace(given, name=folder) for folder in _folders(given.name, frozenset())]
    else:
        found = [replace(given, subfolder=folder or None) for folder in _hub_folders(given)]
    return found or [given]


def _folders(folder: str, above: frozenset[str]) -> Iterator[str]:
    """Yield the folders that hold a model, and those that cannot be read. Hidden ones and loops are passed over."""
    real = os.path.realpath(folder)
    if real in above:
        return
    try:
        names = sorted(os.listdir(folder))
    except OSError:
        yield folder
        return
    if layout.holds_model(names):
        yield folder
    above |= {real, *map(str, Path(real).parents)}
    for name in names:
        if not name.startswith(".") and os.path.isdir(inner := os.path.join(folder, name)):
            yield from _folders(inner, above)


def _hub_folders(given: Checkpoint) -> list[str]:
    """Return the subfolders that hold a model, unless the top does."""
    from huggingface_hub import list_repo_files

    try:
        paths = list_repo_files(given.name, revision=given.revision)
    except Exception:  # the cache may still have it
        return []
    names = defaultdict(list)
    for path in map(PurePosixPath, paths):
        names["/".join(path.parts[:-1])].append(path.name)
    found = sorted(folder for folder in names if layout.holds_model(names[folder]))
    return [""] if "" in found else found


def _in_cache() -> list[Checkpoint]:
    from huggingface_hub.constants import HF_HUB_CACHE

    found = []
    for snapshot in sorted(Path(HF_HUB_CACHE).glob("models--*/snapshots/*/")):
        name, revision = snapshot.parts[-3].removeprefix("models--").replace("--", "/"), _revision(snapshot)
        for folder in _folders(str(snapshot), frozenset()) if snapshot.is_dir() else ():
            subfolder = "/".join(Path(folder).relative_to(snapshot).parts)
            found.append(Checkpoint(name, subfolder or None, revision, offline=True))
    if not found:
        raise NoModels(f"there is no tokenizer in the cache at {HF_HUB_CACHE}")
    return sorted(found, key=str)


def _revision(snapshot: Path) -> str | None:
    """Return what a program asks for to get this snapshot: nothing for the main branch, else a branch or the commit."""
    refs = snapshot.parents[1] / "refs"
    files = (ref for ref in sorted(refs.rglob("*")) if ref.is_file())
    names = [ref.relative_to(refs).as_posix() for ref in files if ref.read_bytes().strip() == snapshot.name.encode()]
    return None if "main" in names else next(iter(names), snapshot.name)

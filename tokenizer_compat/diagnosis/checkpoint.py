"""Where a tokenizer is, and the three ways to load it: as a program here would, on stock, and as its files specify."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from ..patching import registry, scope
from ..upstream.protocols import Arguments, FastTokenizer


@dataclass(frozen=True)
class Checkpoint:
    name: str  # on the Hub, or a folder
    subfolder: str | None = None
    revision: str | None = None
    offline: bool = False  # whether to read a Hub name from the cache alone

    def __str__(self) -> str:
        return self.name + "".join(f" --{key} {value}" for key, value in self.where.items())

    @property
    def where(self) -> dict[str, str]:
        """The subfolder and the revision, as far as they are given."""
        return {key: value for key in ("subfolder", "revision") if (value := getattr(self, key))}

    @property
    def is_local(self) -> bool:
        """Whether the name is a path. A Hub name has at most one slash."""
        name = self.name
        return os.path.exists(name) or os.path.isabs(name) or name.startswith(".") or name.count("/") > 1

    def local_folder(self) -> Path:
        """Return the folder that a path names. The error says what is there in its place."""
        if os.path.isfile(self.name):
            raise NotADirectoryError(f"{self.name} is a file: give the folder that holds it")
        folder = Path(self.name, self.subfolder or "")
        if not folder.is_dir():
            raise FileNotFoundError(f"there is no folder {folder}")
        return folder

    def file(self, filename: str) -> Path | None:
        """Return one file if the checkpoint has it, downloading it if need be."""
        from huggingface_hub import hf_hub_download
        from huggingface_hub.errors import EntryNotFoundError

        if self.is_local:
            path = self.local_folder() / filename
            return path if path.is_file() else None
        try:
            return Path(hf_hub_download(self.name, filename, local_files_only=self.offline, **self.where))
        except EntryNotFoundError:
            return None

    def stock(self) -> FastTokenizer:
        with scope.disabled():
            return self.load()

    def specified(self, cls: type | None = None, **arguments: Any) -> FastTokenizer:
        with registry.rehearsal():
            return self.load(cls, **arguments)

    def load(self, cls: Any = None, **arguments: Any) -> FastTokenizer:
        """Load it with the fixes that are on now."""
        from transformers import AutoTokenizer

        if self.is_local:
            folder = self.local_folder()
            if not any(file.suffix in (".json", ".model", ".txt") for file in folder.iterdir()):
                raise FileNotFoundError(f"{folder} holds no tokenizer files; if they are in a subfolder, name it")
        options: Arguments = {"trust_remote_code": False, **self.where} | (
            {"local_files_only": True} if self.offline else {}
        )
        with _quiet_transformers():
            return cast(FastTokenizer, (cls or AutoTokenizer).from_pretrained(self.name, **options, **arguments))


@contextmanager
def _quiet_transformers() -> Iterator[None]:
    """Its advice on classes and flags would be given twice, about loads that the user did not ask for."""
    logger = logging.getLogger("transformers")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)

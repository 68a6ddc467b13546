"""One checkpoint, loaded as stock loads it and as its files specify, whatever the variables say."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from ..encoding import settings
from ..patching import registry, scope
from ..pipeline import comparison, probes
from ..pipeline.differences import Output, Tally
from ..pipeline.probes import Probe
from ..upstream.protocols import Arguments, FastTokenizer


@dataclass(frozen=True)
class Checkpoint:
    name: str
    subfolder: str | None = None
    revision: str | None = None

    def file(self, filename: str) -> Path | None:
        """Downloads that one file, if the checkpoint is on the Hub and has it."""
        from huggingface_hub import hf_hub_download
        from huggingface_hub.errors import EntryNotFoundError

        if Path(self.name).is_dir():
            path = Path(self.name, self.subfolder or "", filename)
            return path if path.is_file() else None
        try:
            return Path(hf_hub_download(self.name, filename, subfolder=self.subfolder, revision=self.revision))
        except EntryNotFoundError:
            return None

    def stock(self) -> FastTokenizer:
        with scope.disabled():
            return self._load(None, {})

    def specified(self, cls: type | None = None, **arguments: Any) -> FastTokenizer:
        with registry.rehearsal():
            return self._load(cls, arguments)

    def _load(self, cls: Any, arguments: Arguments) -> FastTokenizer:
        from transformers import AutoTokenizer

        self._require_folder()
        where = {key: value for key in ("subfolder", "revision") if (value := getattr(self, key))}
        with _quiet_transformers():
            loaded = (cls or AutoTokenizer).from_pretrained(self.name, trust_remote_code=False, **where, **arguments)
        return cast(FastTokenizer, loaded)

    def _require_folder(self) -> None:
        path = Path(self.name)
        if path.is_file():
            raise NotADirectoryError(f"{path} is a file: give the folder that holds it")
        if path.is_dir() or path.is_absolute() or self.name.startswith("."):
            folder = path / (self.subfolder or "")
            if not folder.is_dir():
                raise FileNotFoundError(f"there is no folder {folder}")
            if not any(file.suffix in (".json", ".model", ".txt") for file in folder.iterdir()):
                raise FileNotFoundError(f"{folder} holds no tokenizer files; if they are in a subfolder, name it")


def differences(one: FastTokenizer, other: FastTokenizer, lines: Iterable[Probe]) -> Tally:
    """Between two transformers tokenizers."""
    with _observer(one) as first, _observer(other) as second:
        tally = Tally()
        for line in lines:
            tally.add([line], [first(line)], [second(line)])
        return tally


def probes_for(tokenizer: FastTokenizer) -> list[Probe]:
    """The standard lines, and a sample of its added tokens, since stock can lose or corrupt those."""
    added = [token.content for token in tokenizer.backend_tokenizer.get_added_tokens_decoder().values()]
    risky = [content for content in added if not content.isascii()][:200] + added[:: max(1, len(added) // 50)]
    return [
        *probes.standard(tokenizer.eos_token or tokenizer.sep_token),
        *(f"a {content} b" for content in risky),
    ]


@contextmanager
def _observer(tokenizer: FastTokenizer) -> Iterator[Callable[[Probe], Output]]:
    """Encodes on the backend, since the LayoutLM family's own methods ask for boxes."""
    backend = tokenizer.backend_tokenizer
    callers = settings.read(backend)
    settings.write(backend, settings.Settings())
    try:
        yield lambda line: (found := comparison.output(backend, line))._replace(text=tokenizer.decode(found.ids))
    finally:
        settings.write(backend, callers)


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

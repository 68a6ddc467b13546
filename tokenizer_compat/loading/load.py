"""The state of one `from_pretrained` call."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from ..patching.patcher import Patcher
from ..patching.scope import Scoped
from ..pipeline import files
from ..pipeline.changes import Change
from ..upstream import classes, config_file, hub, load_report
from ..upstream.protocols import Arguments, FastTokenizer

if TYPE_CHECKING:
    from .assembly import Assembly

Files = dict[str, str | None]  # the paths that transformers has found, under its own keys, such as "tokenizer_file"


@dataclass
class Load:
    """What the caller asked for, what stock will be told, and what the fixes have made of it so far."""

    cls: type
    location: str  # the name or path that the caller gave
    files: Files
    caller_arguments: Arguments
    stock_build: Callable[[Files, Arguments], FastTokenizer]
    fixes: dict[str, Patcher]  # those that act on this load, by name
    is_rehearsal: bool  # it is made only to be compared, and logs nothing

    stock_arguments: Arguments = field(init=False)
    assembly: "Assembly | None" = None  # while the class is being built around tokenizer.json
    hides_tokenizer_file: bool = False  # from a class that would read it against its config
    left_to_stock: str | None = None  # the reason, if it is
    changes: list[Change] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.stock_arguments = dict(self.caller_arguments)

    def build(self) -> FastTokenizer:
        """Have stock build the tokenizer from `files` and `stock_arguments`."""
        return self.stock_build(dict(self.files), self.stock_arguments)  # stock empties the dict that it is given

    def record_on(self, tokenizer: FastTokenizer) -> None:
        """Have the tokenizer remember what this load did."""
        report = load_report.Report(checkpoint=self.name, left_to_stock=self.left_to_stock, changes=self.changes)
        load_report.record(tokenizer, report)

    @cached_property
    def name(self) -> str:
        """What messages call the checkpoint: its Hub name, also where it is loaded by its path in the cache."""
        return hub.name_behind(self.location) or self.location

    @cached_property
    def folder(self) -> str:
        return next((os.path.dirname(path) for path in self.files.values() if path), self.location)

    @cached_property
    def traits(self) -> classes.Traits:
        return classes.traits(self.cls)

    @cached_property
    def config(self) -> Arguments:
        path = self.files.get("tokenizer_config_file")
        return config_file.read(path) if path else {}

    @cached_property
    def special_tokens_map(self) -> Arguments:
        """The older file of special tokens, where stock would read it."""
        path = self.files.get("special_tokens_map_file")
        return config_file.read(path) if path and "added_tokens_decoder" not in self.config else {}

    @cached_property
    def model_type(self) -> str | None:
        return files.model_type(self.folder)


current: Scoped[Load] = Scoped("load")


def of_class(cls: type) -> Load | None:
    """Return the load that is now building a tokenizer of this class."""
    load = current.get()
    return load if load and load.cls is cls else None

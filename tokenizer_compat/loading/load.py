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
from ..upstream import classes, config_file, hub, layout, load_report
from ..upstream.protocols import Arguments, FastTokenizer
from ..vocabulary.sentencepiece_model import Proto

if TYPE_CHECKING:
    from .assembly import Assembly

_OTHER_SOURCES = ("gguf_file", "vocab", "merges", "tokenizer_object", "from_slow")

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
    is_from_auto: bool  # the class was chosen by `AutoTokenizer`, and not by the caller
    is_rehearsal: bool  # it is made only to be compared, and logs nothing

    stock_arguments: Arguments = field(init=False)
    assembly: "Assembly | None" = None  # while the class is being built around tokenizer.json
    sentencepiece: Proto | None = None  # the model, if it is all that there is to build from
    hides_tokenizer_file: bool = False  # from a class that would read it against its config
    left_to_stock: str | None = None  # the reason, if it is
    unreachable: OSError | None = None  # why a file that would have had a say could not be fetched
    changes: list[Change] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.stock_arguments = dict(self.caller_arguments)

    def build(self) -> FastTokenizer:
        """Have stock build the tokenizer from `files` and `stock_arguments`."""
        return self.stock_build(dict(self.files), self.stock_arguments)  # stock empties the dict that it is given

    def record_on(self, tokenizer: FastTokenizer) -> None:
        """Have the tokenizer remember what this load did."""
        doubt = not self.left_to_stock and layout.may_be_rebuilt(self.config)
        report = load_report.Report(
            checkpoint=self.name, left_to_stock=self.left_to_stock, changes=self.changes, may_be_rebuilt=doubt
        )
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
    def model_config(self) -> Arguments:
        """The model's config.json. It is fetched if need be, so that nothing depends on what is in the cache."""
        return self.read_beside("config.json")

    @property
    def model_type(self) -> str | None:
        found = self.model_config.get("model_type")
        return found if isinstance(found, str) else None

    @cached_property
    def v4_class_name(self) -> str:
        """The class that v4 builds for the same call: `AutoTokenizer` takes the one that the config names."""
        named = self.is_from_auto and (self.config.get("tokenizer_class") or classes.on_v4_for(self.model_type))
        return classes.plain_name(named or self.cls.__name__)

    @property
    def is_all_stock(self) -> bool:
        """Whether no third party's code decides how the tokenizer is built."""
        return all(classes.is_stock(base) for base in self.cls.__mro__[:-1] if "__init__" in vars(base))

    @property
    def other_source(self) -> str | None:
        """The argument that says what to build from, in the place of the checkpoint's files."""
        return next((key for key in _OTHER_SOURCES if self.caller_arguments.get(key) not in (None, False)), None)

    def read_beside(self, filename: str) -> Arguments:
        """Return the content of a JSON file that stock has not looked for, or nothing if there is none to be had."""
        try:
            folder = self.folder if os.path.isdir(self.folder) else None
            path = hub.find(self.location, folder, filename, self.caller_arguments)
            return files.read_json(path) if path else {}
        except OSError as error:
            self.unreachable = error
        except files.BrokenFile:
            pass  # it is the model's, and whoever loads the model will be told
        return {}


current: Scoped[Load] = Scoped("load")


def of_class(cls: type) -> Load | None:
    """Return the load that is now building a tokenizer of this class."""
    load = current.get()
    return load if load and load.cls is cls else None

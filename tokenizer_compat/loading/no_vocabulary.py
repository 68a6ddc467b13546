"""Refuses a checkpoint that has no vocabulary, and says where to find one."""

import os
from contextlib import suppress

from ..pipeline import files
from ..upstream import hub
from ..upstream.protocols import Arguments
from .load import Load

_NOT_VOCABULARIES = ("tokenizer_config_file", "special_tokens_map_file", "added_tokens_file", "chat_template")
_ARGUMENTS = ("gguf_file", "vocab", "tokenizer_object")


class NoVocabulary(OSError, ValueError):
    """A checkpoint has no file to build a tokenizer from. Stock raises either of these, where it raises at all."""


def refuse(load: Load) -> None:
    """Raise if the load would have to do without a vocabulary."""
    found = [path for key, path in load.files.items() if path and not key.startswith(_NOT_VOCABULARIES)]
    given = load.config | load.caller_arguments
    is_given = any(given.get(key) for key in (*_ARGUMENTS, *load.files) if not key.startswith(_NOT_VOCABULARIES))
    if not found and not is_given and load.is_all_stock and not load.traits.has_its_own_vocabulary:
        raise _error(load.name, load.read_beside("adapter_config.json"), _lacks_all(load.cls))


def refuse_bare_folder(cls: type, location: str, arguments: Arguments, cause: Exception) -> None:
    """Raise in the place of stock's error, if the folder has no file of a tokenizer at all."""
    folder = os.path.join(location, arguments.get("subfolder") or "")
    is_bare = os.path.isdir(folder) and {"tokenizer_config.json", *_wanted(cls)}.isdisjoint(os.listdir(folder))
    if is_bare and not isinstance(cause, NoVocabulary) and not any(map(arguments.get, _ARGUMENTS)):
        raise _error(location, {}, _lacks_all(cls)) from cause


def refuse_adapter(location: str, arguments: Arguments, cause: Exception) -> None:
    """Raise in the place of stock's error, if the checkpoint is an adapter with no tokenizer of its own."""
    folder = os.path.join(location, arguments.get("subfolder") or "") if os.path.isdir(location) else None
    adapter: Arguments = {}
    with suppress(files.BrokenFile, OSError):
        path = None if isinstance(cause, NoVocabulary) else hub.find(location, folder, "adapter_config.json", arguments)
        own = ("tokenizer_config.json", "tokenizer.json")
        if path and not any(hub.find(location, folder, name, arguments) for name in own):
            adapter = files.read_json(path)
    if adapter:
        raise _error(location, adapter, "it has no tokenizer files") from cause


def _wanted(cls: type) -> list[str]:
    return list(dict.fromkeys(["tokenizer.json", *cls.vocab_files_names.values()]))  # type: ignore[attr-defined]


def _lacks_all(cls: type) -> str:
    return f"it has none of {', '.join(_wanted(cls))}"


def _error(name: str, adapter: Arguments, cause: str) -> NoVocabulary:
    base = adapter.get("base_model_name_or_path")
    advice = f"It is an adapter: load the tokenizer of its base, {base}" if base else "Save a tokenizer into it"
    return NoVocabulary(f"{name} has no vocabulary: {cause}. {advice}.")

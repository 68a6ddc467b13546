"""Which checkpoints the entries of TOKENIZER_COMPAT_SKIP name."""

import glob
import os
from fnmatch import fnmatchcase

from ..upstream import hub


def names(entry: str, location: str, folder: str) -> bool:
    """Whether an entry names the checkpoint, by its Hub name or by its folder. `location` is what a load is given."""
    if any(
        fnmatchcase(name.casefold(), entry.casefold().rstrip("/"))
        for name in (hub.name_behind(location) or location, location)
    ):
        return True
    path = os.path.realpath(os.path.expanduser(entry))
    folders = {os.path.realpath(each) for each in (location, folder) if os.path.isdir(each)}
    return any(each == path or fnmatchcase(each, path) for each in folders)


def entry_for(location: str) -> str:
    """Return an entry that names this checkpoint from any working directory."""
    path = os.path.realpath(location) if os.path.isdir(location) else location
    return glob.escape(path).replace(",", "?") if "," in path or "*" in path or "?" in path else path

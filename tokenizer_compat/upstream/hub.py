"""Finds a checkpoint's files, and its name, whether it is a folder or on the Hub."""

import os
import re

from .protocols import Arguments

_SNAPSHOT = re.compile(r"(?:^|[/\\])models--([^/\\]+)[/\\]snapshots[/\\]([^/\\]+)")


def name_behind(path: str) -> str | None:
    """Return the Hub name of a folder in the cache, such as models--org--name/snapshots/SHA. vLLM loads by those."""
    found = _SNAPSHOT.search(os.path.realpath(path) if os.path.isdir(path) else path)
    return found[1].replace("--", "/") if found else None


def find(location: str, folder: str | None, filename: str, arguments: Arguments | None = None) -> str | None:
    """Return the path of a checkpoint's file, which is downloaded if it is on the Hub, or None if there is none.

    `folder` is where its other files lie. If that is a snapshot, the file is taken from the same commit. `arguments`
    are those of the load. It raises OSError where the Hub cannot be asked.
    """
    if folder and os.path.isfile(path := os.path.join(folder, filename)):
        return path
    if os.path.exists(location):
        return None
    from huggingface_hub import errors, hf_hub_download

    where = {
        key: value for key, value in (arguments or {}).items() if key in ("cache_dir", "local_files_only", "token")
    }
    if snapshot := _SNAPSHOT.search(folder or ""):
        where |= {
            "revision": snapshot[2],
            "subfolder": snapshot.string[snapshot.end() + 1 :].replace(os.sep, "/") or None,
        }
    try:
        return str(hf_hub_download(location, filename, **where))
    except errors.LocalEntryNotFoundError as error:
        raise OSError(f"{filename} of {location} is not in the cache, and the Hub cannot be asked") from error
    except errors.EntryNotFoundError:
        return None
    except Exception as error:
        raise OSError(f"{filename} of {location} cannot be had from the Hub: {error}") from error

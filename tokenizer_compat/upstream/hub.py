"""What the layout of the Hub's cache says about a folder."""

import os
import re

_SNAPSHOT = re.compile(r"(?:^|[/\\])models--([^/\\]+)[/\\]snapshots[/\\][^/\\]+")


def name_behind(path: str) -> str | None:
    """Return the Hub name of a folder in the cache, such as models--org--name/snapshots/SHA. vLLM loads by those."""
    found = _SNAPSHOT.search(os.path.realpath(path) if os.path.isdir(path) else path)
    return found[1].replace("--", "/") if found else None

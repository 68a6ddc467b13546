"""One state of a backend, which can still encode once the backend has changed."""

import copy
import weakref
from collections.abc import Collection, Sequence

from tokenizers import Encoding, Tokenizer

from ..patching.patcher import Patcher
from ..pipeline import backends, components
from ..upstream import backend_watch, source_files
from . import settings as call_settings
from . import twins
from .settings import Settings
from .two_steps import Input

_snapshots: "weakref.WeakValueDictionary[int, Snapshot]" = weakref.WeakValueDictionary()


class Snapshot:
    """It shares the backend's model, and has the rest as JSON. It does not refer to the backend."""

    def __init__(self, backend: Tokenizer) -> None:
        self.is_current = True
        backends.cache(backend)["snapshot"] = _snapshots[id(self)] = self  # first, so that any change from now is seen
        self.vocabulary = backend_watch.memo(backend, "vocabulary", ("added_tokens", "model"))
        self.pipeline = components.read(backend)
        self.model = backend.model
        if "added" not in self.vocabulary:
            self.vocabulary["added"] = backend.get_added_tokens_decoder()
        self.added = self.vocabulary["added"]
        self._fingerprint = source_files.fingerprint(backend)
        self.times_asked = 0  # for what only whole encodings have, such as word ids

    def why_not_repeatable(self) -> str | None:
        """Return why encoding a text again later might give another result, if it might."""
        if self.pipeline["model"].get("dropout"):
            return "its model has dropout"
        is_custom = any(self.pipeline[name] == {"type": "Custom"} for name in components.COMPONENTS)
        return "a part of its pipeline is Python code" if is_custom else None

    def encode(
        self, backend: Tokenizer, settings: Settings, rows: Sequence[Input], add_special: bool
    ) -> list[Encoding]:
        """Return what the backend gave in this state."""
        if self.is_current:
            encodings = twins.encode_batch(backend, settings, rows, add_special)
            if self.is_current:  # still, whatever other threads did meanwhile
                return encodings
        twin = self.twin()
        call_settings.write(twin, settings)
        return list(twin.encode_batch(rows, add_special_tokens=add_special))

    def twin(self) -> Tokenizer:
        """Return a new backend that is in this state."""
        model, flags = self.model, self.pipeline["model"]
        if components.read_model(model) != flags:
            model = copy.deepcopy(model)
            components.write_model(model, flags)
        twin = Tokenizer(model)
        if source_files.fingerprint(twin) != self._fingerprint:
            raise RuntimeError("the backend was trained after this text was encoded; encode the text again")
        components.write(twin, self.pipeline)
        twin.add_tokens([token for _, token in sorted(self.added.items())])
        return twin


def keep_fresh(patcher: Patcher) -> None:
    """See to it that no snapshot is current once its backend has changed, or the fix has detached."""
    backend_watch.start(patcher, _on_change)
    backend_watch.watch_components(patcher, _outdate_all)
    patcher.on_detach(_outdate_all)


def of(backend: Tokenizer) -> Snapshot:
    """Return the snapshot of the backend as it is now."""
    found: Snapshot | None = backends.cache(backend).get("snapshot")
    return found if found and found.is_current else Snapshot(backend)


def _on_change(backend: Tokenizer | None, parts: Collection[backend_watch.What]) -> None:
    if backend is None:
        _outdate_all()
    elif set(parts) != {"decoder"} and (found := backends.cache(backend).get("snapshot")):
        found.is_current = False


def _outdate_all() -> None:
    for reference in _snapshots.valuerefs():
        if (found := reference()) is not None:
            found.is_current = False

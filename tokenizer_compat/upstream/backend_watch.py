"""Notices each change to a backend, however it is made, and drops what had been worked out from the old state."""

from collections.abc import Callable, Collection
from functools import partial
from types import GetSetDescriptorType
from typing import Any, Literal, get_args

from tokenizers import Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

from ..patching.patcher import Function, Patcher
from ..pipeline import backends

What = Literal["added_tokens", "model", "normalizer", "pre_tokenizer", "post_processor", "decoder"]
EVERYTHING: tuple[What, ...] = get_args(What)
# The backend is None where the change is to something that several backends may share.
Listener = Callable[["Tokenizer | None", Collection[What]], None]


class _Watch:
    def __init__(self) -> None:
        self.listeners: list[Listener] = []
        self.era: object = None  # is renewed at a change that may reach any backend. None while nothing is watched.


class Memo(dict[str, Any]):
    """What has been worked out from some parts of one backend."""

    def __init__(self, parts: Collection[What]) -> None:
        self.parts, self.era = frozenset(parts), _watch.era


_watch = _Watch()


def start(patcher: Patcher, listener: Listener | None = None) -> None:
    """Watch every backend until the fix detaches, and call `listener` after each change."""
    patcher.share("backend_watch", _attach)
    if listener and not is_listening(listener):
        _watch.listeners.append(listener)
        patcher.on_detach(partial(_watch.listeners.remove, listener))


def watch_components(patcher: Patcher, action: Callable[[], None]) -> None:
    """Call `action` after any model, normalizer, pre-tokenizer or post-processor has been changed in place."""

    def changing(stock: Function, /, *args: Any) -> None:
        try:
            stock(*args)
        finally:
            action()

    modules = (models, normalizers, pre_tokenizers, processors)
    for cls in {cls for module in modules for cls in vars(module).values() if isinstance(cls, type)}:
        for name, stock in list(vars(cls).items()):
            if name == "__setitem__":
                patcher.wrap(cls, name, changing, always=True)
            elif type(stock) is GetSetDescriptorType and not name.startswith("_"):
                patcher.replace(cls, name, property(stock.__get__, partial(changing, stock.__set__), doc=stock.__doc__))


def is_listening(listener: Listener) -> bool:
    return listener in _watch.listeners


def memo(backend: Tokenizer, name: str, parts: Collection[What]) -> Memo:
    """Return the backend's memo of this name, which is a new and empty one once any of the parts has changed."""
    cache = backends.cache(backend)
    found: Memo | None = cache.get(name)
    if found is None or found.era is not _watch.era or found.era is None:
        found = cache[name] = Memo(parts)
    return found


def _attach(patcher: Patcher) -> None:
    for name in ("add_tokens", "add_special_tokens"):
        patcher.wrap(Tokenizer, name, partial(_changing, ["added_tokens"], False), always=True)
    patcher.wrap(Tokenizer, "__setstate__", partial(_changing, EVERYTHING, False), always=True)
    for name in ("train", "train_from_iterator"):
        patcher.wrap(Tokenizer, name, partial(_changing, ["model", "added_tokens"], True), always=True)
    for part in EVERYTHING[1:]:
        _watch_attribute(patcher, Tokenizer, part, part)
    for name in ("replacement", "prepend_scheme"):
        _watch_attribute(patcher, decoders.Metaspace, name, "decoder")
    for name in ("prefix", "cleanup"):
        _watch_attribute(patcher, decoders.WordPiece, name, "decoder")
    _watch.era = object()
    patcher.on_detach(partial(setattr, _watch, "era", None))


def _watch_attribute(patcher: Patcher, cls: type, name: str, what: What) -> None:
    stock = vars(cls)[name]
    setter = partial(_changing, [what], cls is not Tokenizer, stock.__set__)
    patcher.replace(cls, name, property(stock.__get__, setter, doc=stock.__doc__))


def _changing(
    parts: Collection[What], is_shared: bool, stock: Function, target: Any, /, *args: Any, **kwargs: Any
) -> Any:
    try:
        return stock(target, *args, **kwargs)
    finally:
        if is_shared:
            _watch.era = _watch.era and object()
        else:
            cache = backends.cache(target)
            for name, found in cache.copy().items():
                if isinstance(found, Memo) and not found.parts.isdisjoint(parts):
                    cache.pop(name, None)
        for listener in tuple(_watch.listeners):
            listener(None if is_shared else target, parts)

"""Replaces attributes on behalf of one fix, and puts them back."""

from collections.abc import Callable
from types import ModuleType
from typing import Any

import wrapt

from . import scope

Args = tuple[Any, ...]
Kwargs = dict[str, Any]
Wrapped = Callable[..., Any]
Wrapper = Callable[[Wrapped, Any, Args, Kwargs], Any]

_ABSENT = object()
_undo: list[tuple["Patcher", Callable[[], object]]] = []


class Patcher:
    def __init__(self, fix: str) -> None:
        self.fix = fix
        self.attached = True

    def is_on(self) -> bool:
        return self.attached and scope.is_on(self.fix)

    def on_detach(self, action: Callable[[], object]) -> None:
        _undo.append((self, action))

    def replace(self, owner: Any, name: str, new: Any) -> None:
        """If another library wraps `new` later, detaching leaves it there, so it must heed `attached` itself."""
        old = vars(owner).get(name, _ABSENT)

        def restore() -> None:
            if vars(owner).get(name) is not new:
                return
            if old is _ABSENT:
                delattr(owner, name)
            else:
                setattr(owner, name, old)

        setattr(owner, name, new)
        self.on_detach(restore)

    def wrap(self, cls: type, name: str, wrapper: Wrapper, *, always: bool = False) -> None:
        """Wrap a method where it is defined. `always` is for wrappers that act inside `disabled()` too."""
        owner = definer(cls, name)
        enabled = (lambda: self.attached) if always else self.is_on
        self.replace(owner, name, wrapt.FunctionWrapper(vars(owner)[name], wrapper, enabled))

    def wrap_function(self, module: ModuleType, name: str, wrapper: Wrapper) -> None:
        self.replace(module, name, wrapt.FunctionWrapper(getattr(module, name), wrapper, self.is_on))

    def wrap_json_load(self, module: ModuleType, wrapper: Wrapper) -> None:
        """Wrap `json.load` as one module sees it, leaving it alone for all others."""
        view = ModuleType("json")
        seen = module.json
        vars(view).update(
            __getattr__=lambda name: getattr(seen, name),
            load=wrapt.FunctionWrapper(lambda *args, **kwargs: seen.load(*args, **kwargs), wrapper, self.is_on),
        )
        self.replace(module, "json", view)


def definer(cls: type, name: str) -> type:
    for base in cls.__mro__:
        if name in vars(base):
            return base
    raise AttributeError(f"{cls.__name__} has no {name}")


def detach(*patchers: Patcher) -> None:
    """Undo in the reverse order of patching, since two fixes may have wrapped one attribute."""
    for patcher in patchers:
        patcher.attached = False
    actions = [action for patcher, action in _undo if not patcher.attached]
    _undo[:] = [entry for entry in _undo if entry[0].attached]
    for action in reversed(actions):
        action()

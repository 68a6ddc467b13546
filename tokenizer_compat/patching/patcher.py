"""Replaces attributes on behalf of one fix, and puts them back."""

import threading
from collections.abc import Callable
from functools import partial, reduce, wraps
from types import FunctionType, MethodDescriptorType, ModuleType
from typing import Any

from . import outcomes, scope, state

Function = Callable[..., Any]

_ABSENT = object()
_WRAPS = "_tokenizer_compat_wraps"  # on each wrapper: the wrapper itself, and what it stands in for
_lock = threading.RLock()


class Patcher:
    """Makes the patches of one fix, or those that several fixes share."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.attached = True
        self.modules: set[str] = set()  # those that the fix has been given
        self.sharers: dict[str, Patcher] = {}  # the fixes that need this one, if it is shared
        self._wrapped: set[tuple[object, str, Function]] = set()

    def is_on(self) -> bool:
        """Whether it acts now, in this thread or task."""
        if self.sharers:
            return any(fix.is_on() for fix in list(self.sharers.values()))
        return self.attached and scope.is_on(self.name)

    def on_detach(self, action: Callable[[], object]) -> None:
        state.undo_log.append((self, action))

    def fail(self, error: Exception) -> None:
        """Detach the fix, and have `status` show why."""
        detach(self)
        outcomes.record_failure(self.name, f"{type(error).__name__}: {error}")

    def share(self, name: str, attach: Callable[["Patcher"], None]) -> "Patcher":
        """Return the patcher of a patch that several fixes need. It is made for the first, and undone with the last."""
        with _lock:
            shared = state.patchers.get(name)
            if shared is None or not shared.attached:
                shared = state.patchers[name] = Patcher(name)
                shared.sharers[self.name] = self
                attach(shared)
            shared.sharers[self.name] = self
            return shared

    def replace(self, owner: Any, name: str, new: object) -> None:
        """Set an attribute until the fix detaches.

        If another library wraps `new` meanwhile, detaching leaves both there, so `new` must heed `attached` itself.
        """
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

    def wrap(self, target: type | ModuleType, name: str, wrapper: Function, *, always: bool = False) -> None:
        """Send the calls of a method or function to `wrapper(stock, *args, **kwargs)`, while the fix is on.

        `stock` and `wrapper` both take `self` or `cls` among the arguments. `always` is for wrappers that act inside
        `disabled()` too. Wrapping the same thing again does nothing.
        """
        owner = definer(target, name) if isinstance(target, type) else target
        with _lock:
            if (owner, name, wrapper) in self._wrapped:
                return
            found = vars(owner)[name]
            stock = _unbound(found) if isinstance(owner, type) else found
            patched = disguised(self._switched(stock, wrapper, always), owner, name)
            self.replace(owner, name, classmethod(patched) if isinstance(found, classmethod) else patched)
            self._wrapped.add((owner, name, wrapper))

    def wrap_static(self, cls: type, name: str, wrapper: Function) -> None:
        """Do what `wrap` does, for a static method."""
        stock = getattr(cls, name)
        self.replace(cls, name, staticmethod(wraps(stock)(self._switched(stock, wrapper, False))))

    def wrap_as_seen(self, module: ModuleType, path: str, wrapper: Function) -> None:
        """Wrap the function or class that one module calls by a dotted path, and leave it alone for all others.

        What the path leads to is looked up at each call, so that another library's later patch still counts.
        """
        first, *rest = path.split(".")
        root = getattr(module, first)
        reduce(getattr, rest, root)  # fails now if it leads nowhere

        def patched(*args: Any, **kwargs: Any) -> Any:
            return self._switched(reduce(getattr, rest, root), wrapper, False)(*args, **kwargs)

        self.replace(module, first, _view(root, rest, patched))

    def _switched(self, stock: Function, wrapper: Function, always: bool) -> Function:
        def patched(*args: Any, **kwargs: Any) -> Any:
            acts = self.attached if always else self.is_on()
            return wrapper(stock, *args, **kwargs) if acts else stock(*args, **kwargs)

        return patched


def patcher_for(fix: str) -> Patcher:
    return state.patchers.setdefault(fix, Patcher(fix))


def detach(*patchers: Patcher) -> None:
    """Undo their patches, and the shared ones that no other fix needs, in the reverse order of patching."""
    with _lock:
        for patcher in patchers:
            patcher.attached = False
            _leave_shared_patches(patcher)
        actions = [action for patcher, action in state.undo_log if not patcher.attached]
        state.undo_log[:] = [entry for entry in state.undo_log if entry[0].attached]
        for action in reversed(actions):
            action()


def definer(cls: type, name: str) -> type:
    """Return the class, among `cls` and its bases, that defines an attribute."""
    for base in cls.__mro__:
        if name in vars(base):
            return base
    raise AttributeError(f"{cls.__name__} has no {name}")


def disguised(function: Function, owner: type | ModuleType, name: str) -> Function:
    """Give a plain function the name and signature of the attribute that it replaces.

    A plain function under that name, unlike a proxy object, is pickled, copied and weakly referenced as stock's is.
    """
    found = vars(owner)[name]
    wraps(found.__func__ if isinstance(found, classmethod) else found)(function)
    if isinstance(owner, type):
        function.__module__, function.__qualname__ = owner.__module__, f"{owner.__qualname__}.{name}"
    function.__name__ = name
    vars(function)[_WRAPS] = function, found
    return function


def without_our_wrappers(found: Any) -> Any:
    """Return what lies under the shim's own wrappers: stock's function, or another library's patch."""
    while type(found) is FunctionType and vars(found).get(_WRAPS, (None,))[0] is found:
        found = vars(found)[_WRAPS][1]
    return found


def _view(seen: ModuleType, path: list[str], patched: Function) -> object:
    """Return a module that is like `seen`, except at the end of the path."""
    if not path:
        return patched
    view, first = ModuleType(seen.__name__), path[0]
    vars(view).update({"__getattr__": partial(getattr, seen), first: _view(getattr(seen, first), path[1:], patched)})
    return view


def _leave_shared_patches(patcher: Patcher) -> None:
    for shared in list(state.patchers.values()):
        if patcher in shared.sharers.values():
            shared.sharers = {name: other for name, other in shared.sharers.items() if other is not patcher}
            if not shared.sharers:
                shared.attached = False
                _leave_shared_patches(shared)


def _unbound(found: Any) -> Function:
    """Return a function that calls a class's attribute, given the instance or the class as its first argument."""
    if type(found) in (FunctionType, MethodDescriptorType):
        return found  # type: ignore[no-any-return]
    if isinstance(found, classmethod):
        return lambda cls, /, *args, **kwargs: found.__get__(None, cls)(*args, **kwargs)
    return lambda instance, /, *args, **kwargs: found.__get__(instance, type(instance))(*args, **kwargs)

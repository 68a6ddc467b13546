"""Makes v4's tokenizer modules, and the names in them, importable again. Nothing is imported until it is asked for."""

import sys
from collections.abc import Sequence
from functools import cache, partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from ..patching import import_hook
from ..patching.patcher import Function, Patcher
from . import moved

_PLAIN_MODULES = ("convert_slow_tokenizer", "utils")
_MISSING = object()


def attach(patcher: Patcher, transformers: ModuleType) -> None:
    finder = _Finder(patcher)
    sys.meta_path.append(finder)  # last, so that it sees only the imports that would fail
    patcher.on_detach(finder.leave)
    patcher.wrap(type(transformers), "__getattr__", _package_attribute, always=True)
    for short in {short for *_, had in moved.NAMES for short in had.split()}:
        import_hook.after_import(_full(short), partial(_complete, patcher, short))


class _Finder:
    """Finds and loads the modules that v5 no longer has. Each starts out empty."""

    def __init__(self, patcher: Patcher) -> None:
        self._patcher = patcher

    def leave(self) -> None:
        if self in sys.meta_path:
            sys.meta_path.remove(self)

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        model = _model_of(name)
        return ModuleSpec(name, self, loader_state=model) if model else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        model = module.__spec__.loader_state  # type: ignore[union-attr]
        if module.__name__.endswith("_fast"):
            merged = import_module(_full(model))
            names = [name.removesuffix("Fast") + "Fast" for name in merged.__all__]
            vars(module).update(__all__=sorted(set(names)), __getattr__=partial(_forwarded, module, merged))
        else:
            vars(module)["__all__"] = [moved.BORROWED[model][0]]  # `_complete` does the rest
        self._patcher.on_detach(partial(_forget, module))


def _full(short: str) -> str:
    """Return the name of a module that the table gives in short."""
    if short.startswith("tokenizer_compat."):
        return short
    is_model = "." not in short and not short.startswith("tokenization_") and short not in _PLAIN_MODULES
    return f"transformers.models.{short}.tokenization_{short}" if is_model else f"transformers.{short}"


def _model_of(name: str) -> str | None:
    """Return the model to which a module belonged, if it is one that can be given back."""
    model = name.removeprefix("transformers.models.").partition(".")[0]
    if name == f"{_full(model)}_fast" and model in moved.WITH_FAST_MODULE:
        return model
    return model if name == _full(model) and model in moved.BORROWED else None


def _complete(patcher: Patcher, short: str) -> None:
    """Give a module that has just been imported a `__getattr__` for the names that it has lost."""
    module = sys.modules[_full(short)]
    if patcher.attached:
        patcher.replace(module, "__getattr__", partial(_module_attribute, short, vars(module).get("__getattr__")))


def _module_attribute(short: str, own: Function | None, name: str) -> object:
    if own is not None:
        try:
            return own(name)
        except AttributeError:
            pass
    if (found := _find(short, name)) is _MISSING:
        raise AttributeError(f"module {_full(short)!r} has no attribute {name!r}")
    return found


def _find(short: str, name: str) -> object:
    """Return what v4 had under this name in a module, from wherever v5 has it."""
    module = sys.modules[_full(short)]
    for names, source, had in moved.NAMES:
        if name in names.split() and short in had.split():
            return getattr(import_module(_full(source)), name)
    if name.endswith("TokenizerFast") and name.removesuffix("Fast") in vars(module):
        return vars(module)[name.removesuffix("Fast")]
    if short in moved.BORROWED:
        old_class, source, new_class = moved.BORROWED[short]
        if name in (old_class, f"{old_class}Fast"):
            borrowed = getattr(import_module(_full(source)), new_class)
            return borrowed if new_class.endswith("Tokenizer") else _subclass(borrowed, short, f"{old_class}Fast")
        if name == "VOCAB_FILES_NAMES":
            return getattr(import_module(_full(source)), name)
    return _MISSING


@cache
def _subclass(generic: type, model: str, name: str) -> type:
    """Return a class of its own for one that became the generic class, of which every fast tokenizer is an instance."""
    return type(name, (generic,), {"__module__": f"{_full(model)}_fast"})


def _forwarded(module: ModuleType, merged: ModuleType, name: str) -> object:
    found = _MISSING if name.startswith("__") else getattr(merged, name, _MISSING)
    if found is _MISSING:
        raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
    return found


def _forget(module: ModuleType) -> None:
    parent, _, child = module.__name__.rpartition(".")
    if sys.modules.get(module.__name__) is module:
        del sys.modules[module.__name__]
    vars(sys.modules.get(parent, module)).pop(child, None)


def _package_attribute(stock: Function, package: ModuleType, name: str, /) -> Any:
    """Stand in for the `__getattr__` of transformers and of each model's package."""
    try:
        return stock(package, name)
    except (AttributeError, ImportError):
        found = _in_package(package.__name__, name) if "oken" in name and not _is_asked_by_transformers() else _MISSING
        if found is _MISSING:
            raise
        return found


def _in_package(package: str, name: str) -> object:
    if _model_of(f"{package}.{name}"):
        return import_module(f"{package}.{name}")
    if package == "transformers":
        borrowed = (model for model, (old, *_) in moved.BORROWED.items() if name in (old, f"{old}Fast"))
        short = moved.TOP_LEVEL.get(name) or next(borrowed, None)
    else:
        model = package.removeprefix("transformers.models.")
        short = model if model in moved.WITH_FAST_MODULE and name.endswith(("Tokenizer", "TokenizerFast")) else None
    return getattr(import_module(_full(short)), name, _MISSING) if short else _MISSING


def _is_asked_by_transformers() -> bool:
    """Whether transformers itself looks the name up, as `AutoTokenizer` does. It would then choose another class."""
    from ..upstream import callers  # not at every import of transformers

    return callers.package(skipped=("tokenizer_compat",)) == "transformers"

"""Tells how a third party's tokenizer class is written, and so what it needs.

The class itself is never patched: cloudpickle sends remote code by value, and would take the patch along.
"""

import inspect
import sys
from collections.abc import Callable, Iterable
from types import FunctionType
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from ..patching.patcher import Patcher
from ..upstream import classes

# What a subclass of BERT's Python class may set on itself, to tokenize in another way.
REPLACEABLE_PARTS = ("basic_tokenizer", "wordpiece_tokenizer")

_V5_NAMES = frozenset(("PythonBackend", "SentencePieceBackend", "TokenizersBackend"))
_ENTRY_POINTS = ("encode_plus", "batch_encode_plus", "_batch_encode_plus")
_PYTHON_HOOKS = ("_tokenize", "_convert_token_to_id", "prepare_for_tokenization", "build_inputs_with_special_tokens")


class Style(NamedTuple):
    """What is particular about one class. All is false for transformers' own."""

    # Its `_pad` or its `pad`, where they take no `padding_side`.
    before_padding_side: tuple[str, ...] = ()
    # It derives straight from `PreTrainedTokenizer`, in code that names none of v5's classes.
    is_python_for_v4: bool = False
    # Its own `decode` may take one row only.
    has_own_decode: bool = False
    # It overrides a method through which v4 sent every call, and v5 sends none.
    has_own_entry_point: bool = False
    # Its base was written in Python on v4 and is fast on v5, and it has its own of these, which only v4's used.
    python_hooks: tuple[str, ...] = ()
    # The names that its methods use, if it has such a base.
    names_used: frozenset[str] = frozenset()


_PLAIN = Style()
_styles: WeakKeyDictionary[type, Style] = WeakKeyDictionary()
_names_at_definition: WeakKeyDictionary[type, frozenset[str]] = WeakKeyDictionary()


def of(cls: type) -> Style:
    """Return the style of a class, which is worked out when it is first used."""
    if (style := _styles.get(cls)) is None:
        style = _styles[cls] = as_it_stands(cls)
    return style


def as_it_stands(cls: type) -> Style:
    """Return the style of a class that may still be gaining methods."""
    if classes.is_stock(cls):
        return _PLAIN
    foreign = [base for base in cls.__mro__ if not classes.is_stock(base) and base.__module__ != "builtins"]
    own: dict[str, Any] = {}
    for base in reversed(cls.__mro__):  # the last to define a name is the one that counts
        own = own | dict(vars(base)) if base in foreign else {k: v for k, v in own.items() if k not in vars(base)}
    stock_base = next(filter(classes.is_stock, cls.__mro__))
    named = _names_near(next(base for base in reversed(foreign) if issubclass(base, stock_base)))
    is_for_v4 = named.isdisjoint(_V5_NAMES)
    is_fast = hasattr(cls, "backend_tokenizer")
    names_fast = f"{stock_base.__name__}Fast" in named or any(base.__name__.endswith("Fast") for base in foreign)
    was_python = is_for_v4 and is_fast and not names_fast and not classes.is_generic(stock_base.__name__)
    names_used = _names_in(own.values()) if was_python else frozenset()
    hooks = [name for name in _PYTHON_HOOKS if name in own] + [name for name in REPLACEABLE_PARTS if name in names_used]
    return Style(
        before_padding_side=tuple(name for name in ("_pad", "pad") if not _takes(own.get(name), "padding_side")),
        is_python_for_v4=is_for_v4 and stock_base.__name__ in ("PreTrainedTokenizer", "PythonBackend"),
        has_own_decode=is_for_v4 and "decode" in own,
        has_own_entry_point=is_for_v4 and any(name in own and _takes(own[name], "stride") for name in _ENTRY_POINTS),
        python_hooks=tuple(hooks) if was_python else (),
        names_used=names_used,
    )


def watch(patcher: Patcher, base: type, listener: Callable[[type], None]) -> None:
    """Call `listener` with each subclass of `base`, those that exist and those that are defined later."""
    inherited = vars(base).get("__init_subclass__")

    def init_subclass(cls: type, /, **kwargs: Any) -> None:
        (inherited.__get__(None, cls) if inherited else super(base, cls).__init_subclass__)(**kwargs)  # type: ignore[arg-type]
        if patcher.attached:
            if not classes.is_stock(cls):
                _note_definition(cls)
            try:
                listener(cls)
            except Exception as error:  # this runs inside someone's class statement, which must not fail
                patcher.fail(error)

    patcher.replace(base, "__init_subclass__", classmethod(init_subclass))
    waiting: list[type] = base.__subclasses__()
    while waiting:
        listener(cls := waiting.pop())
        waiting += cls.__subclasses__()


def _note_definition(cls: type) -> None:
    """Remember the names around a class statement, for one that is in a function or says `transformers.NAME`."""
    frame = inspect.currentframe()
    while frame is not None and frame.f_globals.get("__name__") != cls.__module__:
        frame = frame.f_back
    if frame is not None:
        _names_at_definition[cls] = frozenset(frame.f_code.co_names)


def _names_near(cls: type) -> frozenset[str]:
    """Return the names that the code around a class uses. Only they tell apart two names for one of v5's classes."""
    return _names_at_definition.get(cls) or frozenset(getattr(sys.modules.get(cls.__module__), "__dict__", ()))


def _takes(method: object, keyword: str) -> bool:
    """Whether a method takes a keyword. One that cannot be inspected is trusted to."""
    if not isinstance(method, FunctionType):
        return True
    parameters = inspect.signature(method).parameters
    return keyword in parameters or any(each.kind is each.VAR_KEYWORD for each in parameters.values())


def _names_in(attributes: Iterable[object]) -> frozenset[str]:
    functions = (each.fget if isinstance(each, property) else each for each in attributes)
    codes = [function.__code__ for function in functions if isinstance(function, FunctionType)]
    for code in codes:
        codes += filter(inspect.iscode, code.co_consts)
    return frozenset(name for code in codes for name in code.co_names)

from collections.abc import Callable, Iterable
from typing import Any, SupportsIndex, final

from typing_extensions import Self

TABLE: str  # the key under which a backend's __dict__ has its table
SHORTCUTS: str  # the key under which a backend's cache has a tuple of them
SPECIAL: int
BYTE: int
ODD_FIRST: int
FOR_STOCK: int

class Table:
    """Its direct subclass must have `fill(backend, ids)`, which calls `put` for each of the ids."""

    def __new__(
        cls, backend: object, size: int, grace: int, byte_fallback: bool, strips_first_space: bool, is_bpe: bool, /
    ) -> Self: ...
    def put(self, id: int, piece: bytes, flags: int, /) -> None: ...
    def set_open(self, is_open: bool, /) -> None: ...

@final
class Method:
    def __new__(
        cls,
        stock: Callable[..., Any],  # gets every call that is declined
        *,
        first_name: str,  # of the parameter that takes the ids
        skipped: tuple[object, ...],  # the methods that are not called: each name, followed by stock's function
        skipped_in_backend: tuple[object, ...],
        clean_up_method: tuple[object, ...],
        clean_up_patterns: tuple[bytes, ...],  # what loses its spaces, in order
        clean_up_bpe: str,  # the attribute that, if False, keeps a BPE from cleaning up
        make_table: Callable[[Any], object],  # is called for a backend that has no open table
        convert: Callable[[Any], object],  # gives an int, a list or a numpy array of integers, or None
        unwrap: Callable[[Any], object],  # gives what lies under the shim's own wrappers
        takes_row: bool,
        takes_batch: bool,
    ) -> Method: ...
    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...

class Stream:
    """Its subclass must have `_step`, which gets every call of `step` that is declined."""

    _skips_special: bool
    _is_steady: bool
    _pending: bytes
    _held: str  # once it is set, `step` holds text back there, and `_step` must do the same
    def step(self, tokenizer: object, id: SupportsIndex | Iterable[SupportsIndex]) -> str | None: ...

@final
class Shortcut:
    """Is good until an attribute of the tokenizer, the backend or their classes is set. See encoding/shortcuts.py."""

    def __new__(cls, tokenizer: object, backend: object, recipe: tuple[object, ...], /) -> Shortcut: ...

def split_rows(ids: Any, bounds: Any, ints: tuple[int, ...], /) -> list[list[int]]:
    """Cut a buffer of uint32 into lists, at the int64 in `bounds`. Each id is taken from `ints`, if it is there."""

def place_in_rows(matrix: Any, columns: list[int], sizes: list[int], source: Any, starts: list[int] = ..., /) -> None:
    """Write `sizes[i]` values into row i, from `columns[i]` on: one int, or a buffer's uint32 from `starts[i]` on."""

def take_shortcut(tokenizer: object, text: object, options: dict[str, Any], only_ids: bool, /) -> Any:
    """Return the call's result; or None if no shortcut is good for it, or False if that one declines the text."""

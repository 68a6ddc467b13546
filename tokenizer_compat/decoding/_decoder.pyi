from collections.abc import Callable, Iterable
from typing import Any, SupportsIndex, final

TABLE: str
SPECIAL: int
BYTE: int
ODD_FIRST: int
FOR_STOCK: int

@final
class Table:
    def open(
        self,
        describe: Callable[[Any, int], tuple[bytes, int] | None],
        size: int,
        byte_fallback: bool,
        strips_first_space: bool,
        is_bpe: bool,
        /,
    ) -> None: ...
    def emptied(self) -> Table | None: ...

@final
class Method:
    active: bool
    def __new__(
        cls,
        stock: Callable[..., Any],
        *,
        first_name: str,
        takes_row: bool,
        takes_batch: bool,
        skipped: tuple[object, ...],
        skipped_in_backend: tuple[object, ...],
        skipped_clean_up: tuple[object, ...],
        array_type: type,
        as_array: Callable[[Any], Any],
    ) -> Method: ...
    def __call__(self, *args: Any, **kwargs: Any) -> Any: ...

class DecodeStream:
    def __new__(cls, ids: Iterable[int] | None = None, skip_special_tokens: bool = False) -> DecodeStream: ...
    def step(self, tokenizer: Any, id: SupportsIndex | Iterable[SupportsIndex]) -> str | None: ...

def set_table_maker(maker: Callable[[Any], Table | None] | None, /) -> None: ...
def set_stream_fallback(maker: Callable[[list[int] | None, bool], Any], /) -> None: ...
def forget_tables() -> None: ...

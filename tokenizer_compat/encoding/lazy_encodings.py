"""The encodings of a result, which the backend works out only if a program asks for them."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from tokenizers import Encoding, Tokenizer

from ..patching.patcher import Patcher
from .two_steps import Input

if TYPE_CHECKING:
    from .plan import Plan


class LazyEncodings:
    """Stands in for the list in `BatchEncoding._encodings`, which offsets, word ids and tokens are read from."""

    __slots__ = ("source",)

    source: "tuple[Plan, Tokenizer, Sequence[Input] | str] | list[Encoding]"  # what to encode, or the outcome

    def resolved(self) -> list[Encoding]:
        source = self.source
        if isinstance(source, tuple):
            plan, backend, rows = source
            rows = [rows] if isinstance(rows, str) else rows
            plan.snapshot.times_asked += 1
            source = self.source = plan.snapshot.encode(backend, plan.settings, rows, plan.add_special_tokens)
        return source

    def __bool__(self) -> bool:
        return True

    def __len__(self) -> int:
        return len(self.resolved())

    def __getitem__(self, index: int | slice) -> Any:
        return self.resolved()[index]

    def __iter__(self) -> Iterator[Encoding]:
        return iter(self.resolved())

    def __reduce__(self) -> tuple[type, tuple[list[Encoding]]]:
        return list, (self.resolved(),)  # so that a pickle holds nothing of this package


def hide(patcher: Patcher, batch_encoding: type) -> None:
    """Have the public attribute `encodings` give a real list."""
    stock = vars(batch_encoding)["encodings"]

    def encodings(result: object) -> object:
        found = stock.__get__(result)
        return found.resolved() if type(found) is LazyEncodings else found

    patcher.replace(batch_encoding, "encodings", property(encodings, doc=stock.__doc__))

"""What transformers' code sees as `self._tokenizer` during one call."""

from collections.abc import Sequence
from functools import partial
from typing import Any, cast

import wrapt
from tokenizers import Encoding, Tokenizer

from . import settings as call_settings
from . import single_bos, twins, two_steps
from .settings import Padding, Settings, Truncation
from .two_steps import Input


class CallBackend(wrapt.ObjectProxy):  # type: ignore[misc]
    """Takes the call's settings in the place of the shared backend, and encodes with them."""

    # Because the class has these names, the proxy keeps their values to itself.
    truncation: Truncation | None = None
    padding: Padding | None = None
    encode_special_tokens = False

    def __init__(self, backend: Tokenizer, bos: str | None, wants_overflow: bool, mends_windows: bool) -> None:
        """`bos` must not be added to a text that starts with it. `mends_windows` if the backend would lose some."""
        super().__init__(backend)
        self._self_shared = self.truncation, self.padding, self.encode_special_tokens = call_settings.read(backend)
        self._self_bos, self._self_wants_overflow = bos, wants_overflow
        self._self_mends_windows = mends_windows

    def enable_truncation(self, max_length: int, **options: Any) -> None:
        defaults = {"max_length": max_length, "stride": 0, "strategy": "longest_first", "direction": "right"}
        self.truncation = cast(Truncation, defaults | options)

    def no_truncation(self) -> None:
        self.truncation = None

    def enable_padding(self, **options: Any) -> None:
        self.padding = cast(Padding, {"length": None} | options)

    def no_padding(self) -> None:
        self.padding = None

    def encode(self, sequence: Input, pair: Input = None, *args: Any, **kwargs: Any) -> Encoding:
        return self.encode_batch([sequence if pair is None else (sequence, pair)], *args, **kwargs)[0]

    def encode_batch(
        self, input: Sequence[Input], is_pretokenized: bool = False, add_special_tokens: bool = True
    ) -> list[Encoding]:
        backend, bos = self.__wrapped__, self._self_bos
        settings = Settings(self.truncation, self.padding, self.encode_special_tokens)
        if bos and not (add_special_tokens and any(single_bos.starts_with(row, bos) for row in input)):
            bos = None
        options = {"is_pretokenized": is_pretokenized, "add_special_tokens": add_special_tokens}
        encodings: list[Encoding]
        mends_windows = self._self_mends_windows and settings.truncation is not None
        if settings == self._self_shared and not bos and not mends_windows:
            encodings = backend.encode_batch(input, **options)
        elif not twins.can_lend(backend):  # as on stock
            call_settings.write(backend, settings)
            if bos and not settings.splits_special_tokens and _adds(backend, bos):
                input = [single_bos.without(row, bos) for row in input]
            encodings = backend.encode_batch(input, **options)
        elif mends_windows:
            drops = [bool(bos and single_bos.starts_with(row, bos) and _adds(backend, bos)) for row in input]
            encode = partial(
                two_steps.encode, backend, settings, is_split=is_pretokenized, add_special_tokens=add_special_tokens
            )
            encodings = [encode(row, dropped=dropped) for row, dropped in zip(input, drops, strict=True)]
            two_steps.pad_alike(encodings, settings.padding)
        elif bos:
            encodings = single_bos.encode_batch(
                backend, settings, bos, input, is_pretokenized, self._self_wants_overflow
            )
        else:
            with twins.Loan(backend, settings) as twin:
                encodings = twin.encode_batch(input, **options)
        return encodings


def _adds(backend: Tokenizer, bos: str) -> bool:
    """Whether any kind of backend puts this token before a text."""
    return backend.token_to_id(bos) in backend.encode_batch([""], add_special_tokens=True)[0].ids

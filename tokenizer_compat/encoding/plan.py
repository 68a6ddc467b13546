"""What one kind of call asks for, worked out once, and the running of such calls."""

import copy
import sys
from collections.abc import Sequence
from operator import attrgetter, itemgetter
from typing import Any

from tokenizers import Encoding, Tokenizer

from .._native import SHORTCUTS
from ..patching import matrix
from ..pipeline import backends, template
from ..upstream import answers, notices
from ..upstream.protocols import Arguments
from . import engine, inputs, options, seam, single_bos, tensors, twins
from .layout import Declined, Layout
from .lazy_encodings import LazyEncodings
from .settings import Settings
from .snapshot import Snapshot
from .two_steps import Input

_read_attributes = itemgetter("model_max_length", "padding_side", "truncation_side", "split_special_tokens")
_FIELDS = {
    "input_ids": attrgetter("ids"),
    "token_type_ids": attrgetter("type_ids"),
    "attention_mask": attrgetter("attention_mask"),
    "special_tokens_mask": attrgetter("special_tokens_mask"),
    "offset_mapping": attrgetter("offsets"),
}


class Plan:
    """Raises where stock must answer: for an option that it does not cover, and for every error."""

    def __init__(self, tokenizer: Any, snapshot: Snapshot, asked: Arguments) -> None:
        given = options.with_defaults(tokenizer, asked)
        self._attributes = _read_attributes(vars(tokenizer))
        self.snapshot, self.engine = snapshot, engine.of(snapshot)
        self.add_special_tokens: bool = given["add_special_tokens"]
        self.settings, max_length = options.backend_settings(tokenizer, given)
        self._needs_one_bos = self.add_special_tokens and seam.has_one_bos(tokenizer)
        self.containers = tuple(map(copy.copy, self.containers_of(tokenizer)))
        # A text that starts with this goes to stock if it must get no second one. Otherwise the first is logged.
        bos = str(tokenizer._special_tokens_map.get("bos_token") or "") if self.add_special_tokens else ""
        is_added = bos in template.edge_tokens(snapshot.pipeline["post_processor"], "bos")
        self.bos = bos if bos and (self._needs_one_bos or is_added) else None
        self.warns_above = tokenizer.model_max_length if max_length is None and given["verbose"] else sys.maxsize
        self.keys = options.result_keys(tokenizer, given)
        self.tensors = given["return_tensors"]
        self.has_lengths = bool(given["return_length"])
        self._is_split, self._has_windows = given["is_split_into_words"], given["return_overflowing_tokens"]
        needs_backend = "offset_mapping" in self.keys or self._is_split or self._has_windows
        self._is_lazy = not needs_backend and not snapshot.why_not_repeatable()
        self._fits_engine = self._is_lazy and not self.settings.splits_special_tokens
        self.layouts: dict[int, Layout | None] = {}  # for one text and for a pair, once there is an engine
        self.result_class = sys.modules["transformers.tokenization_utils_base"].BatchEncoding

    def containers_of(self, tokenizer: Any) -> tuple[object, ...]:
        """Return the attributes that the plan rests on and that a program can change in place."""
        if self._needs_one_bos or self.settings.padding:
            return tokenizer.model_input_names, tokenizer._special_tokens_map
        return (tokenizer.model_input_names,)

    def fits(self, tokenizer: Any) -> bool:
        return (
            self._attributes == _read_attributes(vars(tokenizer))
            and self.containers == self.containers_of(tokenizer)
            and self._needs_one_bos == (self.add_special_tokens and seam.has_one_bos(tokenizer))
        )

    def run(self, tokenizer: Any, text: Any, text_pair: object) -> Any:
        """Return the `BatchEncoding` for a text or a batch, with or without pairs."""
        backend = tokenizer._tokenizer
        texts, is_batch = (
            inputs.of_words(tokenizer, text, text_pair) if self._is_split else inputs.of_texts(text, text_pair)
        )
        if (bos := self.bos) and any(single_bos.starts_with(each, bos) for each in texts[0]):
            if self._needs_one_bos:
                raise Declined
            notices.second_bos(tokenizer, bos)
            self.bos = None
            backends.cache(backend).pop(SHORTCUTS, None)  # so that they stop declining such texts
        rows: Sequence[Input] = texts[0] if len(texts) == 1 else list(zip(*texts, strict=True))
        encodings: LazyEncodings | list[Encoding] = LazyEncodings()
        data, samples = self._by_engine(backend, texts) if self._fits_engine else None, None
        if data is None:
            is_lazy = self._is_lazy and self.snapshot.times_asked < 2  # or the program would pay for both
            how = {"only_ids": is_lazy, "is_split": self._is_split}
            encoded = twins.encode_batch(backend, self.settings, rows, self.add_special_tokens, **how)
            if self._has_windows:
                windows = [[each, *each.overflowing] for each in encoded]
                encoded = [window for of_row in windows for window in of_row]
                samples = [i for i, of_row in enumerate(windows) for _ in of_row]
            data = {key: list(map(_FIELDS[key], encoded)) for key in self.keys}
            encodings = encodings if is_lazy else encoded
        if isinstance(encodings, LazyEncodings):
            encodings.source = self, backend, rows

        ids = data["input_ids"]
        if (max(map(len, ids)) if type(ids) is list else ids.shape[1]) > self.warns_above:
            too_long = next(row for row in ids if len(row) > self.warns_above)
            tokenizer._eventual_warn_about_too_long_sequence(too_long, None, True)
        if self.has_lengths:
            data["length"] = list(map(len, ids))
        if samples:
            data["overflow_to_sample_mapping"] = samples
        elif not is_batch and self.tensors is None:
            data = {key: value if key == "length" else value[0] for key, value in data.items()}
        result = object.__new__(self.result_class)
        result.data, result._encodings, result._n_sequences = data, encodings, len(texts)
        return result if self.tensors is None else tensors.convert(result, self.tensors)

    def tokens(self, tokenizer: Any, text: str) -> list[str]:
        """Return the tokens of one text, for a plan that adds no special tokens."""
        backend = tokenizer._tokenizer
        ids = found["input_ids"][0] if self._fits_engine and (found := self._by_engine(backend, [[text]])) else None
        if ids and len(ids) > 1 and self.snapshot.added.keys().isdisjoint(ids):  # an added token shows as it was typed
            tokens = answers.tokens_of(backend, ids)
        else:
            tokens = twins.encode_batch(backend, self.settings, [text], False)[0].tokens
        if len(tokens) > self.warns_above:
            tokenizer._eventual_warn_about_too_long_sequence(tokens, None, True)
        return tokens

    def _by_engine(self, backend: Tokenizer, texts: list[list[str]]) -> dict[str, Any] | None:
        if not self.engine.encode:
            for column in texts:
                self.engine.count(self.snapshot, backend, column)
        if not self.engine.encode or (layout := self._layout(backend, len(texts))) is None:
            return None
        try:
            if self.tensors is not None and self.settings.padding:
                return layout.as_arrays(list(map(self.engine.flat, texts)), self.keys)
            return layout.as_lists(list(map(self.engine.rows, texts)), self.keys)
        except (Declined, ValueError):  # such as a text past the limits of its regex engine
            return None

    def _layout(self, backend: Tokenizer, n_sequences: int) -> Layout | None:
        if n_sequences not in self.layouts:
            self.layouts[n_sequences] = None
            cuts_early = n_sequences == 2 and self.settings.truncation and matrix.holds("overflow_windows")
            if not cuts_early:
                row = "a" if n_sequences == 1 else ("a", "a")
                (example,) = twins.encode_batch(backend, Settings(), [row], self.add_special_tokens)
                self.layouts[n_sequences] = Layout.like(example, self.settings)
        return self.layouts[n_sequences]

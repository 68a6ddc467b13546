"""v4's methods that make a model's input from ids. Where the special tokens go is asked of the post-processor."""

from functools import cache
from typing import Any, NamedTuple

from tokenizers import Encoding, Tokenizer, models
from transformers.tokenization_utils_base import BatchEncoding, TruncationStrategy, logger

from ..patching.patcher import Function
from ..pipeline import backends
from .protocols import AnyTokenizer, Encoded, Ids
from .restoring import python_method

_PROBE_ID = 2**32 - 1  # which no vocabulary reaches


class _Input(NamedTuple):
    ids: Ids
    type_ids: Ids
    special_tokens_mask: Ids


def build_inputs_with_special_tokens(self: AnyTokenizer, token_ids_0: Ids, token_ids_1: Ids | None = None) -> Ids:
    """Return the ids of one sequence, or of a pair, with the special tokens that encoding them would add."""
    return _post_processed(self, token_ids_0, token_ids_1).ids


def create_token_type_ids_from_sequences(self: AnyTokenizer, token_ids_0: Ids, token_ids_1: Ids | None = None) -> Ids:
    """Return the type id of each token that `build_inputs_with_special_tokens` gives."""
    return _post_processed(self, token_ids_0, token_ids_1).type_ids


def get_special_tokens_mask(
    stock: Function,
    tokenizer: AnyTokenizer,
    /,
    token_ids_0: Ids,
    token_ids_1: Ids | None = None,
    already_has_special_tokens: bool = False,
) -> Any:
    """Mark the special tokens that would be added, which v5 refuses to do for a fast tokenizer."""
    if already_has_special_tokens or not hasattr(tokenizer, "backend_tokenizer"):
        return stock(tokenizer, token_ids_0, token_ids_1, already_has_special_tokens)
    if type(tokenizer).build_inputs_with_special_tokens is build_inputs_with_special_tokens:
        return _post_processed(tokenizer, token_ids_0, token_ids_1).special_tokens_mask
    marked = [None if ids is None else [-1] * len(ids) for ids in (token_ids_0, token_ids_1)]
    return [int(token_id != -1) for token_id in tokenizer.build_inputs_with_special_tokens(*marked)]


def truncate_sequences(
    self: AnyTokenizer,
    ids: Ids,
    pair_ids: Ids | None = None,
    num_tokens_to_remove: int = 0,
    truncation_strategy: Any = "longest_first",
    stride: int = 0,
) -> tuple[Ids, Ids | None, Ids]:
    """Return both sequences less that many ids, and the overflow. A sequence that would be emptied is left whole."""
    strategy = TruncationStrategy(truncation_strategy).value
    alone = {"only_first": ids, "only_second": pair_ids, "longest_first": ids if pair_ids is None else None}
    if (cut := alone.get(strategy)) is not None and 0 < num_tokens_to_remove >= len(cut):
        logger.error(
            f"We need to remove {num_tokens_to_remove} to truncate the input but the "
            f"{'second' if strategy == 'only_second' else 'first'} sequence has a length {len(cut)}. "
            f"It is left whole: try another strategy than {strategy}."
        )
        return ids, pair_ids, []
    truncate = python_method("truncate_sequences")
    first, second, overflow = truncate(self, ids, pair_ids, num_tokens_to_remove, strategy, stride)
    return first, second or (None if pair_ids is None else []), overflow


def prepare_for_model(
    self: AnyTokenizer,
    ids: Ids,
    pair_ids: Ids | None = None,
    add_special_tokens: bool = True,
    padding: Any = False,
    truncation: Any = None,
    max_length: int | None = None,
    stride: int = 0,
    pad_to_multiple_of: int | None = None,
    padding_side: str | None = None,
    return_tensors: Any = None,
    return_token_type_ids: bool | None = None,
    return_attention_mask: bool | None = None,
    return_overflowing_tokens: bool = False,
    return_special_tokens_mask: bool = False,
    return_offsets_mapping: bool = False,
    return_length: bool = False,
    verbose: bool = True,
    prepend_batch_axis: bool = False,
    **kwargs: Any,
) -> Encoded:
    """Truncate the ids of one sequence or of a pair, add the special tokens, and pad."""
    if return_token_type_ids and not add_special_tokens:
        raise ValueError("Asking to return token_type_ids while setting add_special_tokens to False is undefined.")
    padding, truncation, max_length, _ = self._get_padding_truncation_strategies(
        padding, truncation, max_length, pad_to_multiple_of, verbose
    )
    encoded: Encoded = python_method("prepare_for_model")(
        self,
        ids,
        pair_ids,
        add_special_tokens=add_special_tokens,
        padding=padding,
        truncation=truncation,
        max_length=max_length,
        stride=stride,
        pad_to_multiple_of=pad_to_multiple_of,
        padding_side=padding_side,
        return_token_type_ids=return_token_type_ids,
        return_attention_mask=return_attention_mask,
        return_overflowing_tokens=return_overflowing_tokens,
        return_special_tokens_mask=return_special_tokens_mask,
        return_length=return_length,
        verbose=verbose,
    )
    if return_overflowing_tokens:
        encoded = _with_overflow_keys(self, encoded, [ids, pair_ids], add_special_tokens, max_length)
    return BatchEncoding(dict(encoded), tensor_type=return_tensors, prepend_batch_axis=prepend_batch_axis)  # type: ignore[no-any-return]


def _with_overflow_keys(
    tokenizer: AnyTokenizer, encoded: Encoded, both: list[Ids | None], add_special_tokens: bool, max_length: int | None
) -> Encoded:
    """Return the result with the two keys that v5 leaves out where nothing overflows."""
    length = sum(len(ids or ()) for ids in both)
    length += tokenizer.num_special_tokens_to_add(pair=both[1] is not None) if add_special_tokens else 0
    return {"overflowing_tokens": [], "num_truncated_tokens": length - (max_length or length), **encoded}


def _post_processed(tokenizer: AnyTokenizer, first: Ids, second: Ids | None) -> _Input:
    """Run the post-processor on one probe token for each sequence, and put the sequences in the probes' places."""
    sequences = [first] if second is None else [first, second]
    backend = getattr(tokenizer, "backend_tokenizer", None)
    post_processor = backend and backends.readable(backend).post_processor
    if post_processor is None:
        layout = [(_PROBE_ID - index, index) for index in range(len(sequences))]
    else:
        probed = post_processor.process(*_probes()[: len(sequences)])
        layout = list(zip(probed.ids, probed.type_ids, strict=True))
    built = _Input([], [], [])
    for token_id, type_id in layout:
        is_special = _PROBE_ID - token_id >= len(sequences)
        run = [token_id] if is_special else sequences[_PROBE_ID - token_id]
        built.ids.extend(run)
        built.type_ids.extend([type_id] * len(run))
        built.special_tokens_mask.extend([int(is_special)] * len(run))
    return built


@cache
def _probes() -> list[Encoding]:
    backend = Tokenizer(models.WordLevel({"a": _PROBE_ID, "b": _PROBE_ID - 1}, "a"))
    return [backend.encode(word) for word in "ab"]

"""Has `train_new_from_iterator` give a tokenizer that adds its own special ids.

Stock keeps the old ids in a post-processor that is a Sequence, as Llama 3's is, and keeps pointing to the old
SentencePiece model. https://github.com/huggingface/transformers/issues/30752
"""

import inspect
from types import ModuleType
from typing import Any

from tokenizers import Tokenizer, pre_tokenizers

from ..patching import matrix
from ..patching.patcher import Function, Patcher
from ..pipeline import components, template
from ..upstream import flags, load_report, notices, source_files, stand_ins
from ..upstream.protocols import Arguments, FastTokenizer


def attach(patcher: Patcher, module: ModuleType) -> None:
    patcher.wrap(module.PreTrainedTokenizerFast, "train_new_from_iterator", _train_new_from_iterator)


def _train_new_from_iterator(stock: Function, old: FastTokenizer, /, *args: Any, **kwargs: Any) -> FastTokenizer:
    new = _retrained(stock, old, args, kwargs)
    backend = new._tokenizer
    if not isinstance(backend, Tokenizer) or not isinstance(old._tokenizer, Tokenizer):
        return new
    renames = inspect.signature(stock).bind(old, *args, **kwargs).arguments.get("special_tokens_map") or {}
    stocks_ids = backend.encode("", "").ids
    right = template.renumbered(components.read_component(old._tokenizer, "post_processor"), renames, backend)
    components.write_component(backend, "post_processor", right)
    if (padding := backend.padding) and (pad_id := backend.token_to_id(padding["pad_token"])) is not None:
        backend.enable_padding(**padding | {"pad_id": pad_id})
    if (right_ids := backend.encode("", "").ids) != stocks_ids:
        notices.changed(old, "retraining", f"has the retrained tokenizer add the ids {stocks_ids}, not {right_ids}")
    source_files.hand_down(old, new)  # which saving then finds to be stale
    if report := load_report.of(old):
        flags.follow_post_processor(new, right)
        load_report.record(new, report.copy())
    return new


def _retrained(stock: Function, old: FastTokenizer, args: tuple[Any, ...], kwargs: Arguments) -> FastTokenizer:
    """Have stock do the training. Where it cannot do without a pre-tokenizer, it is lent one that does nothing."""
    has_none = isinstance(old._tokenizer, Tokenizer) and old._tokenizer.pre_tokenizer is None
    if lends := has_none and matrix.holds("retraining_needs_a_pre_tokenizer"):
        old = stand_ins.with_backend(old, Tokenizer.from_str(old._tokenizer.to_str()))
        old._tokenizer.pre_tokenizer = pre_tokenizers.Sequence([])
    new: FastTokenizer = stock(old, *args, **kwargs)
    if lends:
        new._tokenizer.pre_tokenizer = None
    return new

"""Builds a subclass that reads its vocabulary only after the base class's `__init__`, as Baichuan's does.

That `__init__` came to need the vocabulary, to add the special tokens. Here they are added at the first use instead.
"""

import traceback
from typing import Any

from ..patching.patcher import Function, Patcher
from ..upstream import classes
from . import special_tokens
from .protocols import AnyTokenizer
from .restoring import wrap_below

_UNFINISHED = "_lacks_special_tokens"
_USES = ("__len__", "_add_tokens", "_convert_token_to_id_with_added_voc", "convert_ids_to_tokens", "save_pretrained", "tokenize")


def init(patcher: Patcher, cls: type, stock: Function, tokenizer: AnyTokenizer, /, *args: Any, **kwargs: Any) -> None:
    """Run the `__init__` of `cls`, the base class, as far as it gets without the vocabulary."""
    try:
        stock(tokenizer, *args, **kwargs)
    except (AttributeError, TypeError) as error:  # v5 gives a raw `property` for one that raises AttributeError
        callers = {frame.f_code.co_name for frame, _ in traceback.walk_tb(error.__traceback__)}
        if classes.is_stock(type(tokenizer)) or not callers >= {"_add_tokens", "get_vocab"}:
            raise
        vars(tokenizer).update({_UNFINISHED: True, "_decode_use_source_tokenizer": False})
        for name in _USES:
            wrap_below(patcher, cls, name, _once_finished)


def is_unfinished(tokenizer: AnyTokenizer) -> bool:
    return _UNFINISHED in vars(tokenizer)


def _finish(tokenizer: AnyTokenizer) -> None:
    """Add the special tokens that the base class's `__init__` could not."""
    if vars(tokenizer).pop(_UNFINISHED, False):
        try:
            tokenizer._add_tokens(special_tokens.all_special_tokens_extended(tokenizer), special_tokens=True)
        except BaseException:
            vars(tokenizer)[_UNFINISHED] = True
            raise


def _once_finished(stock: Function, tokenizer: AnyTokenizer, /, *args: Any, **kwargs: Any) -> Any:
    _finish(tokenizer)
    return stock(tokenizer, *args, **kwargs)

"""Builds a subclass that reads its vocabulary only after the base class's `__init__`, as Baichuan's does.

That `__init__` came to need the vocabulary, to add the special tokens. Here they are added at the first use instead.
"""

from typing import Any

from ..patching.patcher import Function, Patcher
from ..upstream import classes
from . import special_tokens
from .protocols import AnyTokenizer
from .restoring import wrap_below

_NOT_READY = (AttributeError, TypeError)  # v5 gives a raw `property` for one that raises AttributeError
_LAST_SET = "files_loaded"  # of the attributes that v5's `PreTrainedTokenizerBase.__init__` sets
_UNFINISHED = "_lacks_special_tokens"
_USES = (
    "__len__",
    "_add_tokens",
    "_convert_token_to_id_with_added_voc",
    "convert_ids_to_tokens",
    "save_pretrained",
    "tokenize",
)


def init(patcher: Patcher, cls: type, stock: Function, tokenizer: AnyTokenizer, /, *args: Any, **kwargs: Any) -> None:
    """Run the `__init__` of `cls`, the base class. If that fails, run it again without adding any token."""
    try:
        stock(tokenizer, *args, **kwargs)
    except _NOT_READY:
        if classes.is_stock(type(tokenizer)):
            raise
    else:
        return
    state = vars(tokenizer)
    state.update(get_vocab=dict, _add_tokens=lambda *args, **kwargs: 0)
    try:
        stock(tokenizer, *args, **kwargs)
    except _NOT_READY:
        if _LAST_SET not in state:  # after which v5 only reads `all_special_tokens`, which may not be ready either
            raise
    finally:
        del state["get_vocab"], state["_add_tokens"]
    state[_UNFINISHED] = True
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

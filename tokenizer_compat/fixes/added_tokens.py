"""Makes an added token literal text.

Stock reads its letters as byte-level spelling, so that "kuća" decodes as "ku\\x07a" and "č" takes the id of the
carriage return. https://github.com/huggingface/tokenizers/issues/1996
"""

import logging
from collections.abc import Sequence
from types import ModuleType
from typing import Any

from tokenizers import AddedToken, Tokenizer

from ..loading import load as loads
from ..loading import seam
from ..patching.patcher import Function, Patcher
from ..upstream.protocols import FastTokenizer
from ..vocabulary import added_tokens

logger = logging.getLogger("tokenizer_compat")

_CONSTRUCTING = "_is_being_constructed"


def attach(patcher: Patcher, module: ModuleType) -> None:
    fast_class = module.PreTrainedTokenizerFast
    patcher.wrap(fast_class, "__init__", _init)
    patcher.wrap(fast_class, "_add_tokens", _add_tokens)
    patcher.wrap(fast_class, "add_special_tokens", _add_special_tokens)
    seam.join(patcher, module)


def _init(stock: Function, tokenizer: FastTokenizer, /, *args: Any, **kwargs: Any) -> None:
    """Mend the tokens of a tokenizer that is constructed directly. A load has a step of its own for that."""
    vars(tokenizer)[_CONSTRUCTING] = True
    try:
        stock(tokenizer, *args, **kwargs)
    finally:
        vars(tokenizer).pop(_CONSTRUCTING, None)
    is_mendable = not loads.of_class(type(tokenizer)) and isinstance(tokenizer._tokenizer, Tokenizer)
    if is_mendable and (shared := added_tokens.mend(tokenizer._tokenizer).shared):
        logger.warning("tokenizer_compat: %s", added_tokens.shared_ids_message(shared))


def _add_tokens(
    stock: Function, tokenizer: FastTokenizer, /, new_tokens: Sequence[str | AddedToken], special_tokens: bool = False
) -> Any:
    def add_plainly(tokens: Sequence[str | AddedToken]) -> Any:
        return stock(tokenizer, tokens, special_tokens=special_tokens)

    backend = tokenizer._tokenizer
    is_replay = _CONSTRUCTING in vars(tokenizer) or loads.of_class(type(tokenizer))  # saved tokens keep their ids
    if is_replay or not isinstance(backend, Tokenizer) or not all(isinstance(t, str | AddedToken) for t in new_tokens):
        return add_plainly(new_tokens)
    added = added_tokens.add(backend, new_tokens, special_tokens, add_plainly)
    if added.left_out:
        logger.warning(
            "tokenizer_compat: not added, since the id would be shared with other text: %s. They stay ordinary "
            "pieces. A single letter can have an id if it is added before, or with, the first non-ASCII word.",
            added_tokens.listing(added.left_out),
        )
    return added.new_ids


def _add_special_tokens(stock: Function, tokenizer: FastTokenizer, /, *args: Any, **kwargs: Any) -> Any:
    """Take back the names of a call that is refused, since stock names each token before it adds any."""
    state = vars(tokenizer)
    names = {
        key: list(value) if isinstance(value, list) else value
        for key, value in state.get("_special_tokens_map", {}).items()
    }
    extra = {key: list(state[key]) for key in ("_extra_special_tokens",) if key in state}
    try:
        return stock(tokenizer, *args, **kwargs)
    except Exception:
        if "_special_tokens_map" in state:
            state.update(extra, _special_tokens_map=names)
        raise

"""Makes an added token literal text.

Stock reads its letters as byte-level spelling, so that "kuća" decodes as "ku\\x07a" and "č" takes the id of the
carriage return. https://github.com/huggingface/tokenizers/issues/1996
"""

import copy
import logging
from collections.abc import Sequence
from types import ModuleType
from typing import Any

from tokenizers import AddedToken, Tokenizer

from ..loading import load as loads
from ..loading import seam
from ..patching.patcher import Function, Patcher
from ..pipeline import backends
from ..upstream import notices
from ..upstream.protocols import FastTokenizer
from ..vocabulary import added_tokens, spacing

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
    backend = None if loads.of_class(type(tokenizer)) else backends.inner(tokenizer._tokenizer)
    if backend and (shared := added_tokens.mend(backend).shared):
        logger.warning("tokenizer_compat: %s", added_tokens.shared_ids_message(shared))


def _add_tokens(
    stock: Function, tokenizer: FastTokenizer, /, new_tokens: Sequence[str | AddedToken], special_tokens: bool = False
) -> Any:
    def add_plainly(tokens: Sequence[str | AddedToken]) -> Any:
        return stock(tokenizer, tokens, special_tokens=special_tokens)

    backend = backends.inner(tokenizer._tokenizer)
    is_replay = _CONSTRUCTING in vars(tokenizer) or loads.of_class(type(tokenizer))  # saved tokens keep their ids
    if is_replay or backend is None or not all(isinstance(token, str | AddedToken) for token in new_tokens):
        return add_plainly(new_tokens)
    with backends.lock(backend):
        before = _flags_of_those_present(backend, new_tokens)
        added = added_tokens.add(backend, new_tokens, special_tokens, add_plainly)
        after = _flags_of_those_present(backend, list(before))
        last = {str(token): token for token in new_tokens}
        reflagged = [content for content, flags in before.items() if after[content] != flags]
        if reflagged := reflagged + [str(token) for token in new_tokens if last[str(token)] != token]:
            added_tokens.settle_flags(backend, reflagged, tokenizer.all_special_tokens)
    if added.left_out:
        logger.warning(
            "tokenizer_compat: not added, since the id would be shared with other text: %s. They stay ordinary "
            "pieces. A single letter can have an id if it is added before, or with, the first non-ASCII word.",
            added_tokens.listing(added.left_out),
        )
    if word := spacing.first_respaced(backend):
        notices.changed(tokenizer, "added_tokens", f"moves the spaces in {f'a {word} b{word}c'!r}, with other ids")
    if added.letters:
        logger.warning("tokenizer_compat: %s", added_tokens.letter_ids_message(backend, added.letters))
    return added.new_ids


def _flags_of_those_present(backend: Tokenizer, tokens: Sequence[str | AddedToken]) -> dict[str, AddedToken]:
    known = {content for content in map(str, tokens) if backend.token_to_id(content) is not None}
    added = backend.get_added_tokens_decoder().values() if known else ()
    return {token.content: token for token in added if token.content in known}


def _add_special_tokens(stock: Function, tokenizer: FastTokenizer, /, *args: Any, **kwargs: Any) -> Any:
    """Take back the names of a call that is refused, since stock names each token before it adds any."""
    state = vars(tokenizer)
    if (backend := backends.inner(state.get("_tokenizer"))) is None:
        return stock(tokenizer, *args, **kwargs)
    with backends.lock(backend):
        before: dict[str, Any] = {
            key: copy.copy(state[key]) for key in ("_special_tokens_map", "_extra_special_tokens") if key in state
        }
        listed = before["_special_tokens_map"].get("additional_special_tokens")
        before["_special_tokens_map"] |= {"additional_special_tokens": list(listed)} if listed is not None else {}
        try:
            return stock(tokenizer, *args, **kwargs)
        except Exception:
            state.update(before)
            raise

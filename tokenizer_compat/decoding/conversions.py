"""Faster forms of `len` and of the methods that convert between ids, tokens and text. Stock gets the odd cases."""

from functools import partial
from typing import Any

from tokenizers import Tokenizer

from ..patching import matrix
from ..patching.patcher import Function, Patcher, definer, disguised
from ..upstream import answers, backend_watch, classes

_FEW = 12  # tokens, up to which remembering gains nothing
_ODD = (KeyError, TypeError, OverflowError)


def attach(patcher: Patcher, fast_class: type, decode: Function) -> None:
    """`decode(tokenizer, ids, clean_up_tokenization_spaces=False)` gives the backend's text, or None."""
    makers: dict[str, Function] = {
        "convert_ids_to_tokens": _ids_to_tokens,
        "convert_tokens_to_ids": partial(_tokens_to_ids, fast_class._convert_token_to_id_with_added_voc),  # type: ignore[attr-defined]
        "convert_tokens_to_string": partial(_tokens_to_string, decode),
        "get_vocab": _vocabulary,
    }
    if matrix.stock_does("lists_the_vocabulary_to_count_it", "tokenizers"):
        makers["__len__"] = _length
    for name, make in makers.items():
        if classes.is_unpatched(fast_class, name):
            owner = definer(fast_class, name)
            patcher.replace(owner, name, disguised(make(vars(owner)[name]), owner, name))


def _is_plain(tokenizer: Any, method: str) -> bool:
    """Whether the tokenizer has a real backend, with stock's own method of this name."""
    backend = getattr(tokenizer, "_tokenizer", None)
    return type(backend) is Tokenizer and method not in vars(backend)


def _ids_to_tokens(stock: Function) -> Function:
    def convert(self: Any, ids: Any, skip_special_tokens: bool = False) -> Any:
        if type(ids) is int:
            return self._tokenizer.id_to_token(ids)
        is_array = getattr(ids, "ndim", 0) == 1 and hasattr(ids, "tolist")
        if is_array or type(ids) is list:
            row = ids.tolist() if is_array else ids
            try:
                if skip_special_tokens:
                    skipped = set(self.all_special_ids)
                    row = row if skipped.isdisjoint(row) else [i for i in row if i not in skipped]
                if len(row) > _FEW and _is_plain(self, "id_to_token"):
                    return answers.tokens_of(self._tokenizer, row)
                return list(map(self._tokenizer.id_to_token, row))
            except _ODD:
                pass
        return stock(self, ids, skip_special_tokens)

    return convert


def _tokens_to_ids(stock_look_up: Function, stock: Function) -> Function:
    def convert(self: Any, tokens: Any) -> Any:
        look_up = getattr(self, "_convert_token_to_id_with_added_voc", None)
        if type(tokens) is str and look_up:
            return look_up(tokens)
        is_many = type(tokens) is list and len(tokens) > _FEW
        if is_many and getattr(look_up, "__func__", None) is stock_look_up and _is_plain(self, "token_to_id"):
            try:
                return answers.ids_of(self._tokenizer, tokens)
            except _ODD:
                pass
        return stock(self, tokens)

    return convert


def _tokens_to_string(decode: Function, stock: Function) -> Function:
    def convert(self: Any, tokens: Any) -> Any:
        if type(tokens) is list and len(tokens) > _FEW and _is_plain(self, "token_to_id"):
            try:
                ids = answers.ids_that_give(self._tokenizer, tokens)
            except _ODD:
                return stock(self, tokens)
            if (text := decode(self, ids, clean_up_tokenization_spaces=False)) is not None:
                return text
        decoder = self.backend_tokenizer.decoder  # once, since each look at it makes an object
        return stock(self, tokens) if decoder is None else decoder.decode(tokens)

    return convert


def _length(stock: Function) -> Function:
    def length(self: Any) -> Any:
        if not _is_plain(self, "get_vocab_size"):
            return stock(self)
        memo = backend_watch.memo(self._tokenizer, "size", ("added_tokens", "model"))
        return memo.get("size") or memo.setdefault("size", stock(self))

    return length


def _vocabulary(stock: Function) -> Function:
    def vocabulary(self: Any) -> Any:
        """It is kept from the third time that it is asked for, since it is as large as the model."""
        if not _is_plain(self, "get_vocab"):
            return stock(self)
        memo = backend_watch.memo(self._tokenizer, "whole vocabulary", ("added_tokens", "model"))
        memo["times"] = memo.get("times", 0) + 1
        if memo["times"] < 3:
            return stock(self)
        entries: Any = memo.get("entries") or memo.setdefault("entries", stock(self))
        return entries.copy()

    return vocabulary

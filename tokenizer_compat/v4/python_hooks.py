"""Serves a subclass of a class that was written in Python on v4, such as `BertTokenizer`, and is a fast one on v5.

v5 never calls such a subclass's `_tokenize` or its other hooks, and gives the ids of the plain base class.
"""

from functools import lru_cache
from types import SimpleNamespace
from typing import Any

from transformers.tokenization_python import Trie
from transformers.utils import to_py_obj

from ..patching.patcher import Function, Patcher, definer
from ..upstream import classes
from . import arguments, from_ids, python_subclasses, routing, styles
from .protocols import AnyTokenizer
from .restoring import Computed, python_method, restore


def attach(patcher: Patcher, cls: type) -> None:
    """Patch the generic class for the hooks that `cls` has."""
    fast_class = classes.generic_base(cls)
    restore(patcher, fast_class, _tokenize, _convert_token_to_id)
    patcher.wrap(fast_class, "_encode_plus", _encode_plus)
    patcher.wrap(fast_class, "tokenize", _tokenize_with_hooks)
    for name in ("decoder", "vocab"):  # which such a subclass sets, and the fast class has as read-only properties
        if isinstance(stock := vars(fast_class)[name], property):
            patcher.replace(fast_class, name, Computed(stock.__get__))
    if not classes.is_stock(definer(cls, "_convert_token_to_id")):
        patcher.wrap(fast_class, "convert_tokens_to_ids", _look_up)
    if _detokenizes(cls):
        patcher.wrap(fast_class, "decode", _decode)
        patcher.wrap(fast_class, "batch_decode", _batch_decode)


def _tokenize(self: AnyTokenizer, text: str, **kwargs: Any) -> list[str]:
    """Return the tokens of a text in which no added token is looked for."""
    if not vars(self).keys().isdisjoint(styles.REPLACEABLE_PARTS):
        words = self.basic_tokenizer.tokenize(text) if self.do_basic_tokenize else [text]
        return [token for word in words for token in self.wordpiece_tokenizer.tokenize(word)]
    backend = self._tokenizer
    text = backend.normalizer.normalize_str(text) if backend.normalizer else text
    words = [word for word, _ in backend.pre_tokenizer.pre_tokenize_str(text)] if backend.pre_tokenizer else [text]
    return [token.value for word in words for token in backend.model.tokenize(word)]


def _convert_token_to_id(self: AnyTokenizer, token: str) -> int | None:
    """Return the id of a token of the model's own vocabulary, or else that of the unknown token."""
    found: int | None = self._tokenizer.model.token_to_id(token)
    return self._tokenizer.token_to_id(str(self.unk_token)) if found is None else found


def _has_hooks(tokenizer: AnyTokenizer) -> bool:
    """Whether its hooks can make a difference. One that adds what the post-processor adds makes none."""
    hooks = styles.of(type(tokenizer)).python_hooks
    hooks = tuple(name for name in hooks if name not in styles.REPLACEABLE_PARTS or name in vars(tokenizer))
    if hooks != ("build_inputs_with_special_tokens",):
        return bool(hooks)
    own, derived = tokenizer.build_inputs_with_special_tokens, from_ids.build_inputs_with_special_tokens
    return own([0]) != derived(tokenizer, [0]) or own([0], [1]) != derived(tokenizer, [0], [1])


def _detokenizes(cls: type) -> bool:
    return not classes.is_stock(definer(cls, "convert_tokens_to_string"))


def _encode_plus(stock: Function, tokenizer: AnyTokenizer, /, *args: Any, **kwargs: Any) -> Any:
    if not _has_hooks(tokenizer):
        return stock(tokenizer, *args, **kwargs)
    if kwargs.pop("return_offsets_mapping", False):
        raise NotImplementedError(f"{type(tokenizer).__name__} tokenizes in Python, and so has no offsets to return.")
    if kwargs.get("is_split_into_words"):
        return python_subclasses.in_words(python_method("_encode_plus"), tokenizer, *args, **kwargs)
    return python_method("_encode_plus")(tokenizer, *args, **kwargs)


def _tokenize_with_hooks(stock: Function, tokenizer: AnyTokenizer, /, *args: Any, **kwargs: Any) -> Any:
    return (_tokenize_in_python if _has_hooks(tokenizer) else stock)(tokenizer, *args, **kwargs)


def _tokenize_in_python(tokenizer: AnyTokenizer, /, text: str, *args: Any, **kwargs: Any) -> Any:
    """Split the text at its added tokens as v5's Python tokenizers do, and give the rest to `_tokenize`."""
    added = tokenizer.added_tokens_decoder
    ids = {token.content: token_id for token_id, token in added.items()}
    borrowed = ("split_special_tokens", "all_special_tokens", "prepare_for_tokenization", "_tokenize")
    view = SimpleNamespace(**{name: getattr(tokenizer, name) for name in borrowed})
    vars(view).update(tokens_trie=_trie(tuple(ids)), _added_tokens_encoder=ids, _added_tokens_decoder=added)
    if getattr(vars(tokenizer).get("basic_tokenizer", tokenizer), "do_lower_case", False):  # BERT's asked its part
        text = python_subclasses.lowered(tokenizer, text)
    return python_method("tokenize")(view, text, **kwargs)


@lru_cache(maxsize=8)
def _trie(tokens: tuple[str, ...]) -> Trie:
    return Trie(tokens)


def _look_up(stock: Function, tokenizer: AnyTokenizer, /, tokens: Any) -> Any:
    """Ask the subclass for the id of each token that is not an added one."""
    if "_convert_token_to_id" not in styles.of(type(tokenizer)).python_hooks:
        return stock(tokenizer, tokens)
    added = tokenizer.get_added_vocab()
    listed = [tokens] if isinstance(tokens, str) else tokens
    ids = [added[token] if token in added else tokenizer._convert_token_to_id(token) for token in listed]
    return ids[0] if isinstance(tokens, str) else ids


def _decodes_in_python(tokenizer: AnyTokenizer) -> bool:
    return bool(styles.of(type(tokenizer)).python_hooks) and _detokenizes(type(tokenizer))


def _decode(stock: Function, tokenizer: AnyTokenizer, /, token_ids: Any, *args: Any, **kwargs: Any) -> Any:
    if not _decodes_in_python(tokenizer):
        return stock(tokenizer, token_ids, *args, **kwargs)
    return arguments.decode_in_runs(tokenizer, to_py_obj(token_ids), *args, **kwargs)


def _batch_decode(stock: Function, tokenizer: AnyTokenizer, /, *args: Any, **kwargs: Any) -> Any:
    return (routing.decode_each if _decodes_in_python(tokenizer) else stock)(tokenizer, *args, **kwargs)

"""The attributes that v4's Python tokenizers had, such as `encoder` and `sp_model`, worked out for a fast one.

They are not for everyone: libraries probe for them to learn that a tokenizer is not fast, and then expect the rest.
"""

import json
from collections.abc import Callable
from typing import Any

from tokenizers import Tokenizer, models

from ..patching.patcher import Function
from ..pipeline import backends, components
from . import styles
from .protocols import AnyTokenizer


def for_subclass(stock: Function, tokenizer: AnyTokenizer, name: str, /) -> Any:
    """Stand in for `__getattr__`, for a subclass whose own methods use one of these attributes."""
    if name in _MAKERS and not _MAKERS.keys().isdisjoint(styles.of(type(tokenizer)).names_used):
        return get(stock, tokenizer, name)
    return stock(tokenizer, name)


def is_one(name: str) -> bool:
    return name in _MAKERS


def get(stock: Function, tokenizer: AnyTokenizer, name: str) -> Any:
    """Return the attribute, or leave it to stock's `__getattr__` where this kind of tokenizer had none."""
    backend = vars(tokenizer).get("_tokenizer")
    if isinstance(backend, Tokenizer):
        made = backends.cache(backend).setdefault("python_attributes", {})
        kind, make = _MAKERS[name]
        if name not in made and kind(tokenizer):
            made[name] = make(tokenizer)
        if name in made:
            return made[name]
    return stock(tokenizer, name)


def _is_bpe(tokenizer: AnyTokenizer) -> bool:
    return isinstance(tokenizer._tokenizer.model, models.BPE) and not _is_sentencepiece(tokenizer)


def _is_byte_level(tokenizer: AnyTokenizer) -> bool:
    return components.find(components.read(tokenizer._tokenizer), "decoder", "ByteLevel") is not None


def _is_wordpiece(tokenizer: AnyTokenizer) -> bool:
    return isinstance(tokenizer._tokenizer.model, models.WordPiece)


def _is_sentencepiece(tokenizer: AnyTokenizer) -> bool:
    return str(vars(tokenizer).get("vocab_file")).endswith(".model")


def _vocabulary(tokenizer: AnyTokenizer) -> dict[str, int]:
    return dict(sorted(tokenizer._tokenizer.get_vocab(with_added_tokens=False).items(), key=lambda item: item[1]))


def _byte_letters(tokenizer: AnyTokenizer) -> dict[int, str]:
    from transformers.convert_slow_tokenizer import bytes_to_unicode

    return dict(bytes_to_unicode())


def _ranks(tokenizer: AnyTokenizer) -> dict[tuple[str, ...], int]:
    merges = json.loads(tokenizer._tokenizer.model.__getstate__())["merges"]
    return {tuple(merge): rank for rank, merge in enumerate(merges)}


def _bpe(tokenizer: AnyTokenizer) -> Callable[[str], str]:
    model = tokenizer._tokenizer.model
    return lambda word: " ".join(token.value for token in model.tokenize(word))


def _basic_tokenizer(tokenizer: AnyTokenizer) -> object:
    from transformers.models.bert.tokenization_bert_legacy import BasicTokenizer

    options = ("do_lower_case", "never_split", "tokenize_chinese_chars", "strip_accents")
    return BasicTokenizer(**{name: tokenizer.init_kwargs[name] for name in options if name in tokenizer.init_kwargs})


def _wordpiece_tokenizer(tokenizer: AnyTokenizer) -> object:
    from transformers.models.bert.tokenization_bert_legacy import WordpieceTokenizer

    return WordpieceTokenizer(_vocabulary(tokenizer), tokenizer.unk_token)


def _sentencepiece(tokenizer: AnyTokenizer) -> object:
    from sentencepiece import SentencePieceProcessor

    return SentencePieceProcessor(model_file=tokenizer.vocab_file)


def _inverse(make: Callable[[AnyTokenizer], dict[Any, Any]]) -> Callable[[AnyTokenizer], object]:
    return lambda tokenizer: {value: key for key, value in make(tokenizer).items()}


# For each name: which tokenizers had it, and how it is made.
_MAKERS: dict[str, tuple[Callable[[AnyTokenizer], bool], Callable[[AnyTokenizer], object]]] = {
    "basic_tokenizer": (_is_wordpiece, _basic_tokenizer),
    "bpe": (_is_bpe, _bpe),
    "bpe_ranks": (_is_bpe, _ranks),
    "byte_decoder": (_is_byte_level, _inverse(_byte_letters)),
    "byte_encoder": (_is_byte_level, _byte_letters),
    "do_basic_tokenize": (_is_wordpiece, lambda tokenizer: tokenizer.init_kwargs.get("do_basic_tokenize", True)),
    "encoder": (_is_bpe, _vocabulary),
    "ids_to_tokens": (_is_wordpiece, _inverse(_vocabulary)),
    "sp_model": (_is_sentencepiece, _sentencepiece),
    "wordpiece_tokenizer": (_is_wordpiece, _wordpiece_tokenizer),
}

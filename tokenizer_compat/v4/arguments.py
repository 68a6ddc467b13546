"""Wrappers for the arguments that v5 renamed, dropped or no longer takes by position."""

from itertools import groupby
from typing import Any

from ..patching.patcher import Function
from ..patching.scope import Scoped
from ..upstream.protocols import Arguments
from .protocols import AnyTokenizer

_WITHOUT_EFFECT = ("use_temp_dir", "safe_serialization")  # v4's `push_to_hub` took them, and v5's does not
_wants_python_class: Scoped[bool] = Scoped("use_fast")


def decode(stock: Function, tokenizer: AnyTokenizer, /, *args: Any, **kwargs: Any) -> Any:
    """Take `clean_up_tokenization_spaces` as the third argument."""
    if len(args) == 3:
        return stock(tokenizer, *args[:2], clean_up_tokenization_spaces=args[2], **kwargs)
    return stock(tokenizer, *args, **kwargs)


def python_decode(stock: Function, tokenizer: AnyTokenizer, /, *args: Any, **kwargs: Any) -> Any:
    """Heed `spaces_between_special_tokens` in a tokenizer that is written in Python."""
    if len(args) > 3 or "spaces_between_special_tokens" in kwargs:
        return decode_in_runs(tokenizer, *args, **kwargs)
    return stock(tokenizer, *args, **kwargs)


def decode_in_runs(
    tokenizer: AnyTokenizer,
    /,
    token_ids: Any,
    skip_special_tokens: bool = False,
    clean_up_tokenization_spaces: bool | None = None,
    spaces_between_special_tokens: bool = True,
    **kwargs: Any,
) -> str:
    """Decode as v4's Python tokenizers did: an added token is its own text, and only the rest is detokenized."""
    special = set(tokenizer.all_special_tokens)
    extra = tokenizer.extra_special_tokens
    past_vocabulary = {token for token in extra if tokenizer.convert_tokens_to_ids(token) >= tokenizer.vocab_size}
    added = (tokenizer.get_added_vocab().keys() - special) | past_vocabulary
    tokens = tokenizer.convert_ids_to_tokens(token_ids, skip_special_tokens=skip_special_tokens)
    tokens = [tokens] if isinstance(tokens, str | bytes) else tokens
    kept = [token for token in tokens if not (skip_special_tokens and token in special)]
    texts: list[str] = []
    for is_added, group in groupby(kept, added.__contains__):
        run = list(group)
        texts += run if is_added else [tokenizer.convert_tokens_to_string(run)]
    text = (" " if spaces_between_special_tokens else "").join([*filter(None, texts[:-1]), *texts[-1:]])
    cleans_up = clean_up_tokenization_spaces
    if tokenizer.clean_up_tokenization_spaces if cleans_up is None else cleans_up:
        return tokenizer.clean_up_tokenization(text)
    return text


def hub_call(stock: Function, /, *args: Any, **kwargs: Any) -> Any:
    """Take `use_auth_token` for `token`. v5 would not log in with it, and would save it in the tokenizer's config."""
    if (token := kwargs.pop("use_auth_token", None)) is not None:
        if kwargs.get("token") not in (None, token):
            raise ValueError("`token` and `use_auth_token` are both specified. Give only `token`.")
        kwargs["token"] = token
    return stock(*args, **{name: value for name, value in kwargs.items() if name not in _WITHOUT_EFFECT})


def auto_from_pretrained(stock: Function, /, *args: Any, **kwargs: Any) -> Any:
    """Note `use_fast=False`, for `get_tokenizer_config` below."""
    with _wants_python_class.set(kwargs.get("use_fast") is False):
        return hub_call(stock, *args, **kwargs)


def get_tokenizer_config(stock: Function, /, *args: Any, **kwargs: Any) -> Arguments:
    """Hide the fast class of remote code that has both kinds, from a load that asked for the other one."""
    config: Arguments = stock(*args, **kwargs)
    auto_map = config.get("auto_map")
    pair = auto_map.get("AutoTokenizer") if isinstance(auto_map, dict) else auto_map
    if _wants_python_class.get() and isinstance(pair, list) and pair and pair[0]:
        return config | {"auto_map": {"AutoTokenizer": [pair[0], None]}}
    return config


def extract(stock: Function, extractor: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Return the vocabulary and the merges to a caller of `SentencePieceExtractor` that names no type of model."""
    from transformers.tokenization_utils_base import generate_merges

    if "model_type" in kwargs or (args and not isinstance(args[0], list | dict)):
        return stock(extractor, *args, **kwargs)
    vocab = {piece.piece: index for index, piece in enumerate(extractor.proto.pieces)}
    return vocab, generate_merges(vocab, *args, **kwargs)

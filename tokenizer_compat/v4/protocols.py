"""What this folder uses of a tokenizer of any kind, fast or written in Python."""

from collections.abc import Callable, MutableMapping
from typing import Any, Protocol, TypeAlias

from tokenizers import AddedToken

from ..upstream.protocols import FastTokenizer

Ids = list[int]
Token: TypeAlias = str | AddedToken
Encoded = MutableMapping[str, Any]  # a BatchEncoding


class Splitter(Protocol):
    """A `BasicTokenizer` or a `WordpieceTokenizer`."""

    def tokenize(self, text: str) -> list[str]: ...


class AnyTokenizer(FastTokenizer, Protocol):
    """A tokenizer of v5 with v4's names restored. Only a fast one has `_tokenizer`."""

    _extra_special_tokens: list[Token]
    _in_target_context_manager: bool
    extra_special_tokens: list[str]
    extra_special_tokens_ids: Ids
    added_tokens_decoder: dict[int, AddedToken]
    vocab_size: int
    vocab_file: str | None
    vocab_files_names: dict[str, str]
    do_basic_tokenize: bool
    basic_tokenizer: Splitter
    wordpiece_tokenizer: Splitter
    unk_token: str | None

    _batch_encode_plus: Callable[..., Encoded]
    _call_one: Callable[..., Encoded]
    _encode_plus: Callable[..., Encoded]
    _eventual_warn_about_too_long_sequence: Callable[[Ids, int | None, bool], None]
    _get_padding_truncation_strategies: Callable[..., tuple[Any, Any, int | None, dict[str, Any]]]
    _convert_token_to_id: Callable[[str], int | None]
    _tokenize: Callable[[str], list[str]]
    add_tokens: Callable[..., int]
    batch_encode_plus: Callable[..., Encoded]
    build_inputs_with_special_tokens: Callable[..., Ids]
    clean_up_tokenization: Callable[[str], str]
    convert_tokens_to_ids: Callable[[Any], Any]
    convert_tokens_to_string: Callable[[list[str]], str]
    create_token_type_ids_from_sequences: Callable[..., Ids]
    encode_plus: Callable[..., Encoded]
    get_special_tokens_mask: Callable[..., Ids]
    get_added_vocab: Callable[[], dict[str, int]]
    num_special_tokens_to_add: Callable[..., int]
    pad: Callable[..., Encoded]
    prepare_for_model: Callable[..., Encoded]
    tokenize: Callable[..., list[str]]
    truncate_sequences: Callable[..., tuple[Ids, Ids | None, Ids]]

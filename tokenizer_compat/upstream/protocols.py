"""What this package uses of transformers' tokenizers, whose own annotations differ from release to release."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

from tokenizers import AddedToken, Tokenizer

Arguments = dict[str, Any]  # keyword arguments, which is also what a tokenizer_config.json holds


class Codec(Protocol):
    """Any tokenizer: a fast or a slow one, or an engine's wrapper."""

    def encode(self, text: str, *args: Any, **kwargs: Any) -> list[int]: ...
    def decode(self, token_ids: Sequence[int], *args: Any, **kwargs: Any) -> str: ...


class FastTokenizer(Codec, Protocol):
    """A `PreTrainedTokenizerFast`, which v5 also calls `TokenizersBackend`."""

    SPECIAL_TOKENS_ATTRIBUTES: list[str]
    _special_tokens_map: dict[str, Any]  # each a token or None, and in v4 also the list of additional ones
    _tokenizer: Tokenizer
    init_kwargs: Arguments
    name_or_path: str
    chat_template: str | dict[str, str] | None
    model_input_names: list[str]
    model_max_length: int
    padding_side: str
    truncation_side: str
    split_special_tokens: bool
    clean_up_tokenization_spaces: bool
    bos_token: str | None
    eos_token: str | None
    sep_token: str | None
    pad_token: str | None

    @property
    def backend_tokenizer(self) -> Tokenizer: ...
    @property
    def all_special_tokens(self) -> list[str]: ...
    @property
    def special_tokens_map(self) -> dict[str, str | list[str]]: ...
    @property
    def added_tokens_decoder(self) -> dict[int, AddedToken]: ...
    @property
    def all_special_ids(self) -> list[int]: ...
    def __len__(self) -> int: ...
    def __call__(self, *args: Any, **kwargs: Any) -> Mapping[str, Any]: ...
    def convert_ids_to_tokens(self, ids: Any, skip_special_tokens: bool = False) -> Any: ...
    def get_vocab(self) -> dict[str, int]: ...
    def get_chat_template(self, chat_template: str | None = None, tools: Any = None) -> str: ...
    def apply_chat_template(self, conversation: Any, **kwargs: Any) -> Any: ...
    def save_pretrained(self, save_directory: str, **kwargs: Any) -> tuple[str, ...]: ...
    def _add_tokens(self, new_tokens: list[str | AddedToken], special_tokens: bool = False) -> int: ...
    def _convert_token_to_id_with_added_voc(self, token: str) -> int | None: ...

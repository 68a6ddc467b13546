"""The shapes of tokenizer.json's parts, as far as this package reads them."""

from typing import Literal, TypedDict

Component = Literal["normalizer", "pre_tokenizer", "post_processor", "decoder"]
Part = Literal["model", Component]


class Slot(TypedDict):
    id: str  # a special token, or "A" or "B" for a text
    type_id: int


Piece = dict[str, Slot]  # of a template, under the one key "SpecialToken" or "Sequence"


class TemplateToken(TypedDict):
    id: str
    ids: list[int]
    tokens: list[str]


class _Typed(TypedDict):
    type: str


class Step(_Typed, total=False):
    """A normalizer, pre-tokenizer, post-processor or decoder. Its type decides which keys it has."""

    # Sequence
    normalizers: list["Step"]
    pretokenizers: list["Step"]
    processors: list["Step"]
    decoders: list["Step"]
    # Replace, Split, Strip, Prepend and Precompiled
    pattern: dict[str, str]
    content: str
    behavior: str
    invert: bool
    start: int
    stop: int
    strip_left: bool
    strip_right: bool
    prepend: str
    precompiled_charsmap: str
    # Digits
    individual_digits: bool
    # ByteLevel and RobertaProcessing
    add_prefix_space: bool
    trim_offsets: bool
    use_regex: bool
    # Metaspace
    replacement: str
    prepend_scheme: str
    split: bool
    # BertNormalizer and the WordPiece decoder
    lowercase: bool | None
    strip_accents: bool | None
    handle_chinese_chars: bool | None
    clean_text: bool | None
    prefix: str
    cleanup: bool
    # TemplateProcessing, BertProcessing and RobertaProcessing
    single: list[Piece]
    pair: list[Piece]
    special_tokens: dict[str, TemplateToken]
    cls: tuple[str, int]
    sep: tuple[str, int]


class Model(_Typed, total=False):
    """A model's type and those of its flags that are set."""

    unk_token: str | None
    continuing_subword_prefix: str
    end_of_word_suffix: str
    fuse_unk: bool
    byte_fallback: bool
    ignore_merges: bool
    dropout: float
    max_input_chars_per_word: int
    unknown: list[int]  # what a Unigram makes of a character that it lacks, which shows both of its flags


class BPEModel(Model):
    """A whole BPE. Older files write each merge as one string."""

    vocab: dict[str, int]
    merges: list[str] | list[list[str]]


class Pipeline(TypedDict):
    """A tokenizer without its vocabulary."""

    model: Model
    normalizer: Step | None
    pre_tokenizer: Step | None
    post_processor: Step | None
    decoder: Step | None

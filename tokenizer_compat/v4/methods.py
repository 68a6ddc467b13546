"""v4's methods that encode text, on top of the `_encode_plus` into which v5 merged them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from transformers.tokenization_utils_base import BatchEncoding, PaddingStrategy

from ..upstream import classes
from ..upstream.protocols import Arguments
from . import styles
from .protocols import AnyTokenizer, Encoded

# What v4's methods take by position after the text, which is also the order of `__call__`.
OPTIONS = (
    "add_special_tokens padding truncation max_length stride is_split_into_words pad_to_multiple_of padding_side "
    "return_tensors return_token_type_ids return_attention_mask return_overflowing_tokens return_special_tokens_mask "
    "return_offsets_mapping return_length verbose split_special_tokens"
).split()
_STRATEGIES = {"padding": "padding_strategy", "truncation": "truncation_strategy"}  # as `_encode_plus` calls them


def encode_plus(self: AnyTokenizer, text: Any, text_pair: Any = None, *args: Any, **kwargs: Any) -> Encoded:
    """Encode one text, or one pair. It takes the options of `__call__`, and a list is never a batch."""
    options = {"split_special_tokens": self.split_special_tokens} | by_name(args, kwargs)
    if hasattr(self, "backend_tokenizer") and not isinstance(text, str | list | tuple):
        raise TypeError(f"text has to be a string or a list (got {type(text)})")
    if isinstance(text, list | tuple) and not options.get("is_split_into_words"):
        if len(text) == 2 and isinstance(text[0], str) and text_pair is None and hasattr(self, "backend_tokenizer"):
            text, text_pair = text
        else:
            return _from_tokens(self, text, text_pair, options)
    return self._encode_plus(text=text, text_pair=text_pair, **_with_strategies(self, options))


def batch_encode_plus(self: AnyTokenizer, batch_text_or_text_pairs: Any, *args: Any, **kwargs: Any) -> Encoded:
    """Encode a list of texts, or of pairs. It takes the options of `__call__`."""
    options = _with_strategies(self, {"split_special_tokens": False} | by_name(args, kwargs))
    return self._batch_encode_plus(batch_text_or_text_pairs=batch_text_or_text_pairs, **options)


def _batch_encode_plus(self: AnyTokenizer, batch_text_or_text_pairs: Any, *args: Any, **kwargs: Any) -> Encoded:
    """Encode a batch as transformers' own class does, without a subclass's `_encode_plus`, which is for one text."""
    options = by_name(args, kwargs, [_STRATEGIES.get(name, name) for name in OPTIONS])
    stock: Any = next(base for base in type(self).__mro__ if classes.is_stock(base) and "_encode_plus" in vars(base))
    if not hasattr(self, "backend_tokenizer") or styles.of(type(self)).python_hooks:
        return _row_by_row(self, stock._encode_plus, batch_text_or_text_pairs, options)
    if not isinstance(batch_text_or_text_pairs, list | tuple):
        raise TypeError(f"batch_text_or_text_pairs has to be a list or a tuple (got {type(batch_text_or_text_pairs)})")
    encoded: Encoded = stock._encode_plus(self, batch_text_or_text_pairs, **options)
    return encoded


def _call_one(self: AnyTokenizer, text: Any, text_pair: Any = None, *args: Any, **kwargs: Any) -> Encoded:
    """Hand a call's text to `encode_plus` or to `batch_encode_plus`, whichever fits."""
    options = by_name(args, kwargs)
    if not holds_several(text, options):
        return self.encode_plus(text=text, text_pair=text_pair, **options)
    return self.batch_encode_plus(batch_text_or_text_pairs=paired(text, text_pair), **options)


@contextmanager
def as_target_tokenizer(self: AnyTokenizer) -> Iterator[None]:
    """Make the calls inside encode labels, as `text_target` does."""
    getattr(self, "_switch_to_target_mode", bool)()
    self._in_target_context_manager = True
    try:
        yield
    finally:
        self._in_target_context_manager = False
        getattr(self, "_switch_to_input_mode", bool)()


def prepare_seq2seq_batch(
    self: AnyTokenizer,
    src_texts: Sequence[str],
    tgt_texts: Sequence[str] | None = None,
    max_length: int | None = None,
    max_target_length: int | None = None,
    padding: Any = "longest",
    return_tensors: Any = None,
    truncation: Any = True,
    **kwargs: Any,
) -> Any:
    """Encode source texts, with the ids of the target texts as `labels`."""
    for name in ("src_lang", "tgt_lang"):
        if (language := kwargs.pop(name, None)) and hasattr(self, name):
            setattr(self, name, language)
    options = {"padding": padding, "truncation": truncation, "return_tensors": return_tensors, **kwargs}
    encoded: Any = self(src_texts, max_length=max_length, **options)
    if tgt_texts is not None:
        with as_target_tokenizer(self):
            encoded["labels"] = self(tgt_texts, max_length=max_target_length or max_length, **options)["input_ids"]
    return encoded


def words(self: Any, batch_index: int = 0) -> Any:
    """Return the index of each token's word. This is `BatchEncoding.word_ids` under its older name."""
    return self.word_ids(batch_index)


def by_name(args: tuple[Any, ...], kwargs: Arguments, names: Sequence[str] = OPTIONS) -> Arguments:
    """Return the arguments of a call, whether they came by position, in the order of `names`, or by keyword."""
    if len(args) > len(names):
        raise TypeError(f"too many positional arguments: the last that can be given is {names[-1]}")
    return dict(**dict(zip(names, args, strict=False)), **kwargs)


def holds_several(given: Any, options: Arguments) -> bool:
    """Whether it is a batch or a pair, and not one text or the words of one."""
    if not isinstance(given, list | tuple):
        return False
    return not options.get("is_split_into_words") or (bool(given) and isinstance(given[0], list | tuple))


def paired(texts: Sequence[Any], second_texts: Sequence[Any] | None) -> Sequence[Any]:
    """Return the rows of a batch."""
    if isinstance(second_texts, str) or (second_texts is not None and len(second_texts) != len(texts)):
        raise ValueError("When `text` is a batch, `text_pair` must be a batch of the same length.")
    return texts if second_texts is None else list(zip(texts, second_texts, strict=True))


def _row_by_row(tokenizer: AnyTokenizer, encode_one: Any, rows: Sequence[Any], options: Arguments) -> Encoded:
    """Encode each row of a batch with a function that has the signature of `_encode_plus`, and pad them together."""
    padding = {
        name: options.pop(name, None) for name in ("pad_to_multiple_of", "padding_side", "return_attention_mask")
    }
    strategy, tensor_type = (
        options.pop("padding_strategy", PaddingStrategy.DO_NOT_PAD),
        options.pop("return_tensors", None),
    )
    columns: dict[str, list[Any]] = {}
    for row in rows:
        text, text_pair = row if holds_several(row, options) else (row, None)
        for key, value in encode_one(tokenizer, text, text_pair, return_attention_mask=False, **options).items():
            columns.setdefault(key, []).append(value)
    padded = tokenizer.pad(columns, padding=strategy.value, max_length=options.get("max_length"), **_given(padding))
    return BatchEncoding(dict(padded), tensor_type=tensor_type)  # type: ignore[no-any-return]


def _given(options: Arguments) -> Arguments:
    return {name: value for name, value in options.items() if value is not None}


def _with_strategies(tokenizer: AnyTokenizer, options: Arguments) -> Arguments:
    """Return the options as `_encode_plus` takes them. Two that early releases of v4 had still count."""
    padding, truncation = options.pop("padding", False), options.pop("truncation", None)
    if (strategy := options.pop("truncation_strategy", None)) and truncation is None:
        truncation = strategy
    if options.pop("pad_to_max_length", False) and padding is False:
        padding = "max_length" if options.get("max_length") else "longest"
        truncation = True if truncation is None and options.get("max_length") else truncation
    options["padding_strategy"], options["truncation_strategy"], options["max_length"], _ = (
        tokenizer._get_padding_truncation_strategies(
            padding=padding,
            truncation=truncation,
            max_length=options.get("max_length"),
            pad_to_multiple_of=options.get("pad_to_multiple_of"),
            verbose=options.get("verbose", True),
        )
    )
    return options


def _from_tokens(tokenizer: AnyTokenizer, first: Any, second: Any, options: Arguments) -> Encoded:
    """Encode a list of tokens, or of ids, as v4's Python tokenizers did."""

    def ids(given: Any) -> Any:
        tokens = tokenizer.tokenize(given) if isinstance(given, str) else given
        if not isinstance(given, str) and not (tokens and isinstance(tokens[0], str | int)):
            raise ValueError(f"Input {given} is not valid. Give a string, or a list of tokens or of ids.")
        return list(tokens) if tokens and isinstance(tokens[0], int) else tokenizer.convert_tokens_to_ids(tokens)

    options = _with_strategies(tokenizer, options)
    options |= {name: options.pop(strategy) for name, strategy in _STRATEGIES.items()}
    return tokenizer.prepare_for_model(ids(first), second and ids(second), prepend_batch_axis=True, **options)

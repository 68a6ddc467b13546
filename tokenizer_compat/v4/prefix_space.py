"""`add_prefix_space` as the argument of one call, which v4's Python tokenizers of GPT-2's kind took."""

import json
from typing import Any

from tokenizers import Encoding, Tokenizer

from ..encoding import twins
from ..patching.patcher import Function
from ..pipeline import backends, components, edits
from ..upstream import classes
from .protocols import AnyTokenizer
from .restoring import stand_in

# The classes that took it, and whether they put the space before a text that is empty or starts with whitespace too.
_ALWAYS_PREFIXES = {
    **dict.fromkeys(("CodeGenTokenizer", "GPT2Tokenizer", "WhisperTokenizer"), True),
    **dict.fromkeys(("BlenderbotTokenizer", "DebertaTokenizer", "LukeTokenizer", "RobertaTokenizer"), False),
}


def encode_plus(stock: Function, tokenizer: AnyTokenizer, /, *args: Any, **kwargs: Any) -> Any:
    """Encode with or without a space before each text, as the argument says, and keep the offsets true to the text."""
    if kwargs.get("add_prefix_space") is None or not _takes_it(tokenizer):
        return stock(tokenizer, *args, **kwargs)
    is_split = bool(kwargs.get("is_split_into_words"))
    if not kwargs.pop("add_prefix_space") and not is_split:
        return stock(_without_own_prefix(tokenizer), *args, **kwargs)

    kwargs |= dict(zip(("text", "text_pair"), args, strict=False))
    given = [kwargs["text"], kwargs.get("text_pair")]
    kwargs["text"], kwargs["text_pair"] = (_prefixed(tokenizer, texts) for texts in given)
    tensor_type = kwargs.get("return_tensors")
    encoded = stock(_without_own_prefix(tokenizer), **kwargs)

    rows = _rows(given[0], given[1], is_split)
    for encoding, row in zip(
        encoded.encodings, encoded.get("overflow_to_sample_mapping", range(len(rows))), strict=True
    ):
        _take_back_offsets(tokenizer, encoding, rows[row])
    if "offset_mapping" in encoded:
        offsets = [encoding.offsets for encoding in encoded.encodings]
        is_flat = not tensor_type and not isinstance(next(iter(encoded["input_ids"]), 0), list)
        encoded["offset_mapping"] = offsets[0] if is_flat else offsets
        encoded.convert_to_tensors(tensor_type)
    return encoded


def prepare_for_tokenization(
    self: AnyTokenizer, text: str, is_split_into_words: bool = False, **kwargs: Any
) -> tuple[str, dict[str, Any]]:
    """Return the text as it is to be tokenized, and the arguments that are left over."""
    wants_space = kwargs.pop("add_prefix_space", False) or is_split_into_words
    return _prefixed(self, text) if wants_space and _takes_it(self) else text, kwargs


def _takes_it(tokenizer: AnyTokenizer) -> bool:
    return not _ALWAYS_PREFIXES.keys().isdisjoint(classes.lineage(type(tokenizer)))


def _prefixed(tokenizer: AnyTokenizer, texts: Any) -> Any:
    """Return a text, or nested lists of texts, with the space that the tokenizer's class would put before each."""
    if isinstance(texts, list | tuple):
        return type(texts)(_prefixed(tokenizer, text) for text in texts)
    always = any(map(_ALWAYS_PREFIXES.get, classes.lineage(type(tokenizer))))
    return f" {texts}" if isinstance(texts, str) and (always or texts[:1].strip()) else texts


def _without_own_prefix(tokenizer: AnyTokenizer) -> AnyTokenizer:
    """Return the tokenizer, or a stand-in whose pipeline puts no space before the text."""
    backend = backends.readable(tokenizer._tokenizer)
    pipeline = components.read(backend)
    if not edits.adds_prefix_space(pipeline):
        return tokenizer
    twin: Tokenizer = twins.make(backend, backend.get_added_tokens_decoder())
    twin.post_processor = backend.post_processor
    splitter = edits.edited(pipeline, {"add_prefix_space": False})["pre_tokenizer"]
    components.write_component(twin, "pre_tokenizer", splitter)
    return stand_in(tokenizer, _tokenizer=twin)


def _rows(text: Any, text_pair: Any, is_split: bool) -> list[list[Any]]:
    """Return, for each row of a call, its one or two sequences. A sequence is a text, or a list of words."""

    def is_sequence(given: Any) -> bool:
        return isinstance(given, str) or (is_split and all(isinstance(word, str) for word in given))

    if is_sequence(text):
        return [[text, text_pair]]
    if text_pair is not None:
        return [list(pair) for pair in zip(text, text_pair, strict=True)]
    return [[row] if is_sequence(row) else list(row) for row in text]


def _take_back_offsets(tokenizer: AnyTokenizer, encoding: Encoding, sequences: list[Any]) -> None:
    """Move the offsets back by the space that was put before their text or word. An Encoding has no setters."""
    shifts: dict[str, int] = {}
    offsets = encoding.offsets
    for index, (sequence, word) in enumerate(zip(encoding.sequence_ids, encoding.word_ids, strict=True)):
        if sequence is not None and word is not None:
            text = sequences[sequence] if isinstance(sequences[sequence], str) else sequences[sequence][word]
            if text not in shifts:
                shifts[text] = len(_prefixed(tokenizer, text)) - len(text)
            offsets[index] = [max(edge - shifts[text], 0) for edge in offsets[index]]
    encoding.__setstate__(json.dumps(json.loads(encoding.__getstate__()) | {"offsets": offsets}).encode())

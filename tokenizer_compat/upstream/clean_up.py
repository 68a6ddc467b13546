"""When a tokenizer cleans up the spaces before punctuation.

That is for WordPiece, whose decoder invents spaces. On a BPE it deletes real ones: "n != 0" becomes "n!= 0".
https://github.com/huggingface/transformers/pull/44915
"""

from tokenizers import models

from ..pipeline import backends, recognition
from . import classes
from .protocols import Arguments, FastTokenizer

FLAG = "clean_up_tokenization_spaces"
# In the releases that have it, clean-up applies to a BPE only where this is set too.
BPE_FLAG = "clean_up_tokenization_spaces_for_bpe_even_though_it_will_corrupt_output"
# What `clean_up_tokenization` takes the spaces out of, in its order, and a text on which any other rule would show.
PATTERNS = (" .", " ?", " !", " ,", " ' ", " n't", " 'm", " 's", " 've", " 're")
SAMPLE = "a . b ? c ! d , e ' f n't 'm 's 've 're 'd 'll : ; ( g ) - h n ' t"


def cleaned(text: str) -> str:
    for pattern in PATTERNS:
        text = text.replace(pattern, pattern.replace(" ", ""))
    return text


def deletes_real_spaces(tokenizer: FastTokenizer) -> bool:
    """Whether its flag is on, over a decoder that invents no spaces."""
    return _is_on_for_a_bpe(tokenizer) and recognition.is_space_keeping_bpe(tokenizer._tokenizer)


def portable_flags(tokenizer: FastTokenizer) -> Arguments:
    """Return the config keys under which every release cleans up as this tokenizer does now."""
    if _is_on_for_a_bpe(tokenizer):
        return dict.fromkeys((FLAG, BPE_FLAG), bool(getattr(tokenizer, BPE_FLAG, True)))
    return {FLAG: bool(getattr(tokenizer, FLAG))}


def _is_on_for_a_bpe(tokenizer: FastTokenizer) -> bool:
    return (
        bool(getattr(tokenizer, FLAG, False))
        and isinstance(backends.readable(tokenizer._tokenizer).model, models.BPE)
        and not classes.traits(type(tokenizer)).always_cleans_up
    )

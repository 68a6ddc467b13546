"""Fast tokenizer classes in the ways that remote code for v4 is written."""

from transformers import PreTrainedTokenizerFast
from transformers.convert_slow_tokenizer import SLOW_TO_FAST_CONVERTERS, SpmConverter
from transformers.models.gpt2.tokenization_gpt2_fast import GPT2TokenizerFast
from transformers.tokenization_utils import PreTrainedTokenizer


class Counting(GPT2TokenizerFast):
    """It passes its files on by position, and sees each batch."""

    def __init__(self, vocab_file=None, merges_file=None, tokenizer_file=None, **kwargs):
        super().__init__(vocab_file, merges_file, tokenizer_file=tokenizer_file, **kwargs)

    def _batch_encode_plus(self, batch_text_or_text_pairs, **kwargs):
        encoded = super()._batch_encode_plus(batch_text_or_text_pairs, **kwargs)
        encoded["counts"] = [[len(ids)] for ids in encoded["input_ids"]]
        return encoded


class Pieces(PreTrainedTokenizer):
    """Only what `PiecesFast` needs in order to be converted."""

    vocab_files_names = {"vocab_file": "tokenizer.model"}  # noqa: RUF012
    vocab_size = 0

    def __init__(self, vocab_file, **kwargs):
        self.vocab_file = vocab_file
        super().__init__()

    def get_vocab(self):
        return {}


class PiecesConverter(SpmConverter):
    handle_byte_fallback = True


SLOW_TO_FAST_CONVERTERS["Pieces"] = PiecesConverter


class PiecesFast(PreTrainedTokenizerFast):
    """Like InternLM2's: it has no tokenizer.json, and registers a converter for its Python class."""

    vocab_files_names = Pieces.vocab_files_names
    slow_tokenizer_class = Pieces

    def __init__(self, vocab_file, **kwargs):
        super().__init__(vocab_file=vocab_file, **kwargs)

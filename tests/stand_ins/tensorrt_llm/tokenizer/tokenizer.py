"""As upstream: the wrapper never runs its base's `__init__`, and forwards only some attributes. Every load gets
`legacy=False`. `DecodeStream` is imported by name, and is stepped with the inner tokenizer's backend."""

from tokenizers.decoders import DecodeStream
from transformers import AutoTokenizer, PreTrainedTokenizerBase


class TokenizerBase(PreTrainedTokenizerBase):
    def __repr__(self):
        return type(self).__name__


class TransformersTokenizer(TokenizerBase):
    def __init__(self, tokenizer):
        self.tokenizer = tokenizer

    @classmethod
    def from_pretrained(cls, pretrained_model_dir, **kwargs):
        return cls(AutoTokenizer.from_pretrained(pretrained_model_dir, **kwargs))

    @property
    def name_or_path(self):
        return self.tokenizer.name_or_path

    @property
    def is_fast(self):
        return self.tokenizer.is_fast

    def encode(self, text, *args, **kwargs):
        return self.tokenizer.encode(text, *args, **kwargs)

    def decode(self, token_ids, *args, **kwargs):
        return self.tokenizer.decode(token_ids, *args, **kwargs)

    def save_pretrained(self, pretrained_model_dir, **kwargs):
        self.tokenizer.save_pretrained(pretrained_model_dir, **kwargs)

    def hf_decode_incrementally(self, token_ids, prev_text=None, states=None, *, skip_special_tokens=False):
        states = states or {"decode_stream": DecodeStream(skip_special_tokens=skip_special_tokens)}
        steps = [states["decode_stream"].step(self.tokenizer._tokenizer, token_id) for token_id in token_ids]
        return "".join(filter(None, [prev_text, *steps])), states


def load_hf_tokenizer(model_dir, **kwargs):
    sides = {"padding_side": "left", "truncation_side": "left"}
    return TransformersTokenizer.from_pretrained(model_dir, legacy=False, use_fast=True, **sides, **kwargs)

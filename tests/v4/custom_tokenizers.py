"""Tokenizer classes in the ways that remote code for v4 is written. The tests copy this file into a checkpoint too."""

import json
import os

from transformers import AddedToken, BertTokenizer, GPT2Tokenizer, PreTrainedTokenizer
from transformers.models.bert.tokenization_bert import load_vocab
from transformers.utils import PaddingStrategy


class WordsTokenizer(PreTrainedTokenizer):
    """The least that a class needs: one id for each word."""

    vocab_files_names = {"vocab_file": "words.json"}  # noqa: RUF012
    model_input_names = ["input_ids", "attention_mask"]  # noqa: RUF012

    def __init__(self, vocab_file, unk_token="<unk>", pad_token="<pad>", **kwargs):
        self.read(vocab_file)
        super().__init__(unk_token=unk_token, pad_token=pad_token, **kwargs)

    def read(self, vocab_file):
        with open(vocab_file, encoding="utf-8") as file:
            self.entries = json.load(file)

    @property
    def vocab_size(self):
        return len(self.entries)

    def get_vocab(self):
        return {self.entries[index]: index for index in range(self.vocab_size)} | self.added_tokens_encoder

    def _tokenize(self, text):
        return text.split()

    def _convert_token_to_id(self, token):
        return self.entries.index(token) if token in self.entries else 0

    def _convert_id_to_token(self, index):
        return self.entries[index]

    def convert_tokens_to_string(self, tokens):
        return "_".join(tokens)

    def save_vocabulary(self, save_directory, filename_prefix=None):
        path = os.path.join(save_directory, "words.json")
        with open(path, "w", encoding="utf-8") as file:
            json.dump(self.entries, file)
        return (path,)


class OldPadTokenizer(WordsTokenizer):
    """Like ChatGLM's: its `_pad` has no `padding_side`, and a property and a setting are named like tokens."""

    model_input_names = ["input_ids", "attention_mask", "position_ids"]  # noqa: RUF012

    def __init__(self, vocab_file, padding_side="left", start_token="<start>", **kwargs):
        super().__init__(vocab_file, padding_side=padding_side, start_token=start_token, **kwargs)
        self.start_token = start_token

    @property
    def eos_token(self):
        return "</s>"

    def build_inputs_with_special_tokens(self, token_ids_0, token_ids_1=None):
        token_ids_0.insert(0, self.convert_tokens_to_ids(self.start_token))  # in place, as ChatGLM's does
        token_ids_0 += token_ids_1 or []
        return token_ids_0

    def _pad(
        self,
        encoded_inputs,
        max_length=None,
        padding_strategy=PaddingStrategy.DO_NOT_PAD,
        pad_to_multiple_of=None,
        return_attention_mask=None,
    ):
        length = len(encoded_inputs["input_ids"])
        encoded_inputs.setdefault("attention_mask", [1] * length)
        encoded_inputs.setdefault("position_ids", list(range(length)))
        missing = max_length - length if padding_strategy == PaddingStrategy.MAX_LENGTH else 0
        for key, filler in {"input_ids": self.pad_token_id, "attention_mask": 0, "position_ids": 0}.items():
            own, padding = encoded_inputs[key], [filler] * missing
            encoded_inputs[key] = padding + own if self.padding_side == "left" else own + padding
        return encoded_inputs


class OldPublicPadTokenizer(WordsTokenizer):
    def pad(self, encoded_inputs, padding=True, max_length=None, pad_to_multiple_of=None, return_attention_mask=None):
        return super().pad(encoded_inputs, padding, max_length, 4, return_attention_mask=return_attention_mask)


class LateVocabularyTokenizer(WordsTokenizer):
    """Like Baichuan's: it reads its vocabulary after the base class's `__init__`."""

    def __init__(self, vocab_file, unk_token="<unk>", pad_token="<new>", **kwargs):
        PreTrainedTokenizer.__init__(self, unk_token=unk_token, pad_token=pad_token, **kwargs)
        self.read(vocab_file)

    @property
    def all_special_tokens(self):
        return [self.entries[0], *super().all_special_tokens[1:]]


class OwnMethodsTokenizer(WordsTokenizer):
    """Like Kimi's, it names its additional tokens and decodes one row. It also has flags, and a check on keywords."""

    def __init__(self, vocab_file, additional_special_tokens=None, **kwargs):
        self.do_lower_case = True
        self.markers = [str(token) for token in additional_special_tokens or []]
        kwargs.setdefault("mask_token", AddedToken("<mask>", single_word=True, special=True))
        super().__init__(vocab_file, additional_special_tokens=additional_special_tokens or [], **kwargs)

    def prepare_for_tokenization(self, text, is_split_into_words=False, **kwargs):
        assert not kwargs, kwargs
        return f"{text} is" if is_split_into_words else text, {}

    def decode(self, ids, **kwargs):
        return "+".join(self.convert_ids_to_tokens([int(index) for index in ids]))


class OwnEntryPointsTokenizer(WordsTokenizer):
    def encode_plus(self, text, text_pair=None, **kwargs):
        return super().encode_plus(f"the {text}", text_pair, **kwargs)

    def _batch_encode_plus(self, batch_text_or_text_pairs, **kwargs):
        return super()._batch_encode_plus([f"{text} late" for text in batch_text_or_text_pairs], **kwargs)


class FirstPiecesTokenizer(BertTokenizer):
    """Like the Chinese models that segment with jieba first: it extends a Python class's `_tokenize`."""

    def _tokenize(self, text):
        tokens = []
        for word in self.basic_tokenizer.tokenize(text):
            tokens += super()._tokenize(word)[:1]
        return tokens


class WithEndTokenizer(GPT2Tokenizer):
    def build_inputs_with_special_tokens(self, token_ids_0, token_ids_1=None):
        return [*token_ids_0, *(token_ids_1 or []), self.encoder["<|endoftext|>"]]


class OwnSplitterTokenizer(BertTokenizer):
    """Like those for molecules: it replaces parts of the Python class, and reads the vocabulary again."""

    def __init__(self, vocab_file, **kwargs):
        super().__init__(vocab_file, **kwargs)
        self.vocab = load_vocab(vocab_file)
        self.basic_tokenizer = Letters()

    def _convert_token_to_id(self, token):
        return self.vocab["?" if token == "b" else token]


class Letters:
    never_split = ()

    def tokenize(self, text, never_split=None):
        return list(text)

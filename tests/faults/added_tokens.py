"""Faults of added tokens."""

import transformers

from ..support import ids, load, round_trip


def added_words_corrupted(scratch):
    tokenizer = load("gpt2")
    tokenizer.add_tokens(["kuća"])
    return round_trip(tokenizer, "kuća") == "kuća"


def added_letters_share_ids(scratch):
    tokenizer = load("gpt2")
    tokenizer.add_tokens(["č"])
    return ids(tokenizer, "č") != ids(tokenizer, "\r")


def added_words_unmatched(scratch):
    tokenizer = load("sentencepiece", transformers.PreTrainedTokenizerFast)
    tokenizer.add_tokens(["鲸鱼"])
    return 32000 in ids(tokenizer, "大鲸鱼在")

"""Faults of added tokens, and of retraining."""

import transformers

from ..checkpoints import variant
from ..support import ids, load, round_trip
from . import crashes_with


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


def added_words_move_spaces(scratch):
    tokenizer = load("t5")
    tokenizer.add_tokens(["ferryman"])
    return round_trip(tokenizer, "the ferryman's boat") == "the ferryman's boat"


def special_token_gains_a_space(scratch):
    tokenizer = load("sentencepiece", transformers.PreTrainedTokenizerFast)
    tokenizer.add_tokens(["<dock>"], special_tokens=True)
    return round_trip(tokenizer, "a <dock> b") == "a <dock> b"


def added_twice_differs_on_reload(scratch):
    tokenizer = load("gpt2")
    tokenizer.add_tokens(["<tool>"], special_tokens=True)
    tokenizer.add_tokens(["<tool>"])
    tokenizer.save_pretrained(scratch)
    return len({each.decode([50257], skip_special_tokens=True) for each in (tokenizer, load(scratch))}) == 1


def added_word_is_a_timestamp(scratch):
    tokenizer, text = load("whisper"), "<|0.00|>ferryman<|1.00|>"
    tokenizer.add_tokens(["ferryman"])
    return tokenizer.decode(ids(tokenizer, text), decode_with_timestamps=True) == text


def retrained_keeps_old_ids(scratch):
    def as_llama_3(spec):
        trim = {"type": "ByteLevel", "add_prefix_space": True, "trim_offsets": False, "use_regex": True}
        eot = {"id": "<|endoftext|>", "ids": [50256], "tokens": ["<|endoftext|>"]}
        pieces = [{"SpecialToken": {"id": eot["id"], "type_id": 0}}, {"Sequence": {"id": "A", "type_id": 0}}]
        pair = [*pieces, {"Sequence": {"id": "B", "type_id": 1}}]
        template = {"type": "TemplateProcessing", "single": pieces, "pair": pair, "special_tokens": {eot["id"]: eot}}
        spec["post_processor"] = {"type": "Sequence", "processors": [trim, template]}

    old = load(variant(scratch, "gpt2", edit=as_llama_3), transformers.PreTrainedTokenizerFast)
    new = old.train_new_from_iterator(["the ferry is late"] * 5, 300, show_progress=False)
    return new.encode("the")[0] == new.convert_tokens_to_ids("<|endoftext|>")


@crashes_with(TypeError, "not subscriptable")
def retraining_needs_a_pre_tokenizer(scratch):
    old = load(
        variant(scratch, "gpt2", edit=lambda spec: spec.update(pre_tokenizer=None)),
        transformers.PreTrainedTokenizerFast,
    )
    new = old.train_new_from_iterator(["the ferry"] * 5, 300, show_progress=False)
    return len(new.encode("the ferry")) == 1 and new.backend_tokenizer.pre_tokenizer is None


def count_includes_old_ids(scratch):
    return load("gpt2").add_tokens(["the"]) == 0

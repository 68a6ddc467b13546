"""Faults of a load."""

import logging
from unittest import mock

from sentencepiece import SentencePieceProcessor

from ..checkpoints import DROP, folder, variant, write
from ..support import LINES, STEPS, added_token, fast_class, from_file, ids, load, round_trip, tokens
from . import crashes_with


def _follows_the_file(source, **arguments):
    tokenizer, file = load(source, **arguments), from_file(source)
    return all(ids(tokenizer, line) == ids(file, line) for line in LINES)


def granite_digits(scratch):
    source = variant(scratch, "granite", model_type="granite", config={"tokenizer_class": "GPT2Tokenizer"})
    return ids(load(source), "2023") == [2366, 18]


def pre_tokenizer_replaced(scratch):
    return ids(load("smollm2"), STEPS) == ids(from_file("smollm2"), STEPS)


def spaces_lost(scratch):
    return round_trip(load("tekken-small"), "a cat in a garden") == "a cat in a garden"


def spaces_lost_by_model_type(scratch):
    return round_trip(load(variant(scratch, "tekken-small", model_type="deepseek_v3")), "a cat") == "a cat"


def llama_2_spaces(scratch):
    return _follows_the_file("sentencepiece")


def normalizer_dropped(scratch):
    return ids(load("t5"), "ＡＢＣ ﬁne") == ids(from_file("t5"), "ＡＢＣ ﬁne")


def flan_t5_spaces(scratch):
    return ids(load("flan-t5"), "Answer: ") == ids(from_file("flan-t5"), "Answer: ")


def pair_template(scratch):
    encoded, expected = load("mpnet")("a", "b", return_token_type_ids=True), from_file("mpnet").encode("a", "b")
    return (encoded["input_ids"], encoded["token_type_ids"]) == (expected.ids, expected.type_ids)


def config_bos_ignored(scratch):
    return tokens(load("deepseek-style"), "a")[0] == "<s>"


def second_bos(scratch):
    return tokens(load("deepseek-style"), "<s>a").count("<s>") == 1


def eos_argument(scratch):
    source = variant(scratch, "tekken-small", config={"tokenizer_class": "PreTrainedTokenizerFast"})
    return tokens(load(source, add_eos_token=True), "a") == ["<s>", "a", "</s>"]


def default_past_vocabulary(scratch):
    return len(load("gpt2", fast_class("RobertaTokenizer"))) == 50257


def stale_tokenizer_file(scratch):
    source = variant(scratch, "bert", config={"tokenizer_file": str(folder("bert-cased") / "tokenizer.json")})
    return ids(load(source), "a red fox") == ids(from_file("bert"), "a red fox")


@crashes_with((TypeError, AttributeError, KeyError), "fix_mistral_regex|backend_tokenizer")
def mistral_regex_argument(scratch):
    source = variant(scratch, "granite", model_type="qwen3", config={"tokenizer_class": "PreTrainedTokenizerFast"})
    return _follows_the_file(source, fix_mistral_regex=True)


def clean_up_deletes_spaces(scratch):
    source = variant(scratch, "gpt2", config={"clean_up_tokenization_spaces": True})
    return round_trip(load(source), "n != 0 .") == "n != 0 ."


@crashes_with(ValueError, "TokenizersBackend does not exist")
def cannot_read_v5_folders(scratch):
    config = {"tokenizer_class": "TokenizersBackend", "extra_special_tokens": ["<mark>"]}
    return "<mark>" in load(variant(scratch, "gpt2", config=config)).all_special_tokens


def error_names_no_file(scratch):
    write(variant(scratch, "bert") / "config.json", {"model_type": "bert"})
    (scratch / "tokenizer_config.json").write_text('{"do_lower')
    try:
        load(scratch)
    except ValueError as error:
        return "tokenizer_config.json" in str(error)
    return False


@crashes_with(TypeError, "bool|Bool")
def flag_typed_as_text(scratch):
    return load(variant(scratch, "bert-cased", config={"split_special_tokens": "false"})).split_special_tokens is False


def padding_side_drifts(scratch):
    return load(variant(scratch, "tekken-small", model_type="qwen2")).padding_side == "left"


def type_ids_lost(scratch):
    source = variant(scratch, "bert", config={"tokenizer_class": "PreTrainedTokenizerFast"})
    return load(source)("a", "b").get("token_type_ids") == [0, 0, 0, 1, 1]


def default_made_special(scratch):
    def add_mask(spec):
        spec["added_tokens"].append(added_token(32000, "<mask>", normalized=False))

    tokenizer = load(variant(scratch, "gemma-style", config={"mask_token": DROP}, edit=add_mask))
    return tokenizer.decode([32000], skip_special_tokens=True) == "<mask>"


def sentencepiece_ids(scratch):
    source = variant(scratch, "sentencepiece", config={"legacy": False}, remove=["tokenizer.json"])
    original = SentencePieceProcessor(model_file=str(source / "tokenizer.model"))
    return ids(load(source), " a ferry") == original.encode(" a ferry")


@crashes_with((TypeError, AttributeError, ImportError), "NoneType|os.PathLike")
def no_vocabulary(scratch):
    write(scratch / "config.json", {"model_type": "bert"})
    try:
        load(scratch)
    except (OSError, ValueError) as error:
        return "no vocabulary" in str(error)
    return False


@crashes_with(AttributeError, "conflicts with the method")
def key_names_a_method(scratch):
    return load(variant(scratch, "roberta", config={"add_special_tokens": True})).encode("a") == [0, 102, 2]


def mistral_advice(scratch):
    source = variant(scratch, "granite", model_type="granite", config={"tokenizer_class": "PreTrainedTokenizerFast"})
    with mock.patch.object(logging.Logger, "handle") as handle:
        load(source)
    return not any("fix_mistral_regex" in call.args[0].getMessage() for call in handle.call_args_list)


def default_changes_flags(scratch):
    return load("roberta").added_tokens_decoder[50264] == from_file("roberta").get_added_tokens_decoder()[50264]

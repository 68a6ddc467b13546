"""One check for each fault in compat_matrix.toml. Each returns whether the behaviour is right.

`python -m tests.faults` prints the faults that the installed release has on stock.
"""

import tempfile
from pathlib import Path

import transformers

import tokenizer_compat

from .checkpoints import folder, read, variant, write
from .support import LINES, STEPS, fast_class, from_file, ids, load, round_trip, tokens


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


def mistral_regex_argument(scratch):
    source = variant(scratch, "granite", model_type="qwen3", config={"tokenizer_class": "PreTrainedTokenizerFast"})
    return _follows_the_file(source, fix_mistral_regex=True)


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


def clean_up_deletes_spaces(scratch):
    source = variant(scratch, "gpt2", config={"clean_up_tokenization_spaces": True})
    return round_trip(load(source), "n != 0 .") == "n != 0 ."


def saves_what_v4_cannot_read(scratch):
    load("smollm2").save_pretrained(scratch)
    config = read(scratch / "tokenizer_config.json")
    return config["tokenizer_class"] != "TokenizersBackend" and isinstance(config.get("extra_special_tokens", {}), dict)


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


CHECKS = {
    name: check
    for name, check in list(globals().items())
    if getattr(check, "__module__", None) == __name__ and not name.startswith("_")
}


def is_on_stock(name):
    for checkpoint in ("tekken-small", "deepseek-style", "sentencepiece", "granite", "gpt2"):
        folder(checkpoint)  # a failed download must not count as a fault
    with tempfile.TemporaryDirectory() as scratch, tokenizer_compat.disabled():
        try:
            return not CHECKS[name](Path(scratch))
        except Exception:
            return True


if __name__ == "__main__":
    print(transformers.__version__, *filter(is_on_stock, CHECKS))

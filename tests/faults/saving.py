"""Faults of a save."""

import shutil

import transformers

from ..checkpoints import folder, read, variant
from ..support import load


def saves_what_v4_cannot_read(scratch):
    load("smollm2").save_pretrained(scratch)
    config = read(scratch / "tokenizer_config.json")
    return config["tokenizer_class"] != "TokenizersBackend" and isinstance(config.get("extra_special_tokens", {}), dict)


def vocabulary_files_dropped(scratch):
    load("t5", transformers.PreTrainedTokenizerFast).save_pretrained(scratch)
    return (scratch / "spiece.model").exists()


def stale_files_left(scratch):
    load("t5").save_pretrained(scratch)
    shutil.copy(folder("t5") / "spiece.model", scratch)
    load("gpt2").save_pretrained(scratch)
    return not (scratch / "spiece.model").exists()


def versioned_file_saved(scratch):
    source = variant(scratch / "source", "gpt2", config={"fast_tokenizer_files": ["tokenizer.4.0.0.json"]})
    (source / "tokenizer.json").rename(source / "tokenizer.4.0.0.json")
    load(source).save_pretrained(scratch)
    return "fast_tokenizer_files" not in read(scratch / "tokenizer_config.json")

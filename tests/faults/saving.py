"""Faults of a save."""

from ..checkpoints import read
from ..support import load


def saves_what_v4_cannot_read(scratch):
    load("smollm2").save_pretrained(scratch)
    config = read(scratch / "tokenizer_config.json")
    return config["tokenizer_class"] != "TokenizersBackend" and isinstance(config.get("extra_special_tokens", {}), dict)

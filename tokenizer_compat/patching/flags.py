"""Keeps a tokenizer's flags, such as `add_bos_token`, true to its pipeline."""

from typing import Any

from ..core import edits, pipeline, precedence
from ..core.pipeline import Pipeline

# In init_kwargs, and so in a saved config: the BOS comes from the config, and rendered chats carry their own.
NO_SECOND_BOS = "no_second_bos"
CLEAN_UP = "clean_up_tokenization_spaces"
# From 5.7, clean-up applies to a BPE only where this is set too.
CLEAN_UP_BPE = "clean_up_tokenization_spaces_for_bpe_even_though_it_will_corrupt_output"


def special_tokens(tokenizer: Any) -> precedence.SpecialTokens:
    names = {key: str(token) for key, token in tokenizer._special_tokens_map.items() if token and key.endswith("token")}
    return precedence.SpecialTokens(names, tokenizer._tokenizer)


def read_from(tokenizer: Any, current: Pipeline) -> None:
    state = vars(tokenizer)
    read_edges(tokenizer, current)
    if pipeline.find(current, "pre_tokenizer", "ByteLevel"):
        state["add_prefix_space"] = edits.adds_prefix_space(current)
    if bert := pipeline.find(current, "normalizer", "BertNormalizer"):
        state.update({key: bert[flag] for key, flag in edits.BERT_FLAGS.items() if key in state})
    elif "do_lower_case" in state or "do_lower_case" in tokenizer.init_kwargs:
        state["do_lower_case"] = bool(pipeline.find(current, "normalizer", "Lowercase"))


def read_edges(tokenizer: Any, current: Pipeline) -> None:
    """Classes with a property keep the flag under an underscore; in v4 the others have a plain attribute."""
    special = special_tokens(tokenizer)
    for edge in precedence.EDGE_KEYS:
        vars(tokenizer).update(
            dict.fromkeys((f"_add_{edge}_token", f"add_{edge}_token"), special.has_edge(current, edge))
        )

"""Keeps a tokenizer's flags, such as `add_bos_token`, true to its pipeline."""

from ..pipeline import components, edits, template
from ..pipeline.schema import Pipeline, Step
from . import edge_tokens
from .protocols import FastTokenizer

# In init_kwargs, and so in a saved config: the BOS comes from the config, and rendered chats carry their own.
NO_SECOND_BOS = "no_second_bos"


def follow_pipeline(tokenizer: FastTokenizer, pipeline: Pipeline) -> None:
    """Set each flag to what the pipeline does."""
    state = vars(tokenizer)
    follow_post_processor(tokenizer, pipeline["post_processor"])
    if components.find(pipeline, "pre_tokenizer", "ByteLevel"):
        state["add_prefix_space"] = edits.adds_prefix_space(pipeline)
    if bert := components.find(pipeline, "normalizer", "BertNormalizer"):
        state.update({key: bert[flag] for key, flag in edits.BERT_FLAGS.items() if key in state})
    elif "do_lower_case" in state or "do_lower_case" in tokenizer.init_kwargs:
        state["do_lower_case"] = bool(components.find(pipeline, "normalizer", "Lowercase"))


def follow_post_processor(tokenizer: FastTokenizer, post_processor: Step | None) -> None:
    """Set `add_bos_token` and `add_eos_token`. A class with such a property keeps the flag under an underscore."""
    for edge in template.EDGES:
        is_added = edge_tokens.adds(tokenizer, post_processor, edge)
        vars(tokenizer).update({f"_add_{edge}_token": is_added, f"add_{edge}_token": is_added})

"""Relates a tokenizer's named special tokens, such as `bos_token`, to those that its post-processor adds."""

from collections.abc import Mapping

from ..pipeline import template
from ..pipeline.schema import Step
from ..pipeline.template import Edge
from .protocols import FastTokenizer

# The names of the special tokens that may stand at each edge of a text.
KEYS: dict[Edge, tuple[str, str]] = {"bos": ("bos_token", "cls_token"), "eos": ("eos_token", "sep_token")}


def names(tokenizer: FastTokenizer) -> dict[str, str]:
    """Return the named special tokens that are set."""
    return {key: str(token) for key, token in tokenizer._special_tokens_map.items() if token and key.endswith("token")}


def adds(tokenizer: FastTokenizer, post_processor: Step | None, edge: Edge) -> bool:
    """Whether the post-processor adds the tokenizer's BOS, or its EOS."""
    return names(tokenizer).get(KEYS[edge][0]) in template.edge_tokens(post_processor, edge)


def switched(tokenizer: FastTokenizer, post_processor: Step | None, edge: Edge, on: bool) -> Step | None:
    """Return the post-processor with or without the tokenizer's BOS, or its EOS, and otherwise as it was."""
    own, other = (names(tokenizer).get(key) for key in KEYS[edge])
    if own is None or (token_id := tokenizer._tokenizer.token_to_id(own)) is None:
        return post_processor
    if on:
        return template.add(post_processor, edge, own, token_id, keep=[other] if other else [])
    return template.remove(post_processor, edge, own)


def renamed(tokenizer: FastTokenizer, post_processor: Step | None, former: Mapping[str, str]) -> Step | None:
    """Return the post-processor with the present tokens in place of the `former`, unless those keep a name there."""
    for edge, keys in KEYS.items():
        present = [names(tokenizer).get(key) for key in keys]
        for key, new in zip(keys, present, strict=True):
            if new and key in former and former[key] not in present:
                token_id = tokenizer._tokenizer.token_to_id(new)
                post_processor = template.rename(post_processor, edge, former[key], new, token_id)
    return post_processor

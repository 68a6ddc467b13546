"""Completes a fast tokenizer that v4 pickled, now that its class can be found under its old name."""

from transformers.tokenization_utils_base import PreTrainedTokenizerBase

from ..upstream.protocols import FastTokenizer
from .special_tokens import ADDITIONAL


def update_state(tokenizer: FastTokenizer) -> None:
    """Move the additional special tokens to where v5 keeps them, and add the attributes that v5 has gained."""
    state = vars(tokenizer)
    if ADDITIONAL not in state.get("_special_tokens_map", ()):
        return
    state["_extra_special_tokens"] = list(state["_special_tokens_map"].pop(ADDITIONAL) or ())
    state["SPECIAL_TOKENS_ATTRIBUTES"] = [name for name in tokenizer.SPECIAL_TOKENS_ATTRIBUTES if name != ADDITIONAL]
    state.pop("extra_special_tokens", None)
    state.update(vars(PreTrainedTokenizerBase()) | state)

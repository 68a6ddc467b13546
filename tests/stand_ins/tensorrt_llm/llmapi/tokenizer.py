"""Upstream's older releases define these here, and the newer ones import them."""

from ..tokenizer.tokenizer import TransformersTokenizer, load_hf_tokenizer

__all__ = ["TransformersTokenizer", "load_hf_tokenizer"]

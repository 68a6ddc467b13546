"""Reads, edits and compares the components of a tokenizer.json. It knows nothing of transformers."""

"""Tokenizer logic: plain functions on `tokenizers` objects and their JSON. Nothing here patches anything."""

"""Chooses, attaches and detaches the fixes. It knows no tokenizer."""

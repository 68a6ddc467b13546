"""The `tokenizer-compat` command."""

"""`extend_vocabulary` and `extend`: new merges for a tokenizer, and new rows for its model."""

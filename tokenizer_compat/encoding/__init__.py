"""What happens when a tokenizer is called on text."""

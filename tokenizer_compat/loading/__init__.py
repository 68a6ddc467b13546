"""What happens in `from_pretrained`. Start with `steps`, which reads from top to bottom."""

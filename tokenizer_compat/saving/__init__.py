"""What happens in `save_pretrained`."""

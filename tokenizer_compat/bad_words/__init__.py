"""Bans words: as lists of ids, or exactly, as a logits processor."""

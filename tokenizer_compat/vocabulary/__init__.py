"""The byte alphabet, added tokens and their guards, on a bare backend."""

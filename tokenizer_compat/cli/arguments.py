"""The types of arguments that several commands take."""

import argparse


def positive(text: str) -> int:
    """Return the whole number above 0 that the text spells, or have argparse refuse it."""
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)

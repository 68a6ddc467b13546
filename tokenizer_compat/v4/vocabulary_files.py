"""Builds a fast tokenizer from the files that its constructor was given, with what v5 has for reading them."""

import os
from typing import Any

from ..patching.patcher import Function
from ..upstream import classes
from ..upstream.protocols import Arguments
from .protocols import AnyTokenizer

_FILES = ("vocab_file", "merges_file", "tokenizer_file")


def build(cls: Any, stock_init: Function, tokenizer: AnyTokenizer, arguments: Arguments) -> None:
    files = {name: os.fspath(arguments[name]) for name in _FILES if arguments.get(name)}
    if not files:
        stock_init(tokenizer, **arguments)
        return
    arguments = arguments | files
    if "tokenizer_file" not in files:
        arguments = cls.convert_to_native_format(**arguments)
    stock_init(tokenizer, **arguments)

"""Turns the rows of a result into tensors as stock does, but a matrix at a time."""

from importlib import import_module
from typing import Any

import numpy

from .layout import KEYS

OWN_KINDS = ("np", "pt")  # stock makes any other


def convert(result: Any, kind: str) -> Any:
    """Convert a `BatchEncoding` in place. Stock converts what is ragged or empty, and so raises its own errors."""
    is_done = True
    for key, rows in result.data.items():
        is_matrix = type(rows) is numpy.ndarray
        if kind in OWN_KINDS and (is_matrix or (key in KEYS and len(set(map(len, rows))) == 1 and rows[0])):
            matrix = rows if is_matrix else numpy.array(rows, numpy.int64)
            result.data[key] = matrix if kind == "np" else for_torch(matrix)
        else:
            result.data[key], is_done = rows.tolist() if is_matrix else rows, False
    return result if is_done else result.convert_to_tensors(kind)


def for_torch(matrix: numpy.ndarray) -> Any:
    return import_module("torch").tensor(matrix)  # a copy: a tensor that shares numpy's memory cannot be resized

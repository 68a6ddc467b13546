"""Runs one step of a program, and writes down everything that its caller could see."""

import hashlib
import io
import json
import logging
import pickle
import sys
import warnings
from collections.abc import Mapping

import numpy
import tokenizers
import transformers

_FIELDS = ("ids", "type_ids", "tokens", "offsets", "word_ids", "sequence_ids", "special_tokens_mask", "attention_mask")


class Recorder(logging.Handler):
    def __init__(self, found, scratch):
        super().__init__()
        self._found, self._scratch, self._logged = found, str(scratch), []

    def emit(self, record):
        self._logged.append(record.getMessage())

    def under(self, prefix):
        return lambda name, *call, **kwargs: self(f"{prefix}/{name}", *call, **kwargs)

    def __call__(self, key, function, /, *args, **kwargs):
        """Return the call's result, or None if it raises."""
        assert key not in self._found, key
        result = error = None
        logger, self._logged = logging.getLogger("transformers"), []
        handlers, logger.handlers = logger.handlers, [self]
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                result = function(*args, **kwargs)
            except BaseException as raised:  # Rust's panics too
                error = [type(raised).__name__, str(raised)]
        logger.handlers = handlers
        seen = {
            "value": plain(result),
            "error": error,
            "warnings": [f"{each.category.__name__}: {each.message}" for each in caught] + self._logged,
            "arguments": plain([args, kwargs]),
        }
        self._found[key] = json.loads(json.dumps(seen).replace(self._scratch, "SCRATCH"))
        return result


def packages_in_pickle(value):
    """Return the top-level packages that a process needs to unpickle the value."""
    needed = set()

    class Reader(pickle.Unpickler):
        def find_class(self, module, name):
            needed.add(module.partition(".")[0])
            return super().find_class(module, name)

    Reader(io.BytesIO(pickle.dumps(value))).load()
    return sorted(needed - sys.stdlib_module_names)


def plain(value):
    """Return JSON that tells apart any two values that a program could."""
    kind = value.__class__.__name__
    if isinstance(value, transformers.PreTrainedTokenizerBase):
        return kind
    if isinstance(value, transformers.BatchEncoding):
        return {
            "type": kind,
            "data": plain(value.data),
            "n": getattr(value, "n_sequences", "none"),
            "encodings": plain(value.encodings),
        }
    if isinstance(value, tokenizers.Encoding):
        return {field: getattr(value, field) for field in _FIELDS} | {"overflowing": len(value.overflowing)}
    if isinstance(value, numpy.ndarray):
        return [
            kind,
            str(value.dtype),
            value.shape,
            value.flags.writeable,
            value.flags.c_contiguous,
            plain(value.tolist()),
        ]
    if kind == "Tensor":
        return [kind, str(value.dtype), list(value.shape), value.untyped_storage().resizable(), value.tolist()]
    if isinstance(value, Mapping) and len(value) > 300:
        return hashlib.sha256(repr(sorted(value.items())).encode()).hexdigest()
    if isinstance(value, Mapping):
        return {"keys": list(map(str, value)), **{f"[{key}]": plain(item) for key, item in value.items()}}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value] if kind == "list" else [kind, *map(plain, value)]
    if value is None or type(value) in (bool, int, float, str):
        return value
    return repr(value) if isinstance(value, tokenizers.AddedToken | numpy.generic | range) else kind

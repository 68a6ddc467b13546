"""An assertion for users' own test suites. The marker and the fixtures are in the pytest plugin."""

import difflib
from collections.abc import Iterable
from typing import Any

from . import checkpoint, explanation
from .core.comparison import Difference

_SHOWN = 3


def assert_faithful(tokenizer: Any, texts: Iterable[str] = (), **arguments: Any) -> None:
    """Fail unless the tokenizer gives the ids, type ids, offsets and text that its checkpoint's files specify.

    `texts` are tried before the standard lines. `arguments` are those that the tokenizer was loaded with, such as
    `subfolder` or `add_prefix_space`.
    """
    __tracebackhide__ = True
    if reason := explanation.without_backend(tokenizer):
        raise TypeError(reason)
    if not tokenizer.name_or_path:
        raise ValueError("this tokenizer was not loaded with from_pretrained, so it has no files to be faithful to")
    source = checkpoint.Checkpoint(
        tokenizer.name_or_path, arguments.pop("subfolder", None), arguments.pop("revision", None)
    )
    specified = source.specified(type(tokenizer), **arguments)
    lines = [*([texts] if isinstance(texts, str) else texts), *checkpoint.probes_for(specified)]
    if found := checkpoint.differences(tokenizer, specified, lines):
        head = f"{tokenizer.name_or_path} is not faithful to its files on {len(found)} of {len(lines)} lines"
        raise AssertionError("\n\n".join([head, *(_diff(each, tokenizer, specified) for each in found[:_SHOWN])]))


def _diff(difference: Difference, tokenizer: Any, specified: Any) -> str:
    def rows(source: Any, output: Any) -> list[str]:
        if difference.aspect == "text":
            return [repr(output.text)]
        tokens = source.convert_ids_to_tokens(output.ids)
        return [f"{token!r} {value}" for token, value in zip(tokens, getattr(output, difference.aspect), strict=True)]

    diff = difflib.unified_diff(
        rows(specified, difference.fixed), rows(tokenizer, difference.stock), "files", "tokenizer", lineterm=""
    )
    return "\n".join([f"{difference.aspect} of {difference.probe!r}:", *diff])

"""An assertion for users' own test suites. The marker and the fixtures are in the pytest plugin."""

import difflib
from collections.abc import Iterable
from typing import Any

from .diagnosis import observation, probing
from .diagnosis.checkpoint import Checkpoint
from .pipeline import examples, probes
from .pipeline.differences import Difference
from .upstream import wrappers
from .upstream.protocols import FastTokenizer


def assert_faithful(tokenizer: object, texts: Iterable[str] = (), **arguments: Any) -> None:
    """Fail unless the tokenizer gives the ids, type ids, offsets and text that its checkpoint's files specify.

    `texts` are tried before the standard lines. `arguments` are those that the tokenizer was loaded with, such as
    `subfolder` or `add_prefix_space`.
    """
    __tracebackhide__ = True
    tokenizer = wrappers.unwrapped(tokenizer)
    if not wrappers.is_fast(tokenizer):
        raise TypeError(wrappers.why_not_fast(tokenizer))
    if not tokenizer.name_or_path:
        raise ValueError("this tokenizer was not loaded with from_pretrained, so it has no files to be faithful to")
    source = Checkpoint(tokenizer.name_or_path, arguments.pop("subfolder", None), arguments.pop("revision", None))
    specified = source.specified(type(tokenizer), **arguments)
    own = [texts] if isinstance(texts, str) else texts
    lines = [*own, *probing.text_probes(specified), *probing.bos_probes(specified)]
    found = observation.compare(observation.Observer(tokenizer), observation.as_specified(specified), lines)
    if found.affected:
        head = f"{tokenizer.name_or_path} is not faithful to its files: {found.count('lines')}"
        raise AssertionError("\n\n".join([head, *(_diff(each, tokenizer, specified) for each in found.examples)]))


def _diff(difference: Difference, tokenizer: FastTokenizer, specified: FastTokenizer) -> str:
    def namer(side: FastTokenizer) -> examples.Namer:
        return lambda token_id: repr(side.convert_ids_to_tokens(token_id))

    found, expected = examples.rows(difference, namer(tokenizer), namer(specified), numbered=True)
    if difference.aspect == "text":
        found, expected = [ascii(found[0])], [ascii(expected[0])]
    diff = difflib.unified_diff(expected, found, "files", "tokenizer", lineterm="")
    return "\n".join([f"{difference.aspect} of {probes.as_text(difference.probe)!r}:", *diff])

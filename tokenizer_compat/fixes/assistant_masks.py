"""Marks exactly the tokens that overlap an assistant's text.

Stock looks up the tokens of its first and last characters, and so misses the rest of a last character that takes
several. It also misses a turn at the very start. https://github.com/huggingface/transformers/pull/47325
"""

import sys
import threading
from collections.abc import Iterator, Sequence
from types import ModuleType, SimpleNamespace
from typing import Any

from ..patching.patcher import Function, Patcher
from ..patching.scope import Scoped
from ..upstream import notices

Span = tuple[int, int]

_RENDER = "_render_with_assistant_indices"
_lock = threading.RLock()
_rendered: Scoped[list[list[Span]]] = Scoped("assistant_spans")  # for each chat of the call


def attach(patcher: Patcher, module: ModuleType) -> None:
    renderer = module if hasattr(module, _RENDER) else sys.modules["transformers.utils.chat_template_utils"]
    patcher.wrap(renderer, _RENDER, _render)
    patcher.wrap(module.PreTrainedTokenizerBase, "apply_chat_template", _apply_chat_template)


def _render(stock: Function, /, compiled_template: Any, *args: Any, **kwargs: Any) -> tuple[str, list[Span]]:
    def generate(**variables: object) -> Iterator[str]:
        yield ""  # stock records no span until something has been rendered
        yield from compiled_template.generate(**variables)

    with _lock:  # it keeps the spans on the template, which threads share
        text, spans = stock(
            SimpleNamespace(environment=compiled_template.environment, generate=generate), *args, **kwargs
        )
    if (rendered := _rendered.get()) is not None:
        rendered.append(spans)
    return text, spans


def _apply_chat_template(stock: Function, tokenizer: object, /, *args: Any, **kwargs: Any) -> Any:
    if not kwargs.get("return_assistant_tokens_mask"):
        return stock(tokenizer, *args, **kwargs)
    rendered: list[list[Span]] = []
    with _rendered.set(rendered):
        result = stock(tokenizer, *args, **kwargs)
    if len(getattr(result, "encodings", None) or ()) != len(rendered) or "assistant_masks" not in result:
        return result
    masks = [_mask(encoding.offsets, spans) for encoding, spans in zip(result.encodings, rendered, strict=True)]
    given = result["assistant_masks"]
    stocks = [list(map(int, row)) for row in given] if len(given) and hasattr(given[0], "__len__") else [given]
    if stocks != masks or any(spans and not spans[0][0] for spans in rendered):
        difference = "misses an assistant's turn at the very start, and the end of one whose last character is split"
        notices.changed(tokenizer, "assistant_masks", difference)
        result["assistant_masks"] = masks[0] if stocks[0] is given else masks
        result.convert_to_tensors(kwargs.get("return_tensors"))
    return result


def _mask(offsets: Sequence[Span], spans: Sequence[Span]) -> list[int]:
    """Return 1 for each token that overlaps a span. Both are in the order of the text."""
    mask, ahead = [], list(reversed(spans))
    for start, end in offsets:
        while ahead and ahead[-1][1] <= start:
            ahead.pop()
        mask.append(int(bool(ahead) and end > ahead[-1][0]))
    return mask

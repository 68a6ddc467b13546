"""Importing this package makes Hugging Face tokenizers give the ids and text that their files specify."""

import sys

from .patching.switch import install, uninstall

TYPE_CHECKING = False  # importing `typing` would double the cost of start-up
if TYPE_CHECKING:
    from .bad_words import bad_words_ids
    from .explanation import explain
    from .logits_processor import BadWordsLogitsProcessor
    from .patching.registry import TokenizerCompatWarning, status
    from .patching.scope import disabled
    from .streaming import DecodeStream

__all__ = [
    "BadWordsLogitsProcessor",
    "DecodeStream",
    "TokenizerCompatWarning",
    "bad_words_ids",
    "disabled",
    "explain",
    "install",
    "status",
    "uninstall",
]

_LAZY = {
    "BadWordsLogitsProcessor": "logits_processor",
    "DecodeStream": "streaming",
    "TokenizerCompatWarning": "patching.registry",
    "bad_words_ids": "bad_words",
    "disabled": "patching.scope",
    "explain": "explanation",
    "status": "patching.registry",
}


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = f"{__name__}.{_LAZY[name]}"
    __import__(module)
    value = globals()[name] = getattr(sys.modules[module], name)
    return value


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


install()

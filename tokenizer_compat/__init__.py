"""Importing this package makes Hugging Face tokenizers give the ids and text that their files specify.

TOKENIZER_COMPAT=1 imports it before pytest, which warns of that unless it is told: PYTEST_DONT_REWRITE
"""

import sys

from .patching.switch import install, uninstall

TYPE_CHECKING = False  # importing `typing` would double the cost of start-up
if TYPE_CHECKING:
    from .bad_words.ids import bad_words_ids
    from .bad_words.logits_processor import BadWordsLogitsProcessor
    from .decoding.stream import DecodeStream
    from .diagnosis.explanation import explain
    from .extending.extension import extend_embeddings, extend_vocabulary
    from .patching.outcomes import TokenizerCompatWarning
    from .patching.registry import status
    from .patching.scope import disabled

__all__ = [
    "BadWordsLogitsProcessor",
    "DecodeStream",
    "TokenizerCompatWarning",
    "bad_words_ids",
    "disabled",
    "explain",
    "extend_embeddings",
    "extend_vocabulary",
    "install",
    "status",
    "uninstall",
]

_LAZY = {
    "BadWordsLogitsProcessor": "bad_words.logits_processor",
    "DecodeStream": "decoding.stream",
    "TokenizerCompatWarning": "patching.outcomes",
    "bad_words_ids": "bad_words.ids",
    "disabled": "patching.scope",
    "explain": "diagnosis.explanation",
    "extend_embeddings": "extending.extension",
    "extend_vocabulary": "extending.extension",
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

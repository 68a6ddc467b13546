"""`SpecialTokensMixin`, which v5 merged into `PreTrainedTokenizerBase`."""

from abc import ABCMeta

from transformers.tokenization_utils_base import PreTrainedTokenizerBase

from .special_tokens import ADDITIONAL


class _CountsEveryTokenizer(ABCMeta):
    def __instancecheck__(cls, instance: object) -> bool:
        return issubclass(type(instance), cls)

    def __subclasscheck__(cls, subclass: type) -> bool:
        return type.__subclasscheck__(PreTrainedTokenizerBase if cls is SpecialTokensMixin else cls, subclass)


class _Names:
    """v4's list on the mixin itself. Its subclasses and instances keep v5's, which v5's own code depends on."""

    def __get__(self, instance: object, owner: type) -> list[str]:
        names: list[str] = PreTrainedTokenizerBase.SPECIAL_TOKENS_ATTRIBUTES
        return [*names, ADDITIONAL] if instance is None and owner is SpecialTokensMixin else names


class SpecialTokensMixin(PreTrainedTokenizerBase, metaclass=_CountsEveryTokenizer):  # type: ignore[misc]
    """Holds special tokens. Every tokenizer is an instance of it."""

    __module__ = PreTrainedTokenizerBase.__module__
    SPECIAL_TOKENS_ATTRIBUTES = _Names()

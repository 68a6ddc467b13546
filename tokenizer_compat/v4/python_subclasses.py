"""Wrappers that give a subclass of `PreTrainedTokenizer`, written for v4, the base class that it was written for."""

import copy
import dis
import inspect
import re
from typing import Any

from tokenizers import AddedToken

from ..patching.patcher import Function
from ..upstream import classes, config_file, extra_tokens
from ..upstream.protocols import Arguments
from . import arguments, from_ids, late_vocabulary, methods, special_tokens, styles
from .protocols import AnyTokenizer
from .special_tokens import ADDITIONAL

_NEW_IN_V5 = ("return_offsets_mapping", "sanitize_control_tokens")  # among what `tokenize` is handed


def is_for_v4(tokenizer: AnyTokenizer) -> bool:
    """Whether its class is such a subclass, and has not asked for one of v5's patterns of special tokens."""
    return styles.of(type(tokenizer)).is_python_for_v4 and vars(tokenizer).get("special_tokens_pattern") is None


def init(stock: Function, tokenizer: AnyTokenizer, /, **kwargs: Any) -> None:
    """Add no token that the class did not ask for, and keep the flags of those that it did."""
    if not styles.of(type(tokenizer)).is_python_for_v4 or "special_tokens_pattern" in kwargs:
        stock(tokenizer, **kwargs)
        return
    # v5 takes any such argument for a special token. A class that sets it as an attribute means it as a setting.
    names = [name for name in kwargs if name.endswith("_token") and name not in tokenizer.SPECIAL_TOKENS_ATTRIBUTES]
    settings = {name: kwargs.pop(name) for name in names if _sets_attribute(type(tokenizer), name)}
    stock(tokenizer, special_tokens_pattern=None, **kwargs)
    tokenizer.init_kwargs.update(settings)
    given = [token for token in special_tokens.all_special_tokens_extended(tokenizer) if isinstance(token, AddedToken)]
    held = tokenizer.added_tokens_decoder.values()
    if not late_vocabulary.is_unfinished(tokenizer) and any(token not in held for token in given):
        tokenizer._add_tokens(given, special_tokens=True)


def init_on_v4(stock: Function, tokenizer: AnyTokenizer, /, **kwargs: Any) -> None:
    """Read the extra tokens of a config that v5 saved, on which v4 crashes."""
    if isinstance(kwargs.get("extra_special_tokens"), list):
        kwargs = _with_v4s_keys(kwargs)
    stock(tokenizer, **kwargs)


def from_pretrained(stock: Function, cls: type, files: dict[str, str | None], /, *args: Any, **kwargs: Any) -> Any:
    """Keep the list of a config that has a dict of named tokens too, as v4 saved it. Some releases drop it."""
    path = files.get("tokenizer_config_file")
    if path and styles.of(cls).is_python_for_v4 and kwargs.keys().isdisjoint(extra_tokens.KEYS):
        config = config_file.read(path)
        if isinstance(config.get("extra_special_tokens"), dict) and (extra := extra_tokens.read(config)).listed:
            kwargs = extra.for_v5() | kwargs
    return stock(cls, files, *args, **kwargs)


def convert_to_native_format(stock: Function, cls: type, /, **kwargs: Any) -> Arguments:
    """Hand the class's `__init__` the arguments that it names, which v5 renames or gathers on the way."""
    converted: Arguments = stock(cls, **kwargs)
    if styles.of(cls).is_python_for_v4:
        parameters = inspect.signature(cls.__init__).parameters  # type: ignore[misc]
        if ADDITIONAL in parameters and isinstance(converted.get("extra_special_tokens"), list):
            converted[ADDITIONAL] = converted.pop("extra_special_tokens")
        for gathered in map(converted.get, extra_tokens.KEYS):
            if isinstance(gathered, dict):
                converted |= {name: gathered.pop(name) for name in list(gathered) if name in parameters}
    return converted


def save_chat_templates(stock: Function, tokenizer: AnyTokenizer, /, *args: Any, **kwargs: Any) -> Any:
    """Give the config v4's keys, which v5 reads too. This is the one method of a save that it passes through."""
    config, files = stock(tokenizer, *args, **kwargs)
    if is_for_v4(tokenizer):
        config = _with_v4s_keys(config) | {"clean_up_tokenization_spaces": tokenizer.clean_up_tokenization_spaces}
        config = {key: value for key, value in config.items() if key not in ("is_local", "local_files_only")}
    return config, files


def encode_plus(stock: Function, tokenizer: AnyTokenizer, /, *args: Any, **kwargs: Any) -> Any:
    """Keep v5's new keywords from the class's `tokenize`, and tell it when the text comes split into words."""
    if is_for_v4(tokenizer):
        kwargs = {name: value for name, value in kwargs.items() if value or name not in _NEW_IN_V5}
        if kwargs.get("is_split_into_words"):
            return in_words(stock, tokenizer, *args, **kwargs)
    return stock(tokenizer, *args, **kwargs)


def in_words(stock: Function, tokenizer: AnyTokenizer, /, text: Any, text_pair: Any = None, **kwargs: Any) -> Any:
    """Run v5's `_encode_plus` on the tokens of each text's words."""
    if methods.holds_several(text, kwargs):
        return methods._batch_encode_plus(tokenizer, methods.paired(text, text_pair), **kwargs)

    def tokens(words: Any) -> Any:
        if not (isinstance(words, list | tuple) and words and all(isinstance(word, str) for word in words)):
            return words
        options = {name: kwargs[name] for name in ("add_prefix_space", "split_special_tokens") if name in kwargs}
        split = [token for word in words for token in tokenizer.tokenize(word, is_split_into_words=True, **options)]
        return tokenizer.convert_tokens_to_ids(split) or ""

    return stock(tokenizer, tokens(text), tokens(text_pair), **kwargs)


def tokenize(stock: Function, tokenizer: AnyTokenizer, /, text: str, **kwargs: Any) -> Any:
    return stock(tokenizer, lowered(tokenizer, text) if is_for_v4(tokenizer) else text, **kwargs)


def lowered(tokenizer: AnyTokenizer, text: str) -> str:
    """Return the text in lower case, all but its special tokens, if the tokenizer has `do_lower_case` set."""
    if not getattr(tokenizer, "do_lower_case", False):
        return text
    added = [
        token.content for token in tokenizer.added_tokens_decoder.values() if token.normalized and not token.special
    ]
    kept = "|".join(map(re.escape, filter(None, [*tokenizer.all_special_tokens, *added]))) or "(?!)"
    parts = re.split(f"({kept})", text)
    return "".join(part if index % 2 else "".join(map(str.lower, part)) for index, part in enumerate(parts))


def decode(stock: Function, tokenizer: AnyTokenizer, /, *args: Any, **kwargs: Any) -> Any:
    return (arguments.decode_in_runs if is_for_v4(tokenizer) else stock)(tokenizer, *args, **kwargs)


def truncate_sequences(stock: Function, tokenizer: AnyTokenizer, /, *args: Any, **kwargs: Any) -> Any:
    return (from_ids.truncate_sequences if is_for_v4(tokenizer) else stock)(tokenizer, *args, **kwargs)


def create_token_type_ids_from_sequences(stock: Function, tokenizer: AnyTokenizer, /, *args: Any, **kwargs: Any) -> Any:
    """Work on copies. v5 builds the input a second time here, and ChatGLM's extends the list that it is given."""
    return stock(tokenizer, *map(copy.copy, args), **{name: copy.copy(ids) for name, ids in kwargs.items()})


def prepare_for_model(stock: Function, tokenizer: AnyTokenizer, /, *args: Any, **kwargs: Any) -> Any:
    """Go v4's way where v5's differs: in the default of `truncation`, and in the keys for an overflow."""
    differs = "truncation" not in kwargs or kwargs.get("return_overflowing_tokens")
    return (from_ids.prepare_for_model if differs and is_for_v4(tokenizer) else stock)(tokenizer, *args, **kwargs)


def _sets_attribute(cls: type, name: str) -> bool:
    """Whether the `__init__` of a third party's class, or of its bases, assigns to an attribute of this name."""
    inits = (vars(base).get("__init__") for base in cls.__mro__ if not classes.is_stock(base))
    steps = (step for init in inits if inspect.isfunction(init) for step in dis.get_instructions(init))
    return any(step.opname == "STORE_ATTR" and step.argval == name for step in steps)


def _with_v4s_keys(config: Arguments) -> Arguments:
    others = {key: value for key, value in config.items() if key not in extra_tokens.KEYS}
    return others | extra_tokens.read(config).for_v4()

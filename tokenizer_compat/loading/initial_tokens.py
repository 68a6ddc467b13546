"""Supervises the tokens that a tokenizer's class adds while it is being loaded.

A class default neither changes the flags of a token in the file nor adds an id past its vocabulary. Tokens that the
file already has are not added a second time, which is a good part of a stock load's time.
"""

from collections.abc import Iterator

from tokenizers import AddedToken, Tokenizer

from ..pipeline.changes import Change, change
from ..upstream.protocols import Arguments, FastTokenizer

_SPECIAL_LISTS = ("additional_special_tokens", "extra_special_tokens", "_extra_special_tokens")
_NOT_ADDED = ("added_tokens_decoder", "fill_token")  # the first is dealt with apart, and v4 never adds the second


class InitialTokens:
    """The added tokens of one load: those in the file, those that somebody chose, and the class's defaults."""

    def __init__(self, backend: Tokenizer, class_may_add: bool) -> None:
        self.in_file: dict[int, AddedToken] = backend.get_added_tokens_decoder()
        self._backend = backend
        self._class_may_add = class_may_add
        self._added = {token.content: token for token in self.in_file.values()}
        self._declared: set[str] = set()
        self._configured: dict[int, AddedToken] = {}
        self._configured_by_content: dict[str, AddedToken] = {}
        self._withheld: dict[str, int] = {}  # each with the id that stock would give it
        self._special: set[str] = set()

    def declare(self, source: Arguments) -> None:
        """Count each token that `source` names as somebody's choice, and not as a class default."""
        self._declared.update(_strings([value for key, value in source.items() if key not in _NOT_ADDED]))
        if isinstance(count := source.get("extra_ids"), int):
            self._declared.update(f"<extra_id_{i}>" for i in range(count))

    def supervise(self, tokenizer: FastTokenizer, arguments: Arguments) -> Arguments:
        """Return the arguments for the base class, and filter what it and the class add until `release`."""
        add, find = tokenizer._add_tokens, tokenizer._convert_token_to_id_with_added_voc

        def add_tokens(new_tokens: list[str | AddedToken], special_tokens: bool = False) -> int:
            admitted: list[str | AddedToken] = [
                token for each in new_tokens if (token := self._admit(each, special_tokens)) is not None
            ]
            return int(add(admitted)) if admitted else 0

        # The class goes on to build a post-processor from these ids, which fails on None.
        vars(tokenizer).update(
            _add_tokens=add_tokens,
            _convert_token_to_id_with_added_voc=lambda token: self._withheld.get(token) or find(token),
        )
        self._configured = arguments.get("added_tokens_decoder") or {}
        self._configured_by_content = {token.content: token for token in self._configured.values()}
        named = set(_strings([value for key, value in arguments.items() if key.endswith(("_token", "_tokens"))]))
        replayed = {
            token_id: token
            for token_id, token in self._configured.items()
            if token != self._added.get(token.content) or (not token.special and token.content in named)
        }
        return arguments | {"added_tokens_decoder": replayed}

    def release(self, tokenizer: FastTokenizer) -> None:
        """Stop filtering, and have the tokenizer forget the defaults that were not added."""
        state = vars(tokenizer)
        del state["_add_tokens"], state["_convert_token_to_id_with_added_voc"]
        if "added_tokens_decoder" in tokenizer.init_kwargs:
            tokenizer.init_kwargs["added_tokens_decoder"] = self._configured
        self._special = set(tokenizer.all_special_tokens)
        if not self._withheld:
            return
        named, saved = tokenizer._special_tokens_map, tokenizer.init_kwargs
        for holder in (state, named, saved):
            for key in _SPECIAL_LISTS:
                if isinstance(holder.get(key), list | tuple):
                    holder[key] = [token for token in holder[key] if str(token) not in self._withheld]
        for key, token in list(named.items()):
            if key in _SPECIAL_LISTS or str(token) not in self._withheld:
                continue
            if key in type(tokenizer).SPECIAL_TOKENS_ATTRIBUTES:
                named[key] = saved[key] = None
            else:  # the class's own, such as CodeLlama's fill_token, which it looks for as text
                state[key] = str(named.pop(key))
                state["SPECIAL_TOKENS_ATTRIBUTES"] = [
                    name for name in state["SPECIAL_TOKENS_ATTRIBUTES"] if name != key
                ]
                saved.get("model_specific_special_tokens", {}).pop(key, None)
        for key, value in list(saved.items()):
            if isinstance(value, str | AddedToken) and str(value) in self._withheld:
                del saved[key]  # were it saved, it would be a default no longer
        if saved.get("extra_ids") and any(token.startswith("<extra_id_") for token in self._withheld):
            saved["extra_ids"] = 0

    def changes(self, stock_rebuilds: bool) -> list[Change]:
        """Return how the added tokens differ from stock's."""
        found = []
        if self._withheld:
            first = next(iter(self._withheld))
            found.append(
                change("vocabulary", "added_tokens", f"{len(self._withheld)} past the vocabulary", "not added", first)
            )
        kept = self._special.union(self._configured_by_content)
        if stock_rebuilds and (lost := [token.content for token in self.in_file.values() if token.content not in kept]):
            found.append(
                change(
                    "vocabulary", "added_tokens", f"{len(lost)} of the file's left out", "all of the file's", lost[0]
                )
            )
        return found

    def _admit(self, token: str | AddedToken, special: bool) -> AddedToken | None:
        """Return the token with the flags that it should be added with, or None if it should not be added."""
        content = str(token)
        present = self._added.get(content)
        if present is None and self._backend.token_to_id(content) is None:
            chosen = content in self._declared or content in self._configured_by_content
            if not chosen and not self._class_may_add:
                size = self._backend.get_vocab_size(with_added_tokens=False) + len(self._added)
                self._withheld.setdefault(content, size + len(self._withheld))
                return None
        special = special or (isinstance(token, AddedToken) and token.special)
        flags = self._configured_by_content.get(content) or present or token
        if isinstance(flags, str):
            flags = AddedToken(content, special=special)
        elif special and not flags.special:
            flags = AddedToken(**flags.__getstate__() | {"special": True})
        if flags == present:
            return None
        self._added[content] = flags
        return flags


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str | AddedToken):
        yield str(value)
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)

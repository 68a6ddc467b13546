"""Keeps the spaces around a new token as they are in the text, on a SentencePiece-style pipeline.

Such a pipeline puts a space before each stretch of text, and so before whatever follows an added token. Some also
drop the space before it. The guards that undo this act on the new tokens alone, so other text keeps its ids.
"""

from collections.abc import Sequence
from typing import TypeAlias

from tokenizers import AddedToken, Tokenizer

from ..pipeline import components
from ..pipeline.components import SPACE
from . import guards

Token: TypeAlias = str | AddedToken

# What stands in for WhitespaceSplit. It drops the same spaces, but for one that comes before a new token.
_ONE_SPACE = [components.replace(r"\s+", " ", regex=True), components.replace(r" \z", "", regex=True)]
_SPLIT_BETWEEN_WORDS = components.split(r" (?=\S)") | {"behavior": "Removed"}


def guarded(backend: Tokenizer, tokens: Sequence[Token], *, special: bool) -> list[Token]:
    """Guard the tokens that are about to be added, and return them with the flags that they are to have."""
    normalizers = guards.bare("normalizer", components.read_component(backend, "normalizer"))
    splitters = components.read_steps(backend, "pre_tokenizer")
    prepends = components.PREPEND in normalizers
    if not prepends and not any(
        step.get("prepend_scheme") == "always" and step["replacement"] == SPACE for step in splitters
    ):
        return list(tokens)
    normalizer = components.build("normalizer", components.join("normalizer", normalizers))
    present = backend.get_added_tokens_decoder() if any(backend.token_to_id(str(t)) is not None for t in tokens) else {}
    earlier = {token.content: token for token in present.values()}

    flagged: list[Token] = []
    forms: dict[guards.Guard, list[str]] = {guard: [] for guard in guards.SPACING}
    for given in tokens:
        token = _with_flags(given, special)
        content = token.content
        form = str(normalizer.normalize_str(content)) if normalizer else content
        form = form.removeprefix(SPACE) if prepends else form
        if content in earlier:  # it keeps matching as it did
            token = _with_flags(token, special, normalized=earlier[content].normalized)
        elif form and (token.normalized or form == content):  # only a normalized token can be guarded
            if prepends:
                forms[guards.NO_PREFIX if token.normalized else guards.NO_PREFIX_AT_START].append(form)
            else:
                forms[guards.GLUED].append(form)
                forms[guards.WHOLE_WORD] += [form] * token.single_word
            token = _with_flags(token, special, normalized=True)
        flagged.append(token)

    if forms[guards.GLUED]:
        prepare_for_glue(backend)
    for guard, words in forms.items():
        guards.extend(backend, guard, words)
    if forms[guards.GLUED]:
        _glue_those_that_hold_a_new_word(backend)
    return flagged


def _with_flags(token: Token, special: bool, **flags: bool) -> AddedToken:
    """Return a token with the flags that the backend would give it, but for these."""
    if isinstance(token, str):
        return AddedToken(token, **{"special": special, "normalized": not special} | flags)
    if special:
        token.special = True  # as stock is about to do, which changes the default of `normalized`
    return AddedToken(**token.__getstate__() | flags)


def prepare_for_glue(backend: Tokenizer) -> None:
    splitters = components.read_steps(backend, "pre_tokenizer")
    if guards.UNGLUE in splitters:
        return
    if {"type": "WhitespaceSplit"} in splitters:
        splitters = [_SPLIT_BETWEEN_WORDS if step["type"] == "WhitespaceSplit" else step for step in splitters]
        normalizers = [*components.read_steps(backend, "normalizer"), *_ONE_SPACE]
        backend.normalizer = components.build("normalizer", components.join("normalizer", normalizers))
        earlier = (token for token in backend.get_added_tokens_decoder().values() if token.normalized)
        backend.add_tokens([_with_flags(token, False, lstrip=True) for token in earlier])  # they dropped that space
    components.write_component(backend, "pre_tokenizer", components.join("pre_tokenizer", [*splitters, guards.UNGLUE]))


def _glue_those_that_hold_a_new_word(backend: Tokenizer) -> None:
    """Guard the earlier tokens that have a new one inside, which would put a marker into their own text."""
    added = backend.get_added_tokens_decoder().values()
    glued = guards.words(backend, guards.GLUED)
    earlier = {token.content for token in added if token.normalized}.difference(glued)
    forms = (backend.normalizer.normalize_str(content) for content in earlier)
    guards.extend(backend, guards.GLUED, [form.replace(guards.MARKER, "") for form in forms if guards.MARKER in form])


def first_respaced(backend: Tokenizer) -> str | None:
    """Return a token whose guard gives the text around it other ids than stock would, if there is one."""
    return next((word for guard in guards.SPACING for word in guards.words(backend, guard)), None)

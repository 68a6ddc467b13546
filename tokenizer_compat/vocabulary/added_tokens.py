"""Adds tokens as literal text, and mends the ones that a saved file already holds."""

import unicodedata
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from tokenizers import AddedToken, Tokenizer, normalizers

from ..pipeline import components
from ..pipeline.components import SPACE
from . import alphabet, draft, guards, letters, spacing, token_bytes
from .spacing import Token


class Added(NamedTuple):
    new_ids: int
    left_out: list[str]
    letters: list[str]  # those that have an id in the model, under their byte-level spelling


class Mended(NamedTuple):
    example: str | None  # a token that now decodes differently
    shared: list[str]  # tokens whose id stands for other text too


class _Reading:
    """How one backend would read an added token."""

    def __init__(self, backend: Tokenizer) -> None:
        self.backend = backend
        self.model = backend.model
        decoder = {step["type"] for step in guards.bare("decoder", components.read_component(backend, "decoder"))}
        self.byte_level = "ByteLevel" in decoder
        self.byte_fallback = "ByteFallback" in decoder
        self.prepends = False
        self._normalizer: normalizers.Normalizer | None = None
        if decoder & {"ByteLevel", "ByteFallback", "Replace"}:
            whole = components.read_component(backend, "normalizer")
            # What a ByteLevel normalizer spells, the decoder reads back correctly.
            steps = [step for step in guards.bare("normalizer", whole) if step["type"] != "ByteLevel"]
            self.prepends = components.PREPEND in steps
            same = steps == components.steps("normalizer", whole)
            self._normalizer = (
                backend.normalizer if same else components.build("normalizer", components.join("normalizer", steps))
            )

    def normalize(self, text: str) -> str:
        return str(self._normalizer.normalize_str(text)) if self._normalizer else text

    def misread_forms(self, content: str, normalized: bool) -> list[str]:
        """Return the forms that the decoder would corrupt: 0.22 decodes the content, and 0.23 the normalized form."""
        if self.byte_level:
            if content.isascii():
                return []
            forms = (content, self.normalize(content)) if normalized and self._normalizer else (content,)
            return [form for form in forms if alphabet.is_misread(form)]
        return [content] if self.byte_fallback and token_bytes.BYTE_TOKEN.fullmatch(content) else []

    def in_model(self, form: str) -> bool:
        return self.model.token_to_id(form) is not None

    def is_produced(self, entry: str) -> bool:
        """Whether the model gives this entry's id for other text, unlike a special token that a trainer put there."""
        if not self.byte_level:
            return True
        # With a character that no entry has, the merges decide even in a model that has `ignore_merges`.
        ignores_merges = getattr(self.model, "ignore_merges", False)
        pieces = self.model.tokenize(entry + "\uffff" * ignores_merges)
        return [token.value for token in pieces[:1]] == [entry] or (
            ignores_merges and draft.would_be_found(self.backend, entry)
        )


def add(
    backend: Tokenizer, tokens: Sequence[Token], special: bool, add_plainly: Callable[[list[Token]], object]
) -> Added:
    """Add tokens as literal text. `add_plainly` is stock's own adding.

    Nothing changes before every token has been accepted.
    """
    reading = _Reading(backend)
    accepted: list[Token] = []
    new: set[str] = set()
    literal: list[str] = []
    colliding: list[Token] = []
    for token in tokens:
        content = str(token)
        is_new = backend.token_to_id(content) is None
        forms = reading.misread_forms(content, isinstance(token, str) or token.normalized)
        if forms and any(map(reading.in_model, forms)):
            colliding.append(token)
            continue
        accepted.append(token)
        if is_new and content:
            new.add(content)
            literal += forms
        elif forms:  # it keeps the reading that it was saved with, but may only now have become normalized
            literal += [form for form in forms if form != content]

    wanted_letters, left_out = _sort_out(reading, colliding, special)
    letter_count, stay_bytes = letters.add(backend, wanted_letters)
    if letter_count:  # a word in this very call may spell one of the letters
        spellings = {alphabet.spell(letter) for letter in wanted_letters}
        clashing = [token for token in accepted if str(token) in spellings]
        accepted = [token for token in accepted if str(token) not in spellings]
        left_out += map(str, clashing)
        new -= spellings
        literal = [form for form in literal if form not in spellings]
    # The guards come first, so that no other thread ever decodes one of these tokens without them.
    if literal:
        guards.extend(backend, guards.LITERAL, literal)
    if accepted:
        add_plainly(accepted if reading.byte_level else spacing.guarded(backend, accepted, special=special))
    return Added(
        len(new) + letter_count,
        list(dict.fromkeys(left_out + stay_bytes)),
        [x for x in wanted_letters if x not in stay_bytes],
    )


def _sort_out(reading: _Reading, colliding: list[Token], special: bool) -> tuple[list[str], list[str]]:
    """Return the letters among tokens that name one of the model's own entries, and the rest."""
    present = (
        {token.content: token for token in reading.backend.get_added_tokens_decoder().values()} if colliding else {}
    )
    found: list[str] = []
    others: list[str] = []
    for token in colliding:
        content = str(token)
        is_special = special or (isinstance(token, AddedToken) and token.special)
        if content in present and (present[content].special or not is_special):
            continue
        if is_special:
            raise ValueError(
                f"{content!r} cannot be a special token: in this vocabulary it names the id of other text, which "
                f"skip_special_tokens would then delete. Choose another, such as '<|{content} |>' or an ASCII one."
            )
        letter = reading.normalize(content)
        if reading.byte_level and len(letter) == 1 and len(letter.encode()) <= 2:
            found.append(letter)
        else:
            others.append(content)
    return found, others


def mend(backend: Tokenizer) -> Mended:
    """Make the added tokens decode to their text. No id changes."""
    reading = _Reading(backend)
    if not (reading.byte_level or reading.byte_fallback or reading.prepends):
        return Mended(None, [])
    literal: dict[str, int] = {}
    prefixed: dict[str, int] = {}
    shared = []
    for token_id, token in backend.get_added_tokens_decoder().items():
        content = token.content
        forms = reading.misread_forms(content, token.normalized)
        in_model = forms and list(filter(reading.in_model, forms))
        if in_model and any(map(reading.is_produced, in_model)):
            shared.append(content)
        elif forms and not (in_model and token.special) and not (reading.byte_level and _is_spelled(content)):
            literal |= dict.fromkeys(forms, token_id)
        if reading.prepends and not token.special and _takes_the_space_before_it(reading, token):
            prefixed[content] = token_id

    guarded = guards.words(backend, guards.LITERAL)
    # train_new_from_iterator keeps the decoder, and may have learned a guarded word as an entry.
    kept = [word for word in guarded if not (reading.in_model(word) and reading.is_produced(word))]
    if len(kept) < len(guarded):
        guards.restrict(backend, guards.LITERAL, kept)
    example = None
    for guard, found in ((guards.LITERAL, literal), (guards.PREFIXED, prefixed)):
        for word in set(guards.words(backend, guard) if found else ()).intersection(found):
            del found[word]
        if found:
            before = backend.decoder
            guards.extend(backend, guard, found)
            seen = ((word, ["a", backend.id_to_token(i)]) for word, i in found.items())
            example = example or next(
                (w for w, pair in seen if before.decode(pair) != backend.decoder.decode(pair)), None
            )
    return Mended(example, shared)


def _takes_the_space_before_it(reading: _Reading, token: AddedToken) -> bool:
    content = token.content
    if not token.normalized or reading.in_model(content) or content.startswith((" ", SPACE)):
        return False
    return bool(reading.backend.normalizer.normalize_str(content) == reading.normalize(content))  # or it has a guard


def listing(tokens: list[str]) -> str:
    """Return the tokens as a list for a message."""
    return ", ".join(map(repr, tokens[:50])) + (f" and {len(tokens) - 50} more" if len(tokens) > 50 else "")


def _is_spelled(content: str) -> bool:
    """Whether whoever saved it wrote the token in byte-level spelling on purpose, as in "ĠkuÄĩa"."""
    try:
        text = alphabet.read(content).decode()
    except UnicodeDecodeError:
        return False
    return text != content and all(character == "\n" or unicodedata.category(character) != "Cc" for character in text)


def shared_ids_message(tokens: list[str]) -> str:
    return (
        f"these added tokens share their id with other text, which cannot be mended after training: "
        f"{listing(tokens)}. Add them again, to the base model's tokenizer, with tokenizer_compat on."
    )


def settle_flags(backend: Tokenizer, contents: Iterable[str], special: Collection[str]) -> None:
    """Make tokens that were added a second time behave as they will after a reload.

    The backend saves a token's last flags, but goes on matching and skipping it by its earlier ones too. `special`
    are the tokens that a load would make special whatever their flags.
    """
    added = {token.content: token for token in backend.get_added_tokens_decoder().values()}
    named = [added[content] for content in contents if content in special and content in added]
    backend.add_tokens([AddedToken(**token.__getstate__() | {"special": True}) for token in named if not token.special])
    splits = backend.encode_special_tokens
    backend.__setstate__(backend.__getstate__())
    backend.encode_special_tokens = splits


def letter_ids_message(backend: Tokenizer, letters: list[str]) -> str:
    ids = ", ".join(f"{letter!r} is {backend.token_to_id(alphabet.spell(letter))}" for letter in letters[:50])
    return (
        f"convert_tokens_to_ids gives the id of a byte for a single letter, so take the letters' rows from here or "
        f"from encode: {ids}"
    )

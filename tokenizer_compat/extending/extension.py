"""`extend_vocabulary`: learns new entries from text, and gives them to a tokenizer and its model."""

import logging
import operator
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal, NamedTuple, TypeAlias

from tokenizers import Tokenizer, models

from ..pipeline import probes
from ..upstream.protocols import FastTokenizer
from ..vocabulary import chunks, new_entries, token_bytes
from ..vocabulary.draft import Draft, Unextendable, require_plain_bpe
from ..vocabulary.token_bytes import Scheme
from ..vocabulary.words import Words
from .embeddings import Embeddings, LanguageModel
from .encoder import backend_of, encoder_of

logger = logging.getLogger("tokenizer_compat")

Stage: TypeAlias = Literal["reading", "splitting", "learning"]
Progress: TypeAlias = Callable[[Stage, int, int | None], object]  # the stage, how much is done, and of how much


class NewToken(NamedTuple):
    """One new entry of the vocabulary."""

    id: int
    text: str  # what it adds in mid-text. Part of a character reads as U+FFFD.
    old_ids: tuple[int, ...]  # the tokens that it replaces
    token: str  # as the vocabulary spells it


@dataclass(frozen=True)
class Extension:
    """What `extend_vocabulary` added, and the number of tokens in its texts, without those that a template adds."""

    new_tokens: list[NewToken] = field(repr=False)
    tokens_before: int
    tokens_after: int


def extend_vocabulary(
    tokenizer: FastTokenizer,
    texts: Iterable[str],
    size: int,
    *,
    model: LanguageModel | None = None,
    progress: Progress | None = None,
) -> Extension:
    """Add the `size` entries that save `texts` the most tokens to a BPE tokenizer, in place.

    No id moves, no text gets more tokens, and every text decodes as before. Given a model, make room in its embeddings
    and its output layer, and start each new row at the mean of its old pieces. A failed call changes nothing.
    """
    size = _checked_size(size)
    if isinstance(texts, str | bytes):
        raise TypeError("`texts` must be an iterable of texts, not one text: pass [text], or an open file")
    backend, scheme, draft = _opened(tokenizer)
    embeddings = None if model is None else Embeddings(model, backend)
    report = progress or (lambda *_: None)

    encoder = encoder_of(tokenizer)
    words = _count(encoder, scheme, draft, _read(texts, report), report)
    taken = draft.vocab.keys() | draft.guarded
    entries: list[new_entries.Entry] = []
    for entry in islice(new_entries.learn(words, encoder.model.id_to_token, taken, scheme.kind == "ByteLevel"), size):
        entries.append(entry)
        report("learning", len(entries), size)

    tokens = [entry.token for entry in entries]
    new_tokens = [
        NewToken(i, scheme.read(backend, token).decode(errors="replace"), _old_ids(encoder.model, token), token)
        for i, token in zip(draft.add(tokens), tokens, strict=True)
    ]
    if entries:
        draft.merges += [entry.merge for entry in entries if entry.merge]
        extended = draft.build()
        if embeddings:
            embeddings.extend({token.id: token.old_ids for token in new_tokens})
        backend.model = extended
    _warn(tokenizer, len(entries), size)
    return Extension(new_tokens, words.tokens, words.tokens - sum(entry.saving for entry in entries))


def extend_embeddings(model: LanguageModel, base: FastTokenizer, extended: FastTokenizer) -> None:
    """Give the model of the tokenizer `base` the rows that `extend_vocabulary` would have, when it made `extended`."""
    old, new = backend_of(base), backend_of(extended)
    old_vocab, new_vocab = old.get_vocab(), new.get_vocab()
    if moved := old_vocab.items() - new_vocab.items():
        token, token_id = min(moved, key=operator.itemgetter(1))
        raise ValueError(f"`extended` is not an extension of `base`: its id {token_id} is not {token!r}")
    added = new.get_added_tokens_decoder()
    splitter = encoder_of(base).model
    old_ids = {
        i: () if i in added else _old_ids(splitter, token) for token, i in new_vocab.items() if token not in old_vocab
    }
    if old_ids:
        Embeddings(model, old).extend(old_ids)


def _checked_size(size: int) -> int:
    if isinstance(size, bool) or not hasattr(size, "__index__"):
        raise TypeError(f"`size` must be a whole number of new entries, not {size!r}")
    if size < 0:
        raise ValueError(f"`size` is the number of new entries, and cannot be {size}")
    return operator.index(size)


def _read(texts: Iterable[str], report: Progress) -> Iterator[str]:
    for number, text in enumerate(texts):
        if number % 1000 == 0:
            report("reading", number, None)
        if not isinstance(text, str):
            raise TypeError(f"each text must be a str, and the one at index {number} is a {type(text).__name__}")
        try:
            text.encode()
        except UnicodeEncodeError as error:
            raise ValueError(f"the text at index {number} has a lone surrogate, at character {error.start}") from None
        yield text


def _opened(tokenizer: FastTokenizer) -> tuple[Tokenizer, Scheme, Draft]:
    """Return the backend, how it decodes and a draft of its model, or say why it cannot be extended."""
    backend = backend_of(tokenizer)
    try:
        require_plain_bpe(backend.model)
        if scheme := token_bytes.scheme_of(backend):
            return backend, scheme, Draft(backend)
        raise Unextendable("its decoder is neither a byte-level nor a SentencePiece-style one")
    except Unextendable as error:
        raise Unextendable(f"cannot extend this {type(tokenizer).__name__}: {error}") from None


def _count(encoder: Tokenizer, scheme: Scheme, draft: Draft, texts: Iterable[str], report: Progress) -> Words:
    """Count the words of the texts: in chunks, unless the probe lines show that the pipeline looks past a space."""

    def count(texts: Iterable[str], cuts: chunks.Cuts, report: Progress = lambda *_: None) -> Words:
        words = Words(encoder, scheme)
        for tally in chunks.tallies(texts, cuts):
            for done in words.add(tally):
                report("splitting", done, len(tally))
        return words

    cuts = chunks.cuts_for(encoder, scheme, draft.vocab)
    cut, whole = count(probes.LINES, cuts), count(probes.LINES, chunks.NOWHERE)
    is_harmless = (cut.counts, cut.tokens) == (whole.counts, whole.tokens)
    return count(texts, cuts if is_harmless else chunks.NOWHERE, report)


def _old_ids(model: models.BPE, token: str) -> tuple[int, ...]:
    """Return the ids that a new entry replaces. They are the same in any context, since no old merge reaches out."""
    return tuple(piece.id for piece in model.tokenize(token))


def _warn(tokenizer: FastTokenizer, added: int, size: int) -> None:
    if added < size:
        logger.warning(
            "tokenizer_compat: added %d new entries, not %d: the text has no more to merge. Give it more text.",
            added,
            size,
        )
    if added and hasattr(tokenizer, "timestamp_ids"):
        logger.warning("tokenizer_compat: Whisper's `generate` takes each id past its special tokens for a timestamp.")

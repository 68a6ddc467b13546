"""Signs that a tokenizer.json is not the one that its vocabulary was trained with."""

import base64
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import regex
from tokenizers import Tokenizer

from ..pipeline import components, files, probes
from ..vocabulary import alphabet

LOST_REGEX_SHARE = 0.04  # intact files measure up to 1.1% (Qwen3), and damaged ones from 5.9% (DeepSeek V3)
_SAMPLE = 20_000


class Disagreement(NamedTuple):
    line: str
    file: list[str]
    original: list[str]


def split_entries(backend: Tokenizer) -> tuple[float, str | None]:
    """The share of a byte-level vocabulary that its pre-tokenizer cuts apart, and one such entry."""
    splitter = backend.pre_tokenizer
    current = components.read(backend)
    if not components.find(current, "pre_tokenizer", "ByteLevel") or current["model"].get("end_of_word_suffix"):
        return 0.0, None
    added = backend.get_added_tokens_decoder()
    size = backend.get_vocab_size(with_added_tokens=False)
    tokens = (backend.id_to_token(i) for i in range(0, size, max(1, size // _SAMPLE)) if i not in added)
    texts = [
        text for token in tokens if token and "\ufffd" not in (text := alphabet.read(token).decode(errors="replace"))
    ]
    cut = [text for text in texts if len(splitter.pre_tokenize_str(text)) > 1]
    return len(cut) / max(1, len(texts)), next((text for text in cut if text.strip()), None)


def against_sentencepiece(backend: Tokenizer, model: Any) -> list[Disagreement]:
    """`model` is a SentencePieceProcessor. Ids may be shifted as a whole, as fairseq's are."""
    shifts = Counter(
        None if (token_id := backend.token_to_id(model.id_to_piece(i))) is None else token_id - i
        for i in range(len(model))
        if not model.is_control(i) and not model.is_unknown(i)
    )
    shift, count = shifts.most_common(1)[0]
    if shift is None or count < 0.98 * shifts.total():
        shift = 0
    # These steps are the class's own preprocessing, which SentencePiece expects to have been done.
    steps = components.read_steps(backend, "normalizer")
    done_first = [step for step in steps if step["type"] in ("Lowercase", "NFKD", "StripAccents")]
    prepare = components.build("normalizer", {"type": "Sequence", "normalizers": done_first}).normalize_str

    def original(line: str) -> list[tuple[int, str]]:
        pieces = ((i, model.id_to_piece(i)) for i in model.encode(prepare(line)))
        return [(backend.token_to_id(piece) if model.is_unknown(i) else i + shift, piece) for i, piece in pieces]

    # Conversions that are in good standing differ from SentencePiece on these.
    plain = (
        line
        for line in probes.LINES
        if line.isprintable() and line == " ".join(line.split()) and "``" not in line and "▁" not in line
    )
    return _disagreements(backend, original, plain)


def against_tekken(backend: Tokenizer, path: Path) -> list[Disagreement]:
    tekken = files.read_json(path)
    try:
        config = tekken["config"]
        first = config["default_num_special_tokens"]
        rows = tekken["vocab"][: config["default_vocab_size"] - first]
        ranks = {base64.b64decode(row["token_bytes"]): row["rank"] for row in rows}
        pattern = regex.compile(config["pattern"])
    except (KeyError, TypeError, ValueError, regex.error) as error:
        raise files.BrokenFile(f"{path} is not a Tekken file: {error!r}") from error

    def original(line: str) -> list[tuple[int, str]]:
        parts = [part for word in pattern.findall(line) for part in _merge_by_rank(word.encode(), ranks)]
        return [(ranks[part] + first, part.decode(errors="replace")) for part in parts]

    return _disagreements(backend, original, probes.LINES)


def _merge_by_rank(word: bytes, ranks: dict[bytes, int]) -> list[bytes]:
    parts = [word] if word in ranks else [bytes([byte]) for byte in word]
    while pairs := [(ranks[pair], i) for i in range(len(parts) - 1) if (pair := parts[i] + parts[i + 1]) in ranks]:
        _, i = min(pairs)
        parts[i : i + 2] = [parts[i] + parts[i + 1]]
    return parts


def _disagreements(
    backend: Tokenizer, original: Callable[[str], list[tuple[int, str]]], lines: Iterable[str]
) -> list[Disagreement]:
    found = []
    added = backend.get_added_tokens_decoder()
    for line in lines:
        theirs, ours = original(line), backend.encode(line, add_special_tokens=False)
        expanded = any(i in added and not added[i].special for i in ours.ids)  # the original lacks words added since
        if not expanded and ours.ids != [token_id for token_id, _ in theirs]:
            found.append(Disagreement(line, ours.tokens, [piece for _, piece in theirs]))
    return found

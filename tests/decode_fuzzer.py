"""A differential fuzzer: the C decoder against the Rust backend, on small vocabularies made to be awkward.

python -m tests.decode_fuzzer [ROUNDS [SEED]]; `nox -s sanitize` runs it under ASan and UBSan.
"""

import logging
import random
import sys

import numpy
from tokenizers import AddedToken, Tokenizer, decoders, models
from transformers import PreTrainedTokenizerFast

import tokenizer_compat

from .checkpoints import ALPHABET

TEXT = [
    *"ab n't.,?!'msver▁  ",
    " n't",
    " n ' t",
    " ' ",
    " 'm",
    "é",
    "ć",
    "鲸",
    "😀",
    "\ufffd",
    "\ufeff",
    "\x00",
    "x" * 40,
    "鲸" * 20,
]
BYTES = [
    0x20,
    0x41,
    0x80,
    0x8F,
    0x90,
    0x9F,
    0xA0,
    0xBF,
    0xC0,
    0xC2,
    0xDF,
    0xE0,
    0xE9,
    0xED,
    0xEF,
    0xF0,
    0xF4,
    0xF5,
    0xFF,
]
FALLBACK = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
DECODERS = {
    "ByteLevel": decoders.ByteLevel,
    "ByteFallback": lambda: decoders.Sequence(FALLBACK),
    "ByteFallback, stripping": lambda: decoders.Sequence([*FALLBACK, decoders.Strip(" ", 1, 0)]),
    "WordPiece": lambda: decoders.WordPiece(prefix="▁"),
    "Metaspace": decoders.Metaspace,
    "Metaspace, never": lambda: decoders.Metaspace(prepend_scheme="never"),
}


def random_tokenizer(rng, kind):
    """Also the ids of rows that are valid text, of which chance gives too few."""
    pool = TEXT if rng.random() < 0.7 else [text for text in TEXT if text.isascii()]
    texts = ["".join(rng.choices(pool, k=rng.randint(1, 3))) for _ in range(40)]
    split = [text.encode() for text in texts[:8]] if pool is TEXT else []
    if kind == "ByteLevel":
        cuts = [(piece, rng.randrange(len(piece) + 1)) for piece in split]
        rows = [[part for part in (piece[:cut], piece[cut:]) if part] for piece, cut in cuts]
        broken = [bytes(rng.choices(BYTES, k=rng.randint(1, 4))) for _ in range(rng.choice([0, 5, 60]) if split else 0)]
        rows = [["".join(ALPHABET[byte] for byte in part) for part in row] for row in rows]
        entries = ["".join(ALPHABET[byte] for byte in piece) for piece in [*map(str.encode, texts), *broken]]
    else:
        rows = [[f"<0x{byte:02X}>" for byte in piece] for piece in split]
        entries = texts + [f"<0x{byte:02X}>" for byte in BYTES if split] + ["<0x+A>", "<0xZZ>", "▁"]
    vocab = {entry: i for i, entry in enumerate(dict.fromkeys(entries + [part for row in rows for part in row]))}
    backend = Tokenizer(models.WordLevel(vocab, entries[0]) if rng.random() < 0.5 else models.BPE(vocab, []))
    backend.decoder = DECODERS[kind]()
    backend.add_special_tokens(["<s>", rng.choice(entries), "▁"])
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=backend, clean_up_tokenization_spaces=rng.random() < 0.4)
    tokenizer.add_tokens(
        [AddedToken(word) for word in rng.sample(["zzkuća", " two words", "<0x4a>", "ž▁ž"], rng.randint(0, 3))]
    )
    return tokenizer, [[vocab[part] for part in row] for row in rows]


def random_ids(rng, size, valid_rows):
    ids = []
    for _ in range(rng.choice([0, 1, 1, 2, 5, 20, 20, 600, 2000])):
        ids += (
            rng.choice(valid_rows)
            if valid_rows and rng.random() < 0.3
            else [rng.randrange(size + 2 * (rng.random() < 0.01))]
        )
    return ids


def check_decode(rng, tokenizer, rows):
    stock = type(tokenizer).decode.__wrapped__
    options = {
        "skip_special_tokens": rng.random() < 0.5,
        "clean_up_tokenization_spaces": rng.choice([None, False, True]),
    }
    expected = [stock(tokenizer, row, **options) for row in rows]
    for row, text in zip(rows, expected, strict=True):
        for given in (row, tuple(row), numpy.array(row[::-1], rng.choice(["u2", "i4", "u4", "i8", "u8"]))[::-1]):
            decoded = tokenizer.decode(given, **options)
            assert decoded == text and decoded.isascii() == text.isascii(), (row, options)
    assert tokenizer.batch_decode(rows, **options) == expected


def check_stream(rng, tokenizer, kind, row):
    skip = rng.random() < 0.5
    backend = tokenizer.backend_tokenizer
    expected = backend.decode(row, skip)
    if kind.startswith("ByteFallback") and "\ufffd" in expected:
        expected = None  # a later byte can turn characters that have been emitted into U+FFFD
    stream, pieces, position = tokenizer_compat.DecodeStream(skip_special_tokens=skip), [], 0
    while position < len(row):
        count = rng.choice([1, 1, 1, 3, 50])
        pieces.append(
            stream.step(
                rng.choice([tokenizer, backend]), row[position] if count == 1 else row[position : position + count]
            )
        )
        position += count
    assert "" not in pieces
    text = "".join(filter(None, pieces))
    if expected is not None:
        assert expected in (text, text + "\ufffd" * (kind == "ByteLevel")), row


def fuzz(rounds, seed):
    """Return how many rows were compared."""
    rng, compared = random.Random(seed), 0
    for _ in range(rounds):
        kind = rng.choice(list(DECODERS))
        tokenizer, valid_rows = random_tokenizer(rng, kind)
        for _ in range(5):
            rows = [random_ids(rng, len(tokenizer), valid_rows) for _ in range(4)]
            check_decode(rng, tokenizer, rows)
            for row in rows:
                check_stream(rng, tokenizer, kind, row)
            compared += len(rows)
        assert sys.getsizeof(tokenizer.backend_tokenizer._decode_table) > 200, "the C decoder was not used"
    return compared


if __name__ == "__main__":
    logging.disable(logging.WARNING)  # these vocabularies give cause for many
    rounds, seed = [*map(int, sys.argv[1:]), 1000, 0][0], [*map(int, sys.argv[2:]), 0][0]
    print(f"{fuzz(rounds, seed)} rows agree")

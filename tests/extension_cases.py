"""Texts to learn from, and what every extension must hold. It shares no code with the product."""

import random
from collections import Counter
from itertools import pairwise

from tokenizers import Tokenizer

from .lines import LINES

_SYLLABLES = (
    "ča še ži đu ko pra nje sti lju vić ska dno",
    "при ве ство ні ї ще ко го зна ння ль ть",
    "ქა რთ ულ ი ენ ა სა ხლ ში",
    "ሀ ገ ር ሰ ላ ም ዓ ለ",  # which SentencePiece's vocabularies spell in bytes
    "渡 轮 晚 点 鲸 鱼 𡈽 の は",
)


def made_up(count, seed=0):
    """Lines in five scripts, of words that are as unevenly frequent as a language's."""
    rng, lexicons = random.Random(0), []
    for syllables in map(str.split, _SYLLABLES):
        lexicons.append(["".join(rng.choices(syllables, k=rng.randint(1, 4))) for _ in range(300)])
    rng.seed(seed)
    weights, gaps = [1 / rank for rank in range(1, 301)], [" "] * 12 + [", ", "  ", "", " 2031 ", "!? ", "\n"]
    return [
        "".join(word + rng.choice(gaps) for word in rng.choices(lexicons[i % 5], weights, k=9)).capitalize().rstrip()
        for i in range(count)
    ]


TEXTS = [*made_up(300), *LINES, "x</s>y so </s> far <|endoftext|> kopra <mask> ko"]
UNSEEN = [*made_up(100, seed=1), *LINES]


def rows(tokenizer, texts):
    return tokenizer(texts, add_special_tokens=False)["input_ids"]


def extended_and_checked(tokenizer, texts, size, unseen=UNSEEN):
    """Extend the tokenizer, assert every promise, and return the result."""
    from tokenizer_compat import extend_vocabulary

    everything = [*texts, *unseen]
    vocab, length, before = tokenizer.get_vocab(), len(tokenizer), rows(tokenizer, everything)
    decoded = tokenizer.batch_decode(before)
    result = extend_vocabulary(tokenizer, iter(texts), size)
    after, pieces = rows(tokenizer, everything), {token.id: token.old_ids for token in result.new_tokens}

    reloaded = Tokenizer.from_str(tokenizer.backend_tokenizer.to_str())
    assert len(tokenizer) - length == len(pieces) == len(result.new_tokens) <= size
    assert reloaded.get_vocab() == tokenizer.get_vocab() == vocab | {new.token: new.id for new in result.new_tokens}
    assert pieces.keys().isdisjoint(vocab.values())
    assert [[old for i in row for old in pieces.get(i, [i])] for row in after] == before
    assert tokenizer.batch_decode(after) == decoded
    counts = [sum(map(len, each[: len(texts)])) for each in (before, after)]
    assert [result.tokens_before, result.tokens_after] == counts
    reloaded.model.ignore_merges = False
    for token in result.new_tokens:
        assert len(token.old_ids) > 1
        assert [piece.id for piece in reloaded.model.tokenize(token.token)] == [token.id]
    return result


def pair_counts(words):
    """How many merges each pair would make, in a Counter of tuples."""
    counts = Counter()
    for word, times in words.items():
        for pair in set(pairwise(word)):
            counts[pair] += times * (len(word) - len(merged(word, pair, None)))
    return counts


def merged(word, pair, symbol):
    result = list(word)
    for i in range(len(word)):
        if tuple(result[i : i + 2]) == pair:
            result[i : i + 2] = [symbol]
    return tuple(result)

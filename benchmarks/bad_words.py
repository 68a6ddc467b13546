"""The exact ban: what a new list of words costs, and a step against transformers' NoBadWordsLogitsProcessor."""

import random
import re
import string
import sys
import time
from functools import partial
from itertools import product

import torch
from transformers import NoBadWordsLogitsProcessor

from tokenizer_compat import BadWordsLogitsProcessor, bad_words_ids
from tokenizer_compat.engines import requests

from . import timing
from .texts import texts

STEPS = 20


def known_words(tokenizer):
    decoded = tokenizer.batch_decode([[i] for i in range(len(tokenizer))])
    return [text[1:] for text in decoded if re.fullmatch(" [a-z]{4,}", text)]


def word_list(known, count, rng):
    """Half are whole tokens, and half are two tokens joined, as rarer words are."""
    return rng.sample(known, count // 2) + ["".join(rng.sample(known, 2)) for _ in range(count // 2)]


def start_request(lexicon, prompt, arguments):
    """What an engine's worker does for a request with new words, up to its first banned ids."""
    requests.ban_for.cache_clear()
    requests.ban_for(lexicon, requests.read(arguments)).after(requests.recent_in(prompt))


def cost_of_a_list(name, tokenizer, ids, known):
    start = time.perf_counter()
    lexicon = requests.lexicon_of(tokenizer)
    lexicon.index(False), lexicon.index(True)
    cells, rng = [name, f"{len(tokenizer):,}", f"{time.perf_counter() - start:.2f}"], random.Random(0)
    pairs = list(map("".join, product(string.ascii_lowercase, repeat=2)))
    kinds = [
        lambda _: {"ban_words": word_list(known, 10, rng)},
        lambda _: {"ban_words": word_list(known, 1000, rng)},
        lambda _: {"ban_words": [" ".join(rng.sample(known, 20))[:100] for _ in range(1000)], "ban_ignore_case": True},
        lambda _: {"ban_words": [*string.ascii_lowercase, *pairs], "ban_whole_word": False, "ban_ignore_case": True},
    ]
    for arguments in kinds:
        seconds = timing.best_of({"ours": partial(start_request, lexicon, ids[:100])}, 7, arguments)["ours"]
        cells.append(f"{seconds * 1e3:.1f}")
    return cells


def steps(processor, scores, rows):
    for length in range(rows.shape[1] - STEPS, rows.shape[1]):
        processor(rows[:, :length], scores)


def cost_of_a_step(name, tokenizer, ids, known, count):
    words = word_list(known, count, random.Random(0))
    ours = BadWordsLogitsProcessor(tokenizer, words)
    theirs = NoBadWordsLogitsProcessor(bad_words_ids(tokenizer, words), tokenizer.eos_token_id)
    unseen = iter(range(0, len(ids), 97))
    for batch, length in ((1, 4000), (16, 50)):

        def new_text(_, batch=batch, length=length):
            start = next(unseen) * batch % (len(ids) - batch * length)
            return torch.tensor(ids[start : start + batch * length]).view(batch, length)

        scores = torch.zeros(batch, len(tokenizer))
        contenders = {"ours": partial(steps, ours, scores), "theirs": partial(steps, theirs, scores)}
        times = timing.best_of(contenders, 9, new_text)
        each = [f"{times[contender] / STEPS * 1e6:,.0f}" for contender in ("theirs", "ours")]
        yield [name, f"{count:,}", f"{batch} of {length:,}", *each, f"{times['theirs'] / times['ours']:.1f}x"]


def main():
    timing.start("torch")
    torch.set_num_threads(1)
    lists, per_step = [], []
    for name, folder in timing.folders(("gpt2", "tekken"), sys.argv[1:]).items():
        tokenizer = timing.load(folder)
        given = name, tokenizer, tokenizer.encode(texts()["English"], verbose=False), known_words(tokenizer)
        lists.append(cost_of_a_list(*given))
        per_step += [row for count in (100, 10_000) for row in cost_of_a_step(*given, count)]
    print("\nIndexing a vocabulary, with and without case, and then a request with a new list, up to its first step")
    kinds = ["10 words", "1,000 words", "1,000 phrases of 100 characters", "Every letter and pair, as substrings"]
    timing.table(["Vocabulary", "Tokens", "Index, s", *(f"{kind}, ms" for kind in kinds)], lists)
    print("\nA step on text not seen before")
    timing.table(["Vocabulary", "Words", "Rows of ids", "transformers, µs", "Exact ban, µs", "Speed-up"], per_step)


if __name__ == "__main__":
    main()

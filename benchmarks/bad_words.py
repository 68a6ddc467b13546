"""BadWordsLogitsProcessor against transformers' NoBadWordsLogitsProcessor, on the same words."""

import random
import re
import sys
import time
from functools import partial

import torch
from transformers import NoBadWordsLogitsProcessor

from tokenizer_compat import BadWordsLogitsProcessor, bad_words_ids

from . import timing
from .texts import texts

STEPS = 20


def word_list(tokenizer, count):
    """Half are whole tokens, and half are two tokens joined, as rarer words are."""
    rng = random.Random(0)
    known = [
        text[1:]
        for text in tokenizer.batch_decode([[i] for i in range(len(tokenizer))])
        if re.fullmatch(" [a-z]{4,}", text)
    ]
    return rng.sample(known, count // 2) + ["".join(rng.sample(known, 2)) for _ in range(count // 2)]


def steps(processor, scores, rows):
    for length in range(rows.shape[1] - STEPS, rows.shape[1]):
        processor(rows[:, :length], scores)


def row(name, tokenizer, ids, count):
    words = word_list(tokenizer, count)
    start = time.perf_counter()
    ours = BadWordsLogitsProcessor(tokenizer, words)
    cells = [f"{name}, {count:,} words", f"{time.perf_counter() - start:.2f}"]
    theirs = NoBadWordsLogitsProcessor(bad_words_ids(tokenizer, words), tokenizer.eos_token_id)
    unseen = iter(range(0, len(ids), 97))
    for batch, length in ((1, 50), (1, 4000), (16, 50)):

        def new_text(_, batch=batch, length=length):
            start = next(unseen) * batch % (len(ids) - batch * length)
            return torch.tensor(ids[start : start + batch * length]).view(batch, length)

        scores = torch.zeros(batch, len(tokenizer))
        times = timing.best_of(
            {"ours": partial(steps, ours, scores), "theirs": partial(steps, theirs, scores)}, 5, new_text
        )
        cells.append(f"{times['ours'] / STEPS * 1e6:.0f} ({times['theirs'] / times['ours']:.1f}x)")
    return cells


def main():
    timing.print_setting("torch")
    torch.set_num_threads(1)
    rows = []
    for name, folder in timing.folders(("gpt2", "tekken"), sys.argv[1:]).items():
        tokenizer = timing.load(folder)
        ids = tokenizer.encode(texts()["English"], verbose=False)
        rows += [row(name, tokenizer, ids, count) for count in (100, 10_000)]
    print("\nMicroseconds a step on text not seen before, and the speed-up over NoBadWordsLogitsProcessor")
    timing.table(["Vocabulary", "Set-up, s", "1 row of 50", "1 row of 4,000", "16 rows of 50"], rows)


if __name__ == "__main__":
    main()

"""Adding many tokens, reloading them and encoding with them, against stock."""

import random
import tempfile
from functools import partial

from transformers import AutoTokenizer

from tests import checkpoints

from . import timing
from .texts import texts

ALPHABETS = {"unaffected": "abcdefghijklmnoprstuvzž", "affected": "abcčćdđefghijklmnoprsštuvz"}
BOTH = ("stock", "shim")


def words(kind, count):
    rng, found = random.Random(0), {}
    while len(found) < count:
        found["".join(rng.choices(ALPHABETS[kind], k=rng.randint(5, 9))) + ("ć" if kind == "affected" else "ž")] = None
    return list(found)


def add(calls, tokenizer):
    for call in calls:
        tokenizer.add_tokens(call)


def row(name, label, calls, text):
    def fresh(contender):
        timing.switch(contender)
        return timing.load(checkpoints.folder(name))

    count = sum(map(len, calls))
    adding = timing.best_of(dict.fromkeys(BOTH, partial(add, calls)), 2 if count > 50_000 else 3, fresh)
    with tempfile.TemporaryDirectory() as scratch:
        expanded = {}
        for contender in BOTH:
            add(calls, expanded.setdefault(contender, fresh(contender)))
            expanded[contender].save_pretrained(f"{scratch}/{contender}")
        loaders = {each: lambda _, each=each: AutoTokenizer.from_pretrained(f"{scratch}/{each}") for each in BOTH}
        reloading = timing.best_of(loaders, 1 if count > 50_000 else 3, timing.switch)
    encoding = timing.best_of({each: partial(expanded[each].encode, text, verbose=False) for each in BOTH}, 7)
    return [
        f"{name}, {label}",
        *(f"{times[each]:.2f}" for times in (adding, reloading) for each in BOTH),
        f"{encoding['stock'] / encoding['shim']:.2f}x",
    ]


def cases():
    for kind in ALPHABETS:
        for count in (20_000, 200_000):
            yield "gpt2", f"{count:,} {kind}", [words(kind, count)]
        yield "gpt2", f"1,000 calls, {kind}", [[word] for word in words(kind, 1000)]
    yield "gpt2", "4 letters", [list("đďĕĝ")]
    yield "sentencepiece", "20,000", [words("unaffected", 20_000)]


def main():
    timing.start()
    text = texts()["English"][:50_000]
    times = ["Adding on stock, s", "With the shim", "Reloading on stock, s", "With the shim"]
    head = ["Added", *times, "The backend's speed with the guards"]
    timing.table(head, (row(*case, text) for case in cases()))


if __name__ == "__main__":
    main()

"""Needs no download, so that it can test each built wheel."""

import gc
import random
import sys
import tracemalloc
import weakref
from itertools import pairwise
from pathlib import Path

import pytest

import tokenizer_compat

from . import decode_fuzzer


def test_the_c_decoder_agrees_with_rust():
    assert decode_fuzzer.fuzz(60, seed=1) == 1200


@pytest.mark.parametrize("kind", decode_fuzzer.DECODERS)
def test_nothing_leaks(kind):
    rng = random.Random(0)
    tokenizer, _ = decode_fuzzer.random_tokenizer(rng, kind)
    rows = [rng.choices(range(len(tokenizer) + 2), k=length) for length in (1, 30, 3000)]
    backend = tokenizer.backend_tokenizer

    def work():
        for row in rows:
            tokenizer.decode(row, skip_special_tokens=True)
            stream = tokenizer_compat.DecodeStream(row)
            stream.step(tokenizer, row), stream.step(backend, row[0])
            with pytest.raises(OverflowError):
                stream.step(backend, [*row, -1])
        tokenizer.batch_decode(rows)
        backend.add_tokens([])  # a new table
        gc.collect(0)

    def state():
        gc.collect()
        return [sys.getrefcount(each) for each in (tokenizer, backend, rows[1], vars(backend), vars(tokenizer))]

    tracemalloc.start()
    counts, sizes = [], []
    for _ in range(6):
        for _ in range(25):
            work()
        counts.append(state())
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert counts[-1] == counts[0]
    # Python's own caches grow now and then. A leak of one object in each round would show in every lap.
    assert min(after - before for before, after in pairwise(sizes)) < 600


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_discarded_table_gives_back_its_pages():
    tokenizer, _ = decode_fuzzer.random_tokenizer(random.Random(0), "ByteLevel")
    sizes = []
    for _ in range(1000):
        tokenizer.backend_tokenizer.add_tokens([])
        tokenizer.decode([1, 2])
        sizes.append(int(Path("/proc/self/statm").read_text().split()[0]))
    assert sizes[-1] - sizes[1] < 500  # pages; each table maps some fifty


def test_the_table_does_not_keep_its_tokenizer_alive():
    tokenizer, _ = decode_fuzzer.random_tokenizer(random.Random(0), "ByteLevel")
    tokenizer.decode([1, 2])
    tokenizer.backend_tokenizer.witness = witness = type("Witness", (), {})()
    alive = weakref.ref(witness)
    del tokenizer, witness
    gc.collect()
    assert alive() is None

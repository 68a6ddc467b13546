"""Many threads decode and stream while another adds tokens. `nox -s threads` runs it under ThreadSanitizer.

python -m tests.threads_worker
"""

import random
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import tokenizer_compat

from .support import from_file, load

WORDS = [f"kuć{i}a" for i in range(60)]


def run(readers=6):
    """Return how many rows were compared with what the file alone gives."""
    tokenizer, file, done = load("gpt2"), from_file("gpt2"), threading.Event()
    rng = random.Random(0)
    rows = [rng.choices(range(50257), k=length) for length in [1, 1, 5, 40, 3000] * 8]
    expected = [file.decode(row, False) for row in rows]
    shared_row = [464] * 50

    def read():
        compared = 0
        while not done.is_set() or not compared:
            assert tokenizer.batch_decode(rows) == expected == list(map(tokenizer.decode, rows))
            stream = tokenizer_compat.DecodeStream()
            assert "".join(stream.step(tokenizer, i) or "" for i in [*rows[3], 464]) == expected[3] + "The"
            assert not tokenizer.decode(shared_row).replace("The", "")
            text = tokenizer.decode([464, *range(50257, 50257 + len(WORDS), 10)])
            assert text == "The" + "".join(word for word in WORDS[::10] if word in text)
            compared += len(rows)
        return compared

    with ThreadPoolExecutor(readers) as pool:
        futures = [pool.submit(read) for _ in range(readers)]
        try:
            for i, word in enumerate(WORDS):
                tokenizer.add_tokens([word])
                shared_row[:] = [464] * (i * 37 % 200)
                assert tokenizer.decode([50257 + i]) == word
        finally:
            done.set()
    assert "_decode_table" in vars(tokenizer.backend_tokenizer), "the C decoder was not used"
    return sum(future.result() for future in futures)


if __name__ == "__main__":
    print(run(), "rows agree. The GIL is", "on" if getattr(sys, "_is_gil_enabled", lambda: True)() else "off")

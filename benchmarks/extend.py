"""`extend_vocabulary` against `add_tokens` and tokenizer-extension, and on 100 MB of text.

tokenizer-extension is measured if it can be imported. Arguments are more tokenizer folders.
"""

import argparse
import copy
import io
import random
import re
import resource
import tempfile
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stderr
from importlib.util import find_spec
from itertools import accumulate, product
from multiprocessing import get_context
from pathlib import Path
from pydoc_data.topics import topics

import tokenizer_compat

from . import timing

FOLDS = 5
LANGUAGES = {"Croatian": "hr", "Ukrainian": "uk", "Georgian": "ka", "Korean": "ko"}
ENGLISH = sorted({line.strip() for topic in topics.values() for line in topic.splitlines() if " the " in line})


def translations(language):
    """Django's messages in one language, each once."""
    root = Path(find_spec("django").origin).parent
    files = sorted(root.glob(f"**/locale/{language}/LC_MESSAGES/*.po"))
    found = [
        "".join(re.findall(r'"(.*)"', message))
        for path in files
        for message in re.findall(r'^msgstr\S* ((?:".*"\n)+)', path.read_text("utf-8"), re.M)[1:]
    ]
    return list(dict.fromkeys(filter(None, found)))


def add_words(lines, size, tokenizer):
    """The usual way: the words that would save the most, each after its space, which is `add_tokens` at its best."""
    counts = Counter(word for line in lines for word in re.findall(r" [^\W\d]+", line))
    in_mid_text = lengths(tokenizer, [f"a{word}" for word in counts])
    savings = Counter({word: counts[word] * (length - 2) for word, length in zip(counts, in_mid_text, strict=True)})
    tokenizer.add_tokens([word for word, _ in savings.most_common(size)])


def extend(lines, size, tokenizer):
    tokenizer_compat.extend_vocabulary(tokenizer, lines, size)


def extend_with_peer(lines, size, tokenizer):
    from tokenizer_extension.extension import extend_tokenizer
    from tokenizer_extension.train_vocab_extension import train_vocab_extension

    with redirect_stderr(io.StringIO()):  # its progress bars
        learned = train_vocab_extension(tokenizer=tokenizer, corpus=lines, extension_size=size)
    extend_tokenizer(tokenizer, new_vocab=learned["vocab"], new_merges=learned["merges"], n_tokens=size)


def lengths(tokenizer, lines):
    return [len(row) for row in tokenizer(lines, add_special_tokens=False)["input_ids"]]


def compare(name, folder, language, lines, size):
    """One row. Each fifth of the lines is held out in turn: the saving is the total, the time the shortest."""
    base = timing.load(folder)
    ways = {"add_tokens": add_words, "peer": extend_with_peer, "ours": extend}
    if not find_spec("tokenizer_extension") or base.backend_tokenizer.model.byte_fallback:
        del ways["peer"]
    before, english = sum(lengths(base, lines)), lengths(base, ENGLISH)
    after, longer, seconds = Counter(), {}, {way: [] for way in ways}
    for fold, (way, run) in product(range(FOLDS), ways.items()):
        tokenizer, learned = copy.deepcopy(base), [line for i, line in enumerate(lines) if i % FOLDS != fold]
        start = time.perf_counter()
        run(learned, size, tokenizer)
        seconds[way].append(time.perf_counter() - start)
        after[way] += sum(lengths(tokenizer, lines[fold::FOLDS]))
        longer[way] = max(longer.get(way, 0), sum(map(int.__gt__, lengths(tokenizer, ENGLISH), english)))
    return [
        name,
        language,
        *(f"{100 - 100 * after[way] / before:.1f}" if way in ways else "" for way in ("add_tokens", "peer", "ours")),
        *(longer[way] for way in ("add_tokens", "ours")),
        *(f"{min(seconds[way]):.2f}" if way in ways else "" for way in ("peer", "ours")),
    ]


def write_large_text(path, language, megabytes):
    """Words drawn at their real frequencies, from wordfreq's lists of some hundred thousand, with punctuation."""
    from wordfreq import get_frequency_dict

    frequencies, rng = get_frequency_dict(language), random.Random(0)
    words, cumulative = list(frequencies), list(accumulate(frequencies.values()))
    space, comma, stop = ("", "，", "。") if language == "zh" else (" ", ", ", ".")
    with path.open("wb") as file:
        while file.tell() < megabytes * 1e6:
            clauses = (space.join(rng.choices(words, cum_weights=cumulative, k=rng.randint(3, 12))) for _ in range(3))
            file.write((comma.join(clauses).capitalize() + stop + "\n").encode())


def extend_from_file(folder, path, size):
    """Return CPU seconds, and how far peak memory rose, in MB. For a process of its own, on Linux."""
    tokenizer = timing.load(folder)
    peak, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, time.process_time()
    with path.open(encoding="utf-8") as lines:
        assert len(tokenizer_compat.extend_vocabulary(tokenizer, lines, size).new_tokens) == size
    return f"{time.process_time() - start:.0f}", (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - peak) // 1000


def large_rows(folders):
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor(1, get_context("forkserver")) as writer:
        for language, code in {"Russian": "ru", "Chinese": "zh"}.items():
            writer.submit(write_large_text, path := Path(scratch, code), code, 100).result()
            for name, folder in folders.items():
                with ProcessPoolExecutor(1, get_context("forkserver")) as worker:
                    yield [name, language, *worker.submit(extend_from_file, folder, path, 16_000).result()]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*")
    parser.add_argument("--text", type=Path, nargs="+", help="files to learn from, in the place of Django's messages")
    parser.add_argument("--size", type=int, default=400)
    parser.add_argument("--large", action="store_true", help="time 100 MB and 16,000 ids")
    options = parser.parse_args()
    timing.start()
    names = ["smollm2", "sentencepiece"] if options.large else ["smollm2", "granite", "tekken", "sentencepiece"]
    folders = timing.folders(names, options.folders)
    if options.large:
        return timing.table(["Vocabulary", "Text", "CPU seconds", "More memory, MB"], large_rows(folders))
    given = {path.stem: path.read_text("utf-8").splitlines() for path in options.text or ()}
    texts = given or {language: translations(code) for language, code in LANGUAGES.items()}
    head = ["Vocabulary", "Text", *(f"Saved, %: {way}" for way in ("add_tokens", "peer", "ours"))]
    head += ["Longer: add_tokens", "Longer: ours", "Seconds: peer", "Seconds: ours"]
    print(f"{options.size:,} new ids. Longer: of {len(ENGLISH):,} English lines.")
    timing.table(head, (compare(*each, *text, options.size) for each in folders.items() for text in texts.items()))


if __name__ == "__main__":
    main()

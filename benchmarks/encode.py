"""Encoding, beside the drop-in replacements. `nox -s benchmark -- encode` sets it up and runs it.

Every round has text that no contender has seen, and a contender counts only where its ids are right.
"""

import argparse
import statistics
import tempfile
import time
from collections import defaultdict
from itertools import islice

import numpy
from transformers import AutoTokenizer

import tokenizer_compat

from . import peers, timing
from .texts import long_texts

KINDS = {
    "Byte-level BPE": ("gpt2", "smollm2", "granite", "tekken"),
    "SentencePiece-style BPE": ("sentencepiece", "gemma-style"),
    "Models that fastokens does not take": ("bert", "t5"),
}
PADDED = {"padding": True, "return_tensors": "np"}
# The characters of a text, the texts of a call (None for a lone text), the calls of a round, and the options.
SHAPES = {
    "60 characters": (60, None, 200, {}),
    "60 characters, truncation on": (60, None, 200, {"truncation": True, "max_length": 512}),
    "60 characters, numpy": (60, None, 200, {"return_tensors": "np"}),
    "4,000 characters": (4000, None, 5, {}),
    "8 x 60, padded numpy": (60, 8, 25, PADDED),
    "64 x 500, padded numpy": (500, 64, 1, PADDED),
    "256 x 500, lists": (500, 256, 1, {}),
}
ROUNDS = 5
WARM_UP = 80_000  # characters
OURS, NOT_A_DROP_IN = "tokenizer_compat", "tokenizers 1.0"


def inputs(text):
    """For each shape and round, the first argument of each call."""
    characters = iter(text[WARM_UP:])

    def take(length):
        return "".join(islice(characters, length))

    found = {
        shape: [
            [take(length) if rows is None else [take(length) for _ in range(rows)] for _ in range(calls)]
            for _ in range(ROUNDS)
        ]
        for shape, (length, rows, calls, _) in SHAPES.items()
    }
    assert take(1), "the text is too short"
    return found


def ids_of(result):
    ids = result["input_ids"]
    return ids.tolist() if isinstance(ids, numpy.ndarray) else ids


def one_round(tokenizer, given, options):
    """Return the seconds that the calls take, and their ids."""
    start = time.perf_counter()
    results = [tokenizer(each, **options) for each in given]
    return time.perf_counter() - start, [ids_of(result) for result in results]


def measure(contenders, text, rounds_by_shape, right):
    """Return MB/s by shape and contender. They take turns. `right` gets our ids, and stock's must be the same."""
    for tokenizer in contenders.values():
        for start in range(0, WARM_UP, 500):
            tokenizer(text[start : start + 500])
    speeds = defaultdict(lambda: defaultdict(list))
    for shape, rounds in rounds_by_shape.items():
        for i, given in enumerate(rounds):
            size = len("".join(map("".join, given)).encode())
            found = {}
            for name in list(contenders)[:: -1 if i % 2 else 1]:  # the first pays for new memory
                try:
                    one_round(contenders[name], [given[0][:1]] * 3, SHAPES[shape][3])  # brings its code into the cache
                    found[name] = one_round(contenders[name], given, SHAPES[shape][3])
                except Exception:
                    found[name] = 1, None
            if OURS in found:
                right[shape, i] = found[OURS][1]
            for name, (seconds, ids) in found.items():
                assert ids == right[shape, i] or name != "stock"
                speeds[shape][name].append(size / seconds / 1e6 if ids == right[shape, i] else numpy.nan)
    return {shape: {name: numpy.median(each) for name, each in found.items()} for shape, found in speeds.items()}


def bare(compiled):
    """tokenizers 1.0 in the place of a tokenizer, for lists only."""

    def call(given):
        if isinstance(given, str):
            return {"input_ids": compiled.encode(given).ids}
        return {"input_ids": [encoding.ids for encoding in compiled.encode_batch(given)]}

    return call


def with_engine(path, text):
    tokenizer = timing.load(path)
    while "for now" in tokenizer_compat.explain(tokenizer).encodes_with:
        tokenizer([text[start : start + 500] for start in range(0, WARM_UP, 500)], verbose=False)
        time.sleep(0.2)
    return tokenizer


def compare(folder, samples, tokenizers_1, scratch):
    """Return MB/s by text, shape and contender."""
    saved = timing.load(folder)  # through a save, so that stock and the peers have the same, right, pipeline
    saved.pad_token, saved.model_max_length = saved.pad_token or saved.eos_token, 10**9
    saved.save_pretrained(scratch)
    rounds = {language: inputs(text) for language, text in samples.items()}
    right = {language: {} for language in samples}
    tokenizer_compat.uninstall()
    stock = AutoTokenizer.from_pretrained(scratch)
    others = peers.drop_ins(scratch, stock)
    on_transformers = {"stock": stock} | {name: others.pop(name) for name in list(others) if "patch" in name}
    tokenizer_compat.install()
    contenders = {OURS: with_engine(scratch, samples["English"])} | others
    contenders[NOT_A_DROP_IN] = bare(tokenizers_1.Tokenizer.from_file(f"{scratch}/tokenizer.json").compile())
    found = {lang: measure(contenders, text, rounds[lang], right[lang]) for lang, text in samples.items()}
    tokenizer_compat.uninstall()
    for language, text in samples.items():
        for shape, speeds in measure(on_transformers, text, rounds[language], right[language]).items():
            found[language][shape] |= speeds
    tokenizer_compat.install()
    return found


def best_drop_in(speeds):
    others = [speed for name, speed in speeds.items() if name not in (OURS, NOT_A_DROP_IN) and speed > 0]
    return max(others, default=numpy.nan)


def report(title, results):
    print(f"\n{title}: MB/s and speed-ups, the median over every vocabulary and text")
    names = [OURS, "stock", "fastokens' patch", "gigatoken", "tuetoken", NOT_A_DROP_IN]
    rows = []
    for shape, cases in results.items():
        row = [shape]
        for name in names:
            speeds = [each[name] for each in cases.values() if each.get(name, 0) > 0]
            row.append(f"{statistics.median(speeds):.1f}" if speeds else "")
        for other in (best_drop_in, lambda speeds: speeds["stock"]):
            ratios = {case: speeds[OURS] / other(speeds) for case, speeds in cases.items() if other(speeds) > 0}
            worst = min(ratios, key=ratios.get)
            row += [f"{statistics.median(ratios.values()):.1f}x", f"{ratios[worst]:.1f}x", worst]
        rows.append(row)
    timing.table(["Shape", *names, "Against the best drop-in", "Worst", "On", "Against stock", "Worst", "On"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", help="byte-level checkpoints to measure in place of the usual ones")
    parser.add_argument("--tokenizers-1", required=True, help="a folder into which tokenizers 1.0 is installed")
    options = parser.parse_args()
    timing.start("fastokens", "gigatoken", "tuetoken")
    tokenizers_1, samples = peers.import_tokenizers_1(options.tokenizers_1), long_texts()
    kinds = {kind: timing.folders(names, ()) for kind, names in KINDS.items()}
    for kind, folders in ({"Given": timing.folders((), options.folders)} if options.folders else kinds).items():
        results = defaultdict(dict)
        for name, folder in folders.items():
            with tempfile.TemporaryDirectory() as scratch:
                for language, by_shape in compare(folder, samples, tokenizers_1, scratch).items():
                    for shape, speeds in by_shape.items():
                        results[shape][f"{name}, {language}"] = speeds
        report(kind, results)


if __name__ == "__main__":
    main()

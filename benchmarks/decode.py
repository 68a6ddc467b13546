"""Decoding, beside the peers. `nox -s benchmark -- decode` sets it up and runs it."""

import argparse
import random
import sys
import time
from collections import defaultdict
from functools import partial
from importlib import import_module
from importlib.util import find_spec

import numpy
from tokenizers.decoders import DecodeStream as RustStream

import tokenizer_compat

from . import peers, timing
from .texts import texts

BYTE_LEVEL = ("gpt2", "smollm2", "granite", "tekken")
SENTENCEPIECE = ("sentencepiece", "gemma-style", "t5")
ROWS = {"1 id": (1, 4000), "32 ids": (32, 500), "1,000 ids": (1000, 40), "1,000,000 ids": (1_000_000, 1)}
BATCHES = {"256 x 512, lists": "lists", "256 x 512, numpy": "array"}
if find_spec("torch"):
    BATCHES["256 x 512, torch"] = "tensor"
STREAM = "DecodeStream.step"
SHAPES = [*ROWS, *BATCHES, STREAM]
OURS = "tokenizer_compat"


def windows(ids, length, count):
    pool = ids * (length // len(ids) + 2)
    starts = random.Random(0).choices(range(len(ids)), k=count)
    return numpy.array([pool[start : start + length] for start in starts])


def each(decode, rows):
    for row in rows:
        decode(row)


def each_by_method(tokenizer, rows):  # looks the method up each time, as users' code does
    for row in rows:
        tokenizer.decode(row)


def each_skipping(tokenizer, rows):
    for row in rows:
        tokenizer.decode(row, skip_special_tokens=True)


def stream_with(make, tokenizer, ids):
    stream = make()
    return [stream.step(tokenizer, i) for i in ids]


def stream_alone(make, ids):
    stream = make()
    return [stream.step(i) for i in ids]


def measure(tokenizer, others, ids):
    """Nanoseconds a token, by shape and contender. A peer counts only where its text is right."""
    backend = tokenizer.backend_tokenizer
    stock_decode = partial(type(tokenizer).decode.__wrapped__, tokenizer)
    found = {}

    def record(shape, tokens, contenders, stock):
        seconds = timing.best_of(contenders, 5, in_a_row=3) | timing.best_of({"stock": stock}, 1)
        found[shape] = {name: value / tokens * 1e9 for name, value in seconds.items()}

    for shape, (length, count) in ROWS.items():
        rows = windows(ids, length, count).tolist()
        right = [stock_decode(row) for row in rows]
        assert [tokenizer.decode(row) for row in rows] == right
        correct = {name: peer["row"] for name, peer in others.items() if [peer["row"].decode(r) for r in rows] == right}
        contenders = {name: partial(each_by_method, peer, rows) for name, peer in correct.items()}
        contenders |= {
            OURS: partial(each_by_method, tokenizer, rows),
            "skipping": partial(each_skipping, tokenizer, rows),
        }
        record(shape, length * count, contenders, partial(each, stock_decode, rows))

    array = windows(ids, 512, 256)
    inputs = {"lists": array.tolist(), "array": array}
    if find_spec("torch"):
        inputs["tensor"] = import_module("torch").from_numpy(array)
    right = [stock_decode(row) for row in inputs["lists"]]
    for shape, kind in BATCHES.items():
        given, contenders = inputs[kind], {}
        for name, peer in others.items():
            for way, decode in peer.items():
                if way.startswith("lists" if kind == "lists" else "array"):
                    run = (
                        partial(decode, given)
                        if kind != "tensor"
                        else lambda decode=decode: decode(inputs["tensor"].numpy())
                    )
                    contenders |= {f"{name}: {way}": run} if run() == right else {}
        assert tokenizer.batch_decode(given) == right
        contenders[OURS] = partial(tokenizer.batch_decode, given)
        contenders["skipping"] = partial(tokenizer.batch_decode, given, skip_special_tokens=True)
        record(shape, array.size, contenders, lambda given=given: [stock_decode(row) for row in given])

    ids = ids[:5000]
    contenders = {
        OURS: partial(stream_with, tokenizer_compat.DecodeStream, tokenizer, ids),
        "skipping": partial(stream_with, partial(tokenizer_compat.DecodeStream, None, True), tokenizer, ids),
        "tokenizers 1.0": partial(stream_alone, others["tokenizers 1.0"]["stream"], ids),
    }
    record(STREAM, len(ids), contenders, partial(stream_with, RustStream, backend, ids))
    return found


def best_peer(times):
    return min((value for name, value in times.items() if name not in (OURS, "skipping", "stock")), default=numpy.nan)


def span(values, form="{:.1f}"):
    return f"{form.format(numpy.nanmin(values))} to {form.format(numpy.nanmax(values))}"


def report(title, results):
    print(f"\n{title}: nanoseconds a token, and speed-ups, over every vocabulary and text")
    rows = []
    for shape in SHAPES:
        cases = results[shape]
        ratios = {case: best_peer(times) / times[OURS] for case, times in cases.items()}
        worst = min(ratios, key=lambda case: numpy.nan_to_num(ratios[case], nan=numpy.inf))
        rows.append(
            [
                shape,
                span([times[OURS] for times in cases.values()]),
                span([best_peer(times) for times in cases.values()]),
                span([times["stock"] for times in cases.values()], "{:.0f}"),
                f"**{ratios[worst]:.1f}x**",
                worst,
                f"{numpy.nanmedian(list(ratios.values())):.1f}x",
                f"{min(times['stock'] / times[OURS] for times in cases.values()):.0f}x",
                f"{max(times['skipping'] / times[OURS] for times in cases.values()) - 1:+.0%}",
            ]
        )
    head = [
        "Shape",
        OURS,
        "Fastest peer",
        "Stock",
        "Worst against peer",
        "On",
        "Median",
        "Worst against stock",
        "Skipping specials",
    ]
    timing.table(head, rows)


def cold(folders, text):
    """First calls, on a tokenizer that has just been loaded or changed."""
    rows = []
    for name, folder in folders.items():
        tokenizer = expanded = other = on_stock = None  # freeing these later would be charged to the first decode
        expanded = timing.load(folder)
        ids = expanded.encode(text, add_special_tokens=False, verbose=False)
        tokenizer = timing.load(folder)

        def once(decode, given):
            start = time.perf_counter()
            decode(given)
            return f"{(time.perf_counter() - start) * 1e3:.2f}"

        other = timing.load(folder)
        on_stock = partial(type(other).decode.__wrapped__, other)
        row = [
            name,
            *(
                once(decode, ids[start : start + 1000])
                for start in (0, 1000)
                for decode in (tokenizer.decode, on_stock)
            ),
        ]
        tokenizer.decode(list(range(len(tokenizer))))
        row.append(f"{sys.getsizeof(tokenizer.backend_tokenizer._decode_table) / 1e6:.1f}")
        expanded.add_tokens([f"kuć{i:x}đa" for i in range(20_000)])
        row.append(once(expanded.decode, ids[:32]))
        rows.append(row)
    head = ["Vocabulary", "First 1,000 ids, ms", "Stock", "Next 1,000, ms", "Stock", "Full table, MB"]
    timing.table([*head, "First 32 after adding 20,000 words, ms"], rows)


def chart(results, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 4.2), layout="constrained")
    axes = figure.subplots()
    series = {
        "stock transformers": lambda times: times["stock"],
        "fastest correct peer": best_peer,
        OURS: lambda times: times[OURS],
    }
    for offset, (label, pick), colour in zip(
        (-0.27, 0, 0.27), series.items(), ("#bbb", "#e69f00", "#0072b2"), strict=True
    ):
        medians = [numpy.median([pick(times) for times in results[shape].values()]) for shape in SHAPES]
        axes.bar_label(
            axes.barh(numpy.arange(len(SHAPES)) + offset, medians, 0.27, label=label, color=colour),
            fmt="%.1f",
            fontsize=7,
            padding=2,
        )
    axes.set(
        xscale="log",
        xlabel="nanoseconds a token (median; shorter is faster)",
        yticks=range(len(SHAPES)),
        yticklabels=SHAPES,
    )
    axes.invert_yaxis()
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(path, dpi=110, metadata={"Software": None})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", help="more checkpoints to measure")
    parser.add_argument("--tokenizers-1", required=True, help="a folder into which tokenizers 1.0 is installed")
    parser.add_argument("--chart", help="where to write the chart")
    options = parser.parse_args()
    timing.start("tuetoken", "tiktoken")
    tokenizers_1, samples = peers.import_tokenizers_1(options.tokenizers_1), texts()
    folders = timing.folders(BYTE_LEVEL + SENTENCEPIECE, options.folders)
    results = defaultdict(lambda: defaultdict(dict))
    for name, folder in folders.items():
        tokenizer = timing.load(folder)
        others = peers.decoders(folder, tokenizer.backend_tokenizer, tokenizers_1)
        kind = "ByteLevel" if "tiktoken" in others else "SentencePiece-style"
        for language, text in samples.items():
            ids = [
                i
                for i in tokenizer.encode(text, add_special_tokens=False, verbose=False)
                if i != tokenizer.unk_token_id
            ]
            for shape, times in measure(tokenizer, others, ids).items():
                results[kind][shape][f"{name}, {language}"] = times
    for kind, by_shape in results.items():
        report(kind, by_shape)
    cold(folders, samples["English"])
    if options.chart:
        chart(results["ByteLevel"], options.chart)


if __name__ == "__main__":
    main()

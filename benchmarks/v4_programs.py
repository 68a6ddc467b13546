"""What the fixes for v4's programs cost a program that needs none of them, and what the restored calls take."""

import os
import subprocess
import sys
import timeit

FIXES = "v4_methods,v4_constructors,v4_imports,v4_subclasses,v4_conventions"
SETTINGS = {
    "Stock": {"TOKENIZER_COMPAT": "0"},
    "Without these fixes": {"TOKENIZER_COMPAT": "1", "TOKENIZER_COMPAT_DISABLE": FIXES},
    "With them": {"TOKENIZER_COMPAT": "1"},
    "With TOKENIZER_COMPAT_V4": {"TOKENIZER_COMPAT": "1", "TOKENIZER_COMPAT_V4": "__main__"},
}
IMPORTS = {"import transformers, ms": "import transformers", "then a tokenizer class, ms": "transformers.BertTokenizer"}
CALLS = {
    "call, µs": "tokenizer(text)",
    "encode, µs": "tokenizer.encode(text)",
    "decode, µs": "tokenizer.decode(ids)",
    "pad, µs": "tokenizer.pad([{'input_ids': ids}])",
    "pad_token_id, µs": "tokenizer.pad_token_id",
    "encode_plus, µs": "tokenizer.encode_plus(text)",
    "prepare_for_model, µs": "tokenizer.prepare_for_model(ids, ids)",
    "add_prefix_space=True, µs": "tokenizer.encode(text, add_prefix_space=True)",
}
ROUNDS = 5


def measure():
    """Print one figure for each row, in a process that has imported nothing yet."""
    names = {}
    for statement in IMPORTS.values():
        print(timeit.timeit(lambda statement=statement: exec(statement, names), number=1) * 1e3)
    from tests.checkpoints import folder

    tokenizer = names["transformers"].RobertaTokenizer.from_pretrained(folder("roberta"))
    text = "The last ferry of the evening was late again, as usual."
    names = {"tokenizer": tokenizer, "text": text, "ids": tokenizer.encode(text)}
    for statement in CALLS.values():
        try:
            print(min(timeit.repeat(statement, globals=names, number=100, repeat=30)) * 1e4)
        except AttributeError:
            print("nan")


def main():
    runs = {name: [] for name in SETTINGS}
    for _ in range(ROUNDS):
        for name, variables in SETTINGS.items():
            command = [sys.executable, "-m", __spec__.name, "--measure"]
            output = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, check=True)
            runs[name].append(list(map(float, output.stdout.split())))
    print("| |", " | ".join(SETTINGS), "|\n|", " --- |" * (len(SETTINGS) + 1))
    for index, row in enumerate([*IMPORTS, *CALLS]):
        print(f"| {row} |", " | ".join(f"{min(run[index] for run in each):.3g}" for each in runs.values()), "|")


if __name__ == "__main__":
    measure() if "--measure" in sys.argv else main()

"""Runs in one release's environment. `save DIR` saves every case, and `read DIR OUT` records what a load gives."""

import shutil
import sys
from pathlib import Path

import tokenizer_compat

from .checkpoints import folder, read, write
from .saved_cases import CASES
from .support import load, outputs, stock


def save(root):
    for name, make in CASES.items():
        source, tokenizer, texts = make()
        tokenizer.save_pretrained(root / name)
        write(root / f"{name}.json", {"texts": texts, "outputs": outputs(tokenizer, texts)})
        if (folder(source) / "config.json").exists():
            shutil.copy(folder(source) / "config.json", root / name)
    tokenizer_compat.uninstall()
    for name in ("gpt2", "smollm2", "granite", "roberta", "bert", "t5", "whisper", "sentencepiece"):
        tokenizer = stock(name)
        tokenizer.save_pretrained(root / "by stock" / name)
        shutil.copy(folder(name) / "config.json", root / "by stock" / name)
        write(root / "by stock" / f"{name}.json", [outputs(tokenizer.backend_tokenizer), tokenizer.all_special_tokens])


def read_back(root, report):
    by_stock = {path.name: load(path) for path in (root / "by stock").iterdir() if path.is_dir()}
    found = {name: [outputs(each.backend_tokenizer), each.all_special_tokens] for name, each in by_stock.items()}
    tokenizer_compat.uninstall()
    portable = {name: outputs(load(root / name), read(root / f"{name}.json")["texts"]) for name in CASES}
    write(report, {"by stock": found, "portable": portable})


if __name__ == "__main__":
    {"save": save, "read": read_back}[sys.argv[1]](*map(Path, sys.argv[2:]))

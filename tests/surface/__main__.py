"""Prints, as JSON, what each step of each program gives on each checkpoint. It takes the names of programs."""

import json
import os
import random
import sys
import tempfile
from pathlib import Path

import transformers

from ..checkpoints import variant
from ..support import load
from . import programs
from .recorder import Recorder

CHAT = "{{ bos_token or '' }}{% for m in messages %}[{{ m.role }}] {% if m.role == 'assistant' %}{% generation %}"
CHAT += "{{ m.content }}{% endgeneration %}{% else %}{{ m.content }}{% endif %}\n{% endfor %}"
# Each kind of model and pipeline. Where stock loads one wrongly, the generic class has its whole surface compared too.
AUTO = (
    "gpt2",
    "roberta",
    "bert",
    "mpnet",
    "whisper",
    "smollm2",
    "t5",
    "sentencepiece",
    "gemma-style",
    "deepseek-style",
)
GENERIC = ("smollm2", "t5", "sentencepiece")


def main(scratch):
    found = {}
    for name, cls in [*((name, None) for name in AUTO), *((n, transformers.PreTrainedTokenizerFast) for n in GENERIC)]:
        case = name + " (generic)" * bool(cls)
        source = variant(scratch / case, name, config={"chat_template": CHAT})
        record = Recorder(found, scratch)
        tokenizer = record(f"{case}/load", lambda: load(source, cls))  # noqa: B023
        if tokenizer.pad_token is None:
            tokenizer.pad_token = tokenizer.eos_token or tokenizer.convert_ids_to_tokens(0)
        for program in programs.ALL:
            if program.__name__ in (sys.argv[1:] or [program.__name__]):
                step = record.under(f"{case}/{program.__name__}")
                program(tokenizer, step, random.Random(program.__name__), scratch / f"{case} {program.__name__}")
    assert ("tokenizer_compat" in sys.modules) == (os.environ.get("TOKENIZER_COMPAT") == "1")
    print(json.dumps(found))


with tempfile.TemporaryDirectory() as folder:
    main(Path(folder))

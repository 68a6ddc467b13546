"""One real checkpoint, wrong on stock transformers 5 and right with the shim."""

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer
from transformers import AutoTokenizer

import tokenizer_compat

MODEL, TEXT = "HuggingFaceTB/SmolLM2-135M-Instruct", "Steps:\n\n1. add   42"

with tokenizer_compat.disabled():
    stock = AutoTokenizer.from_pretrained(MODEL)
fixed = AutoTokenizer.from_pretrained(MODEL)
right = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).encode(TEXT).ids

print(f"\n{MODEL} on {TEXT!r}\n{'tokenizer.json':16} {right}")
for name, tokenizer in (("stock", stock), ("with the shim", fixed)):
    ids = tokenizer.encode(TEXT)
    print(f"{name:16} {ids} {'right' if ids == right else 'WRONG'}")

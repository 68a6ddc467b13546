"""TOKENIZER_COMPAT_V4 gives v4's conventions to the packages that it names, and to no one else."""

import json

import pytest

from ..checkpoints import folder
from ..support import ON_V5, run_python

pytestmark = pytest.mark.skipif(not ON_V5, reason="v4 has them itself")

CALLS = """
def observe(tokenizer):
    ids = tokenizer.encode("late , again")
    chat = [{"role": "user", "content": "Hi"}]
    return {
        "chat": type(tokenizer.apply_chat_template(chat)).__name__,
        "chat_as_asked": type(tokenizer.apply_chat_template(chat, return_dict=True)).__name__,
        "flat": tokenizer.batch_decode(ids),
        "rows": tokenizer.batch_decode([ids]),
        "clean": tokenizer.decode(ids, clean_up_tokenization_spaces=True),
        "clean_rows": tokenizer.batch_decode([ids], False, True),
        "tokens": tokenizer.encode(["late", "Ġ,", "Ġagain"]) == ids,
        "map": "additional_special_tokens" in tokenizer.special_tokens_map,
        "bytes": getattr(tokenizer, "byte_decoder", {}).get("Ġ"),
    }
"""
MAIN = """
import json, sys, transformers, named.calls, other
tokenizer = transformers.AutoTokenizer.from_pretrained(sys.argv[1])

def through_transformers():
    processor = object.__new__(transformers.ProcessorMixin)
    processor.tokenizer = tokenizer
    ids = tokenizer.encode("late ferry")
    return [processor.batch_decode(ids), transformers.ProcessorMixin.post_process_image_text_to_text(processor, ids)]

seen = [observe(tokenizer), named.calls.observe(tokenizer), other.observe(tokenizer), through_transformers()]
print(json.dumps(seen))
"""
V4 = {
    "chat": "list",
    "chat_as_asked": "BatchEncoding",
    "flat": ["late", " ,", " again"],
    "rows": ["late , again"],
    "clean": "late, again",
    "clean_rows": ["late, again"],
    "tokens": True,
    "map": True,
    "bytes": 32,
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    root = tmp_path_factory.mktemp("program")
    (root / "named").mkdir()
    for file in ("named/calls.py", "other.py"):
        (root / file).write_text(CALLS, "utf-8")

    def run(first_line, **variables):
        return json.loads(run_python(first_line + CALLS + MAIN, folder("smollm2"), cwd=root, **variables).stdout)

    return run


def test_only_the_named_get_them(run):
    *_, stock, stock_processor = run("")
    script, named, other, processor = run("import tokenizer_compat", TOKENIZER_COMPAT_V4="__main__, named,transformers")
    assert script == named == V4
    assert other == stock != V4
    assert processor == [["late", " ferry"], stock_processor[1]]

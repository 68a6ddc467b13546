"""Programs that read an extended tokenizer's folder, with no shim. `nox -s extended_consumers` provides them."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from tokenizer_compat import extend_vocabulary

from .checkpoints import folder, read, write
from .extension_cases import TEXTS, made_up, rows
from .support import ROOT, load, run_python, stock

pytestmark = pytest.mark.extended_consumers

SAMPLES = [*made_up(60, seed=1), "the ferry is late", "Order 7741093 ships in 2031."]


@pytest.fixture(scope="module", params=["smollm2", "granite", "qwen-style", "tekken-small", "sentencepiece"])
def name(request):
    return request.param


@pytest.fixture(scope="module")
def saved(name, tmp_path_factory):
    """The folder, the result of the call, and the ids and the text of each sample."""
    tokenizer, target = load(name), tmp_path_factory.mktemp("extended")
    tokenizer.add_special_tokens({"additional_special_tokens": ["<|pinned|>"]})
    result = extend_vocabulary(tokenizer, TEXTS, 500)
    tokenizer.save_pretrained(target)
    expected = rows(tokenizer, SAMPLES)
    assert len({i for row in expected for i in row} & {token.id for token in result.new_tokens}) > 100
    return target, result, [[row, text] for row, text in zip(expected, SAMPLES, strict=True)]


def test_tokenizers_1(saved):
    script = """
        import json, sys, tokenizers
        assert tokenizers.__version__.startswith("1.")
        compiled = tokenizers.Tokenizer.from_file(sys.argv[1]).compile()
        rows = [list(compiled.encode(text, add_special_tokens=False).ids) for text in sys.argv[2:]]
        print(json.dumps([[row, compiled.decode(row)] for row in rows]))
    """
    target, _, expected = saved
    done = run_python(script, target / "tokenizer.json", *SAMPLES, PYTHONPATH=os.environ["TOKENIZERS_1"])
    assert json.loads(done.stdout) == expected


def test_tokenizers_js(saved):
    script = """
        import { readFileSync } from "node:fs";
        import { Tokenizer } from "@huggingface/tokenizers";
        const [folder, ...texts] = process.argv.slice(1);
        const read = (name) => JSON.parse(readFileSync(`${folder}/${name}.json`));
        const tokenizer = new Tokenizer(read("tokenizer"), read("tokenizer_config"));
        const rows = texts.map((text) => tokenizer.encode(text, { add_special_tokens: false }).ids);
        const decode = (row) => tokenizer.decode(row, { clean_up_tokenization_spaces: false });
        console.log(JSON.stringify(rows.map((row) => [row, decode(row)])));
    """
    target, _, expected = saved
    command = ["node", "--input-type=module", "-e", script, str(target), *SAMPLES]
    assert json.loads(subprocess.check_output(command, cwd=os.environ["TOKENIZERS_JS"])) == expected


def test_xgrammar(name, saved):
    import xgrammar

    target, result, expected = saved
    info = xgrammar.TokenizerInfo.from_huggingface(stock(target))
    pieces = info.decoded_vocab
    assert [pieces[token.id].decode(errors="replace") for token in result.new_tokens] == [
        token.text for token in result.new_tokens
    ]
    compiler = xgrammar.GrammarCompiler(info)
    for row, text in expected[:10]:
        literal = json.dumps(" " * (name == "sentencepiece") + text, ensure_ascii=False)
        matcher = xgrammar.GrammarMatcher(compiler.compile_grammar(f"root ::= {literal}"))
        assert all(map(matcher.accept_token, [*row, info.stop_token_ids[0]]))


def test_llguidance(name, saved):
    import llguidance.hf

    target, result, expected = saved
    guidance, prefix = llguidance.hf.from_tokenizer(stock(target)), " " * (name == "sentencepiece")
    assert [guidance.decode_str([token.id]) for token in result.new_tokens] == [t.text for t in result.new_tokens]
    assert [[guidance.tokenize_str(prefix + text), guidance.decode_str(row)] for row, text in expected] == [
        [row, prefix + text] for row, text in expected
    ]


def test_llama_cpp(name, saved, tmp_path):
    if name not in ("smollm2", "granite", "sentencepiece"):
        pytest.skip("llama.cpp knows a pre-tokenizer only with a published vocabulary")
    target, result, _ = saved
    config = read(folder("smollm2") / "config.json") | {"vocab_size": result.new_tokens[-1].id + 1}
    write(target / "config.json", config)
    script = re.search(r"```python\n(# convert\.py\n.*?)```", (ROOT / "docs" / "extending.md").read_text("utf-8"), re.S)
    gguf = tmp_path / "vocabulary.gguf"
    run_python(script[1], folder(name), target, "--vocab-only", "--outfile", gguf, cwd=os.environ["LLAMA_CPP_SOURCE"])

    text = "\n".join(SAMPLES)
    command = [Path(os.environ["LLAMA_CPP_BIN"], "llama-tokenize"), "-m", gguf, "--stdin", "--no-bos", "--log-disable"]
    (row,) = rows(load(target), [text])
    assert json.loads(subprocess.check_output([*command, "--ids"], input=text.encode())) == row
    listed = subprocess.check_output(command, input=text.encode())
    pieces = re.findall(rb" *\d+ -> '(.*?)'(?: \(utf-8 decode failure\))?\n(?= *\d+ -> |\Z)", listed, re.S)
    assert b"".join(pieces).decode().lstrip(" ") == text

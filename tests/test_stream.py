import copy
import json
import pickle

import numpy
import pytest
from tokenizers import decoders

import tokenizer_compat
from tokenizer_compat import DecodeStream

from .checkpoints import folder
from .support import ids, load, run_python

TEXT = "naša 鲸鱼 😀 is here"


@pytest.mark.parametrize("name", ["gpt2", "sentencepiece", "xlm-roberta", "bert"])
def test_pieces_are_whole_characters_and_join_to_the_text(name):
    tokenizer = load(name)
    row = tokenizer.encode(TEXT)
    for skip in (False, True):
        stream = DecodeStream(skip_special_tokens=skip)
        text = "".join(filter(None, (stream.step(tokenizer, token_id) for token_id in row)))
        assert text == tokenizer.backend_tokenizer.decode(row, skip)
        assert "\ufffd" not in text


@pytest.mark.parametrize("name", ["gpt2", "sentencepiece", "bert"])
def test_the_prompt_is_context_and_is_not_emitted(name):
    tokenizer = load(name)
    *prompt, last = ids(tokenizer, "one two three")
    assert DecodeStream(prompt).step(tokenizer, last) == " three"
    assert (
        DecodeStream(ids=prompt[:1]).step(tokenizer=tokenizer.backend_tokenizer, id=[prompt[1], last]) == " two three"
    )


def test_a_character_that_the_prompt_began_and_one_that_never_ends():
    tokenizer = load("gpt2")
    *begun, last = ids(tokenizer, "😀")
    stream = DecodeStream(numpy.array([464, *begun]))
    assert stream.step(tokenizer, numpy.int64(last)) == "😀"
    assert stream.step(tokenizer, begun) is None
    assert stream.step(tokenizer, 464) == "\ufffdThe"


def test_a_broken_run_of_fallback_bytes():
    tokenizer = load("sentencepiece")
    row = tokenizer.convert_tokens_to_ids(["<0xE9>", "<0xB2>", "<0x41>", "<0x42>", "▁the", "<0x41>"])
    stream = DecodeStream()
    assert "".join(stream.step(tokenizer, token_id) or "" for token_id in row) == tokenizer.backend_tokenizer.decode(
        row
    )


@pytest.mark.parametrize(
    ("given", "error"), [(-1, OverflowError), ([464, 2**32], OverflowError), ("a", TypeError), (None, TypeError)]
)
def test_a_bad_id_changes_nothing(given, error):
    tokenizer, stream = load("gpt2"), DecodeStream()
    *begun, last = ids(tokenizer, "😀")
    stream.step(tokenizer, begun)
    with pytest.raises(error):
        stream.step(tokenizer, given)
    assert stream.step(tokenizer, last) == "😀"


@pytest.mark.parametrize(("variable", "in_c"), [("", True), ("0", False)])
def test_it_needs_no_transformers(variable, in_c):
    script = """
        import json, sys, tokenizers, tokenizer_compat
        backend = tokenizers.Tokenizer.from_file(sys.argv[1])
        text = tokenizer_compat.DecodeStream().step(backend, 464)
        print(json.dumps([text, "_decode_table" in vars(backend), "transformers" in sys.modules]))
    """
    done = run_python(script, folder("gpt2") / "tokenizer.json", TOKENIZER_COMPAT=variable)
    assert json.loads(done.stdout) == ["The", in_c, False]


@pytest.mark.parametrize("clone", [copy.copy, copy.deepcopy, lambda stream: pickle.loads(pickle.dumps(stream))])
@pytest.mark.parametrize("name", ["gpt2", "sentencepiece", "no table"])
def test_a_copy_made_at_any_step_goes_on_as_the_original_does(name, clone):
    tokenizer = load("gpt2" if name == "no table" else name)
    if name == "no table":
        tokenizer.backend_tokenizer.decoder = decoders.Sequence([decoders.ByteLevel(), decoders.Fuse()])
    row = tokenizer.encode(TEXT)
    stream = DecodeStream(row[:1], skip_special_tokens=True)
    for position in range(1, len(row)):
        twin = clone(stream)
        ahead = [twin.step(tokenizer, token_id) for token_id in row[position:]]
        assert stream.step(tokenizer, row[position]) == ahead[0]
        assert tokenizer.decode(row, skip_special_tokens=True).endswith("".join(filter(None, ahead)))


@pytest.mark.parametrize("other", ["smollm2", "no table"])
def test_a_stream_that_is_given_another_tokenizer_reads_that_one(other):
    first, second, stream = load("gpt2"), load("smollm2"), DecodeStream()
    if other == "no table":
        second.backend_tokenizer.decoder = decoders.Sequence([decoders.ByteLevel(), decoders.Fuse()])
    assert [stream.step(first, 464) for _ in range(3)] == ["The"] * 3
    assert stream.step(second, 464) == second.backend_tokenizer.decode([464]) != "The"


def test_switching_the_shim_off_in_mid_character_loses_nothing():
    tokenizer, stream = load("gpt2"), DecodeStream()
    *begun, last = ids(tokenizer, "😀")
    stream.step(tokenizer, begun)
    tokenizer_compat.uninstall()
    try:
        assert stream.step(tokenizer, last) == "😀"
    finally:
        tokenizer_compat.install()

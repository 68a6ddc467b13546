"""Bans in real distilgpt2 generation."""

import re

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, LogitsProcessorList

from tokenizer_compat import BadWordsLogitsProcessor, bad_words_ids
from tokenizer_compat.vocabulary import token_bytes

pytestmark = pytest.mark.heavy

MODEL = "distilbert/distilgpt2"
PROMPTS = ["London London London London London", "I live in London. He lives in London. She lives in", "Lon"]


@pytest.fixture(scope="module")
def model():
    return AutoModelForCausalLM.from_pretrained(MODEL)


@pytest.fixture(scope="module")
def tokenizer():
    return AutoTokenizer.from_pretrained(MODEL, padding_side="left", pad_token="<|endoftext|>")


def push_toward(tokenizer, target):
    """Favours every token that goes on spelling the target, in pieces of any size, and special tokens between them."""
    pieces, goal = token_bytes.vocabulary_bytes(tokenizer.backend_tokenizer), target.encode()
    by_piece = {piece: i for i, piece in pieces.items()}

    def push(input_ids, scores):
        scores = scores.clone()
        for row, so_far in zip(scores, input_ids.tolist(), strict=True):
            text = b"".join(pieces[i] for i in so_far if i != tokenizer.eos_token_id)
            done = max(n for n in range(len(goal)) if text.endswith(goal[:n]))
            wanted = [by_piece[goal[done:end]] for end in range(done + 1, len(goal) + 1) if goal[done:end] in by_piece]
            row[[*wanted, tokenizer.eos_token_id]] = row.max() + 8
        return scores

    return push


def leaks(model, tokenizer, pattern, processors, prompts=PROMPTS, **options):
    torch.manual_seed(0)
    inputs = tokenizer(prompts, return_tensors="pt", padding=True)
    options = {"max_new_tokens": 12, "pad_token_id": tokenizer.eos_token_id} | options
    rows = model.generate(**inputs, logits_processor=LogitsProcessorList(processors), **options)
    starts = [len(prompt) for prompt in prompts for _ in range(len(rows) // len(prompts))]
    texts = tokenizer.batch_decode(rows, skip_special_tokens=True)
    return sum(
        any(match.end() > start for match in re.finditer(pattern, text))
        for text, start in zip(texts, starts, strict=True)
    )


SAMPLING = {"do_sample": True, "num_return_sequences": 10}
# Generation goes on through the special token, so that it can fall in mid-word.
UNENDING = {"eos_token_id": 50255, "max_new_tokens": 16}


@pytest.mark.parametrize(
    "options", [{}, SAMPLING, {"num_beams": 3, "num_return_sequences": 2}], ids=["greedy", "sampling", "beams"]
)
def test_no_leaks_where_the_model_wants_to_say_the_word(model, tokenizer, options):
    ban = BadWordsLogitsProcessor(tokenizer, "London")
    assert leaks(model, tokenizer, r"\bLondon\b", [], **options) > 0
    for _ in range(2):
        assert leaks(model, tokenizer, r"\bLondon\b", [ban], **options) == 0


@pytest.mark.parametrize(
    ("word", "target", "pattern", "flags"),
    [
        ("London", " London.", r"\bLondon\b", {}),
        ("New York", " New York,", r"\bNew York\b", {}),
        ("london", " LONDON ", r"(?i)\blondon\b", {"ignore_case": True}),
        ("ass", " class ", "ass", {"whole_word": False}),
        ("鲸鱼", "大鲸鱼在", "鲸鱼", {}),
    ],
)
def test_no_leaks_when_pushed_toward_other_spellings(model, tokenizer, word, target, pattern, flags):
    push, ban = push_toward(tokenizer, target), BadWordsLogitsProcessor(tokenizer, word, **flags)
    listed = bad_words_ids(tokenizer, word)
    assert leaks(model, tokenizer, pattern, [push], bad_words_ids=listed, **SAMPLING, **UNENDING) > 0
    assert leaks(model, tokenizer, pattern, [push, ban], **SAMPLING, **UNENDING) == 0


def test_the_list_stops_the_usual_spellings(model, tokenizer):
    assert (
        leaks(
            model,
            tokenizer,
            r"\bLondon\b",
            [],
            PROMPTS[:2],
            bad_words_ids=bad_words_ids(tokenizer, "London"),
            **SAMPLING,
        )
        == 0
    )


@pytest.mark.parametrize("way", ["assistant_model", "prompt_lookup_num_tokens"])
def test_assisted_decoding(model, tokenizer, way):
    options = {way: AutoModelForCausalLM.from_pretrained(MODEL) if way == "assistant_model" else 3}
    assert leaks(model, tokenizer, r"\bLondon\b", [], PROMPTS[:1], **options) == 1
    assert (
        leaks(model, tokenizer, r"\bLondon\b", [BadWordsLogitsProcessor(tokenizer, "London")], PROMPTS[:1], **options)
        == 0
    )


@pytest.mark.parametrize("width", [1000, 50257, 50304])
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_logits_of_any_width_keep_all_but_the_banned(tokenizer, width, dtype):
    ban = BadWordsLogitsProcessor(tokenizer, ["London", "the"])
    rows = torch.tensor([[50300, *tokenizer.encode("in Lon")], [50256, *tokenizer.encode("a b")]])
    scores = torch.randn(width, 2).to(dtype).T
    before = scores.clone()
    masked = ban(rows, scores)
    assert torch.equal(scores, before)
    for row, got, given in zip(rows.tolist(), masked, scores, strict=True):
        assert (got != given).nonzero().flatten().tolist() == [i for i in ban.banned_after(row) if i < width] != []

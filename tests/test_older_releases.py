"""Results that upstream has mended, or has not, outside a load and a plain call."""

from concurrent.futures import ThreadPoolExecutor

import numpy
import pytest
import tokenizers
import transformers

from .support import GENERATION_TEMPLATE, ids, load, round_trip

CHATS = [
    [{"role": "assistant", "content": "Yes"}, {"role": "user", "content": " why not"}],
    [{"role": "user", "content": "Go"}, {"role": "assistant", "content": " by 🚢"}, {"role": "user", "content": " ok"}],
]
MASKED = {"chat_template": GENERATION_TEMPLATE, "return_dict": True, "return_assistant_tokens_mask": True}


@pytest.mark.parametrize("side", ["left", "right"])
def test_assistant_masks_in_a_padded_batch(side):
    tokenizer = load("gpt2", pad_token="<|endoftext|>", padding_side=side)
    masks = tokenizer.apply_chat_template(CHATS, padding=True, return_tensors="np", **MASKED)["assistant_masks"]
    first = [0, 0, 0, 1, 0, 0] if side == "left" else [1, 0, 0, 0, 0, 0]
    assert (type(masks), masks.tolist()) == (numpy.ndarray, [first, [0, 1, 1, 1, 1, 0]])


def test_assistant_masks_under_truncation_and_in_threads():
    tokenizer = load("gpt2")
    assert tokenizer.apply_chat_template(CHATS[1], truncation=True, max_length=3, **MASKED)["assistant_masks"] == [
        0,
        1,
        1,
    ]
    with ThreadPoolExecutor(4) as pool:
        masks = pool.map(lambda chat: tokenizer.apply_chat_template(chat, **MASKED)["assistant_masks"], CHATS * 50)
        assert list(masks) == [[1, 0, 0], [0, 1, 1, 1, 1, 0]] * 50


@pytest.mark.parametrize("special", [[], ["<speaker>"]])
def test_whisper_reads_added_tokens_as_text(special):
    tokenizer = load("whisper")
    tokenizer.add_tokens(["ferryman", "kuća"])
    tokenizer.add_special_tokens({"additional_special_tokens": special}, False)
    text = "<|0.00|>the ferryman<|1.00|><|1.00|>kuća<|2.50|>"
    row = ids(tokenizer, text)
    assert tokenizer.decode(row, decode_with_timestamps=True) == text
    chunks = [{"text": "the ferryman", "timestamp": (0.0, 1.0)}, {"text": "kuća", "timestamp": (1.0, 2.5)}]
    assert tokenizer.decode(numpy.array(row), output_offsets=True)["offsets"] == chunks
    options = {"return_timestamps": True, "return_language": False, "time_precision": 0.02}
    assert tokenizer._decode_asr([{"tokens": numpy.array([row])}], **options) == (
        "the ferrymankuća",
        {"chunks": chunks},
    )


def test_a_backend_from_the_implementations():
    trained = tokenizers.ByteLevelBPETokenizer()
    trained.train_from_iterator(["the ferry is late"] * 3, vocab_size=300, show_progress=False)
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=trained)
    assert tokenizer.add_tokens(["č", "kuća"]) == 2
    assert round_trip(tokenizer, "kuća č\r") == "kuća č\r"
    assert len(tokenizer("the ferry is late", truncation=True, max_length=2).input_ids) == 2

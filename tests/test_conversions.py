"""The remembered lookups give what stock gives, also after a change."""

import numpy
import pytest
from tokenizers import normalizers

from .fast_encoding import assert_same, outcome
from .lines import LINES
from .support import load, stock

NAMES = ["gpt2", "bert", "t5", "sentencepiece", "whisper"]


@pytest.mark.parametrize("name", NAMES)
def test_conversions(name):
    tokenizer = load(name)
    changes = [
        lambda: None,
        lambda: tokenizer.add_tokens(["kuća", "Ferry", "nowhere"]),
        lambda: setattr(tokenizer.backend_tokenizer, "normalizer", normalizers.Lowercase()),
    ]
    for change in changes:
        change()
        ids = [*tokenizer.encode(" ".join(LINES) + " kuća Ferry", verbose=False), *tokenizer.all_special_ids]
        odd = [[], 5, True, None, "12", [*ids, 10**7], [*ids, -1], [*ids, 2.5], [*ids, "3"], [ids], tuple(ids)]
        for given in [ids, ids[:3], ids[7:90], *odd, *map(numpy.array, (ids, [ids], 5, [1.5] * 20))]:
            for skips in (False, True):
                assert_same(tokenizer, given, skips, method="convert_ids_to_tokens")
        tokens = [tokenizer.backend_tokenizer.id_to_token(i) for i in ids]
        for given in [tokens, tokens[:3], tokens[7:90], [], "a", None, [*tokens, "nowhere"], [*tokens, None], [tokens]]:
            assert_same(tokenizer, given, method="convert_tokens_to_ids")
            assert_same(tokenizer, given, method="convert_tokens_to_string")
        for _ in range(4):
            vocabulary = tokenizer.get_vocab()
            assert vocabulary == tokenizer.backend_tokenizer.get_vocab()
            assert len(tokenizer) == len(vocabulary)
            vocabulary.clear()


@pytest.mark.parametrize("flag", ["skip_special_tokens", "decode_with_timestamps", "basic_normalize", "output_offsets"])
@pytest.mark.parametrize("value", [False, True])
def test_whisper_decodes_as_stock(flag, value):
    tokenizer, plain = load("whisper"), stock("whisper", clean_up_tokenization_spaces=False)
    ids = tokenizer.encode("<|0.00|> The Ferry , kuća (late)<|1.20|>")
    for given in (ids, numpy.array(ids), [tokenizer.convert_tokens_to_ids("<|startofprev|>"), 500, *ids]):
        assert outcome(tokenizer.decode, given, **{flag: value}) == outcome(plain.decode, given, **{flag: value})

"""An added token is literal text, in every consumer."""

import copy
import json
import pickle

import numpy
import pytest
import transformers
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import AddedToken, Tokenizer, decoders, normalizers

import tokenizer_compat
from tokenizer_compat.vocabulary import guards
from tokenizer_compat.vocabulary.word_pattern import WordPattern

from .checkpoints import variant
from .small_files import cut_down
from .support import LINES, added_token, from_file, ids, load, round_trip

WORDS = ["Začnimo", "kuća", "međa", "Brücke", "ĉiu", "Ġurnata", "đem", "(ć|č)+", "$é^\\"]


def streamed(stream, tokenizer, token_ids):
    return "".join(stream.step(tokenizer, token_id) or "" for token_id in token_ids)


@pytest.mark.parametrize("name", ["gpt2", "roberta", "qwen-style", "tekken-small"])
def test_words_are_one_id_and_come_back_through_every_consumer(name):
    original = load(name)
    size = len(original)
    assert original.add_tokens(WORDS) == len(WORDS) == len(original) - size
    text = "naša " + ", ".join(WORDS) + "\r\n"
    original.chat_template = "{{ messages[0].content }}"
    for tokenizer in (original, copy.deepcopy(original), pickle.loads(pickle.dumps(original))):
        assert [ids(tokenizer, word) for word in WORDS] == [[size + i] for i in range(len(WORDS))]
        encoded = ids(tokenizer, text)
        assert tokenizer.decode(encoded) == tokenizer.batch_decode([encoded])[0] == text
        assert tokenizer.convert_tokens_to_string(tokenizer.tokenize(text)) == text
        assert streamed(decoders.DecodeStream(skip_special_tokens=False), tokenizer.backend_tokenizer, encoded) == text
        assert streamed(tokenizer_compat.DecodeStream(), tokenizer, encoded) == text
        chat = tokenizer.apply_chat_template([{"role": "user", "content": text}], return_dict=True)
        assert tokenizer.decode(chat["input_ids"]) == text


def test_text_streamer(capsys):
    tokenizer = load("gpt2")
    tokenizer.add_tokens(["kuća"])
    streamer = transformers.TextStreamer(tokenizer)
    for token_id in ids(tokenizer, "naša kuća je"):
        streamer.put(numpy.array([token_id]))
    streamer.end()
    assert capsys.readouterr().out == "naša kuća je\n"


# Characters of the byte alphabet, regex syntax, combining marks and astral text, more often than chance would give.
CHARACTERS = st.sampled_from("čćđéĉĠĊÄįı§«ab .*+?()[]{}|\\^$\u0301žя鲸😀<0x4A>\n") | st.characters(codec="utf-8")
TOKENS = st.builds(
    lambda content, flags: content if flags is None else AddedToken(content, **flags),
    st.text(CHARACTERS, min_size=1, max_size=4)
    | st.sampled_from(["<0x41>", "<0x4a>", "e\u0301", "kuc\u0301a", "Ã©", "Ġthe", "the"]),
    st.none()
    | st.fixed_dictionaries(dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized", "special"), st.booleans())),
)


@pytest.fixture(scope="module", params=["gpt2", "roberta", "qwen-style", "tekken-small", "sentencepiece"])
def small(request, tmp_path_factory):
    return load(variant(tmp_path_factory.mktemp("small"), request.param, edit=cut_down))


@settings(max_examples=60)
@given(
    calls=st.lists(st.tuples(st.lists(TOKENS, min_size=1, max_size=4), st.booleans()), min_size=1, max_size=3),
    noise=st.text(CHARACTERS, max_size=6),
)
def test_any_tokens_in_any_calls(small, calls, noise):
    tokenizer = copy.deepcopy(small)
    backend, given_tokens = tokenizer.backend_tokenizer, []
    for added, special in calls:
        size, before = len(tokenizer), (backend.to_str(), tokenizer.all_special_tokens)
        try:
            count = (
                tokenizer.add_special_tokens({"additional_special_tokens": added})
                if special
                else tokenizer.add_tokens(added)
            )
        except ValueError:
            assert (backend.to_str(), tokenizer.all_special_tokens) == before
            continue
        assert count == len(tokenizer) - size
        given_tokens += added
    assert sorted(tokenizer.get_vocab().values()) == list(range(len(tokenizer)))
    reloaded = Tokenizer.from_str(backend.to_str())
    assert reloaded.get_vocab() == backend.get_vocab()

    byte_level = "Ġ" in small.get_vocab() and "▁" not in small.get_vocab()
    strips = any(
        token.lstrip or token.rstrip for token in tokenizer.added_tokens_decoder.values() if token.content != "<mask>"
    )
    contents = [str(token) for token in given_tokens]

    def plain(text):
        """Up to the normalizer, and up to whitespace where a flag or SentencePiece's prefix has a say in it."""
        text = normalizers.NFC().normalize_str(text) if byte_level and backend.normalizer else text
        return text if byte_level and not strips else "".join(text.replace("▁", " ").split())

    for text in [*contents, *(f"x {content} y{content}{noise}" for content in contents), "".join(contents)]:
        encoding = backend.encode(text, add_special_tokens=False)
        # tokenizers 0.22 goes on matching a token by its old flags too, until it is reloaded.
        assert encoding.ids == ids(reloaded, text) or len(set(contents)) < len(contents)
        assert plain(tokenizer.decode(encoding.ids)) == plain(reloaded.decode(encoding.ids, False))
        assert plain(tokenizer.decode(encoding.ids)) == plain(text)
        for token_id, (start, end) in zip(encoding.ids, encoding.offsets, strict=True):
            if (token := tokenizer.added_tokens_decoder.get(token_id)) and text.isascii() and byte_level:
                assert text[start:end].strip() == token.content.strip()

    forms = {form for content in contents for form in (plain(content), content)}
    for line in LINES[:24]:
        if not any(form in plain(line) or form in line for form in forms):
            assert ids(tokenizer, line) == ids(small, line)
            assert round_trip(tokenizer, line) == round_trip(small, line)
    # No id has been given a second meaning.
    everything = [[token_id] for token_id in range(len(small))]
    if byte_level:
        assert list(map(plain, tokenizer.batch_decode(everything))) == list(map(plain, small.batch_decode(everything)))


@given(st.lists(st.text(CHARACTERS, min_size=1, max_size=5), max_size=60), st.text(CHARACTERS, min_size=1, max_size=5))
def test_the_pattern_matches_its_words_and_nothing_else(words, other):
    one_by_one = WordPattern()
    for word in words:
        one_by_one.add([word])
        one_by_one.regex()
    assert one_by_one.regex() == WordPattern(words).regex()
    if words:
        assert WordPattern.parse(one_by_one.regex()).words == sorted(set(words))
        backend = Tokenizer.from_str(json.dumps({"model": {"type": "BPE", "vocab": {}, "merges": []}}))
        guards.extend(backend, guards.PREFIXED, words)
        for word in [*words, other, words[0] + other, words[0] + "\n"]:
            assert (backend.decoder.decode([word]) == "▁" + word) == (word in words)


def test_thousands_of_words_that_are_prefixes_of_each_other():
    tokenizer, words = load("gpt2"), ["ć" + "a" * length for length in range(1, 1500)]
    assert tokenizer.add_tokens(words) == len(words)
    assert [tokenizer.backend_tokenizer.decode([50257 + i]) for i in range(len(words))] == words


class TestLetters:
    def test_each_is_one_id_and_none_is_a_bytes(self, said):
        tokenizer = load("gpt2")
        before = ids(tokenizer, "高\r\x11")
        assert tokenizer.add_tokens(["<early>"]) == 1
        assert tokenizer.add_tokens(["kuća", "é", "đ", "ő", "ď"]) == len(tokenizer) - 50258 == 4  # "é" is an entry
        assert [len(ids(tokenizer, letter)) for letter in "éđőď"] == [1] * 4
        assert ids(tokenizer, "高\r\x11") == before
        assert ids(tokenizer, "<early>") == [50257]
        assert round_trip(tokenizer, "café 高 đ\r kuća") == "café 高 đ\r kuća"
        assert tokenizer("ađb", return_offsets_mapping=True)["offset_mapping"] == [(0, 1), (1, 2), (2, 3)]
        (warning,) = said()
        assert f"'đ' is {ids(tokenizer, 'đ')[0]}" in warning

    def test_what_cannot_have_an_id_is_named_in_one_warning_and_not_counted(self, said):
        tokenizer = load("gpt2")
        tokenizer.add_tokens(["kuća"])
        before = ids(tokenizer, "đ Ã© Ġthe")
        assert tokenizer.add_tokens(["đ", "Ã©", "Ġthe", "međa"]) == 1
        (warning,) = said()
        assert all(repr(token) in warning for token in ("đ", "Ã©", "Ġthe"))
        assert ids(tokenizer, "đ Ã© Ġthe") == before

    def test_a_special_token_that_names_a_byte_is_refused_and_nothing_changes(self):
        tokenizer = load("gpt2")
        before = tokenizer.backend_tokenizer.to_str(), tokenizer.special_tokens_map, tokenizer.all_special_tokens
        with pytest.raises(ValueError, match="§"):
            tokenizer.add_special_tokens({"pad_token": "«pad»", "additional_special_tokens": ["<x>"], "sep_token": "§"})
        with pytest.raises(ValueError, match="§"):
            tokenizer.add_tokens(["đ", "kuća", AddedToken("§", special=True)])
        with pytest.raises(TypeError):
            tokenizer.add_tokens(["đ", "kuća", 7])
        assert (
            tokenizer.backend_tokenizer.to_str(),
            tokenizer.special_tokens_map,
            tokenizer.all_special_tokens,
        ) == before


def test_unaffected_tokens_leave_the_backend_as_stock_does():
    tokenizer, original = load("gpt2"), load("gpt2")
    added = ["plain", "two words", "žaba", "鲸鱼", "<|x|>", "the"]
    assert tokenizer.add_tokens(added) == 4  # "plain" and "the" have ids already
    with tokenizer_compat.disabled():
        original.add_tokens(added)
    assert tokenizer.backend_tokenizer.to_str() == original.backend_tokenizer.to_str()


def test_the_guard_is_rebuilt_and_never_nested():
    tokenizer = load("gpt2")
    tokenizer.add_tokens(["kuća"])
    tokenizer = pickle.loads(pickle.dumps(tokenizer))
    tokenizer.add_tokens(["međa"])
    assert len(json.loads(tokenizer.backend_tokenizer.decoder.__getstate__())["decoders"]) == 3
    assert tokenizer.decode([50257, 50258]) == "kućameđa"


def test_a_normalizer_written_in_python_is_no_obstacle():
    tokenizer = load("gpt2")
    lower = type("Lower", (), {"normalize": lambda self, text: text.lowercase()})
    tokenizer.backend_tokenizer.normalizer = normalizers.Normalizer.custom(lower())
    tokenizer.add_tokens(["Kuća"])
    assert round_trip(tokenizer, "KUĆA").lower() == "kuća"


def test_inside_disabled_it_is_as_stock():
    tokenizer = load("gpt2")
    with tokenizer_compat.disabled():
        tokenizer.add_tokens(["kuća"])
    assert tokenizer.decode([50257]) == "ku\x07a"


def test_sentencepiece_style_words_match_anywhere_and_keep_their_spaces():
    tokenizer = load("sentencepiece")
    tokenizer.add_tokens(["Zorblat", "鲸鱼", "<0x4a>"])
    for text in ("we saw Zorblat there", "Zorblat", "aZorblatb", "大鲸鱼在", "a <0x4a>"):
        assert any(token_id >= 32000 for token_id in ids(tokenizer, text))
        assert round_trip(tokenizer, text) == text


def test_a_newly_trained_vocabulary_is_not_corrupted_by_the_old_guard():
    tokenizer = load("gpt2")
    tokenizer.add_tokens(["Ġzzq"])
    trained = tokenizer.train_new_from_iterator(["a zzq zzq zzq"] * 20, 300)
    assert round_trip(trained, "a zzq") == "a zzq"


class TestWhatStockSaved:
    @staticmethod
    def saved_by_stock(name, added, target, cls=None):
        with tokenizer_compat.disabled():
            tokenizer = load(name, cls)
            tokenizer.add_tokens(added)
            tokenizer.save_pretrained(target)
        return tokenizer

    def test_words_decode_right_with_their_ids_unchanged(self, tmp_path, said):
        original = self.saved_by_stock("gpt2", ["kuća", "ĉiu", "ĠzzqkuÄĩa", "ĊĊĊĊĊ"], tmp_path)
        tokenizer = load(tmp_path)
        assert tokenizer.get_vocab() == original.get_vocab()
        assert tokenizer.batch_decode([[i] for i in range(50257, 50261)]) == ["kuća", "ĉiu", " zzqkuća", "\n" * 5]
        assert ["decoder" in warning for warning in said()] == [True]
        assert (
            transformers.PreTrainedTokenizerFast(tokenizer_file=str(tmp_path / "tokenizer.json")).decode([50257])
            == "kuća"
        )

    def test_a_shared_id_is_kept_and_reported_once(self, tmp_path, said):
        self.saved_by_stock("gpt2", ["č", AddedToken("§", special=True)], tmp_path)
        assert ids(load(tmp_path), "č") == ids(load(tmp_path), "č") == [201]
        (warning,) = said()
        assert "'č'" in warning
        assert "'§'" in warning

    def test_sentencepiece_style_words_get_their_space_back(self, tmp_path):
        self.saved_by_stock("sentencepiece", ["Zorblat"], tmp_path, transformers.PreTrainedTokenizerFast)
        tokenizer = load(tmp_path)
        assert ids(tokenizer, "we saw Zorblat") == ids(from_file(tmp_path), "we saw Zorblat")
        assert round_trip(tokenizer, "we saw Zorblat") == "we saw Zorblat"

    def test_tokens_under_the_byte_level_normalizer(self, tmp_path):
        def edit(spec):
            spec["normalizer"], spec["pre_tokenizer"] = {"type": "ByteLevel"}, None
            spec["added_tokens"].append(added_token(50257, "kuća"))

        source = variant(tmp_path, "gpt2", config={"tokenizer_class": "PreTrainedTokenizerFast"}, edit=edit)
        tokenizer = load(source)
        tokenizer.add_tokens(["međa"])
        assert round_trip(tokenizer, "kuća međa") == "kuća međa"

"""Constructors read the files that they are given."""

import pytest
import transformers
from transformers import BertTokenizer, BertTokenizerFast, GPT2TokenizerFast, RobertaTokenizerFast

from ..checkpoints import folder
from ..support import ON_V5, from_file, ids, load

only_v5 = pytest.mark.skipif(not ON_V5, reason="v4 fails in ways of its own")
TEXT = "The ﬁrst Ferry, late"


def path(name, file):
    return str(folder(name) / file)


def test_by_keyword_and_by_position():
    vocab = path("bert-cased", "vocab.txt")
    cased = from_file("bert-cased").encode(TEXT).ids
    assert BertTokenizerFast(vocab_file=vocab, do_lower_case=False).encode(TEXT) == cased
    assert BertTokenizerFast(vocab, None, False).encode(TEXT) == cased
    assert BertTokenizer(folder("bert-cased") / "vocab.txt", False, True, None, "[UNK]").encode(TEXT) == cased
    assert BertTokenizerFast(None, path("bert-cased", "tokenizer.json"), False).encode(TEXT) == cased
    assert BertTokenizerFast(vocab_file=vocab).tokenize("Ferry") == ["ferry"]


def test_vocabulary_and_merges(tmp_path):
    vocab, merges = path("roberta", "vocab.json"), path("roberta", "merges.txt")
    tokenizer = RobertaTokenizerFast(vocab, merges_file=merges)
    assert tokenizer.encode("so <mask> far", TEXT) == from_file("roberta").encode("so <mask> far", TEXT).ids
    tokenizer.save_pretrained(tmp_path)
    assert load(tmp_path).encode(TEXT) == tokenizer.encode(TEXT)
    assert GPT2TokenizerFast(vocab_file=vocab, merges_file=merges, add_prefix_space=True).tokenize("ferry") == [
        "Ġferry"
    ]


def test_arguments_apply_to_a_tokenizer_file():
    tokenizer = RobertaTokenizerFast(tokenizer_file=path("roberta", "tokenizer.json"), add_prefix_space=True)
    assert tokenizer.tokenize("ferry") == ["Ġferry"]


@pytest.mark.parametrize(
    ("cls", "name", "file"),
    [("T5Tokenizer", "t5", "spiece.model"), ("LlamaTokenizer", "sentencepiece", "tokenizer.model")],
)
def test_sentencepiece_model(cls, name, file):
    tokenizer = getattr(transformers, cls)(path(name, file))
    assert tokenizer.encode(TEXT) == from_file(name).encode(TEXT).ids
    assert ids(tokenizer, "a" + " " * 7 + "b") == ids(from_file(name), "a" + " " * 7 + "b")
    assert len(tokenizer) == from_file(name).get_vocab_size()
    assert tokenizer.decode(ids(tokenizer, "late ferry")) == "late ferry"


@only_v5
def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"vocab_file .*nowhere\.txt is not a file"):
        BertTokenizerFast(vocab_file=tmp_path / "nowhere.txt")
    with pytest.raises(ValueError, match="needs merges_file too"):
        GPT2TokenizerFast(vocab_file=path("gpt2", "vocab.json"))


@only_v5
def test_a_vocabulary_as_windows_saves_it(tmp_path):
    (tmp_path / "vocab.txt").write_bytes(b"\xef\xbb\xbf[PAD]\r\n[UNK]\r\n[CLS]\r\n[SEP]\r\n[MASK]\r\nlate\r\n")
    tokenizer = BertTokenizerFast(vocab_file=tmp_path / "vocab.txt")
    assert (tokenizer.encode("late"), tokenizer.pad_token_id, len(tokenizer)) == ([2, 5, 3], 0, 6)


@only_v5
def test_v5s_own_ways_are_left_alone():
    vocab = {token: index for index, token in enumerate(["[PAD]", "?", "[CLS]", "[SEP]", "[MASK]", "Late"])}
    assert BertTokenizer(vocab, False, "?").encode("Late x") == [2, 5, 1, 3]
    assert BertTokenizer(vocab=vocab, vocab_file=path("bert", "vocab.txt"), unk_token="?").vocab_size == 6
    assert BertTokenizer().vocab_size == 5


@pytest.mark.parametrize(
    ("name", "files"),
    [("bert", ["my-vocab.txt"]), ("gpt2", ["my-vocab.json", "my-merges.txt"]), ("t5", ["my-spiece.model"])],
)
def test_they_read_what_save_vocabulary_writes(tmp_path, name, files):
    tokenizer = load(name, use_fast=False)
    saved = tokenizer.save_vocabulary(str(tmp_path), "my")
    assert list(saved) == [str(tmp_path / file) for file in files]
    assert type(tokenizer)(*saved).encode(TEXT) == tokenizer.encode(TEXT)

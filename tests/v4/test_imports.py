"""Modules, helpers and classes import from their v4 paths. test_surface.py tries every one."""

from importlib import import_module

import pytest
import transformers

from ..checkpoints import folder, variant
from ..support import ON_V5, load, run_python

only_v5 = pytest.mark.skipif(not ON_V5, reason="v4 has them itself")


def test_helpers():
    from transformers.models.bert.tokenization_bert import BasicTokenizer
    from transformers.models.gpt2.tokenization_gpt2 import bytes_to_unicode, get_pairs
    from transformers.tokenization_utils import Trie, _is_punctuation

    assert bytes_to_unicode()[32] == "Ġ"
    assert get_pairs("abc") == {("a", "b"), ("b", "c")}
    assert BasicTokenizer().tokenize("Late, again") == ["late", ",", "again"]
    assert Trie(["b"]).split("abc") == ["a", "b", "c"]
    assert _is_punctuation(",")


@pytest.mark.parametrize(
    ("module", "name", "checkpoint"),
    [
        ("electra.tokenization_electra", "ElectraTokenizer", "bert"),
        ("bert.tokenization_bert_fast", "BertTokenizerFast", "bert"),
        ("mt5", "MT5TokenizerFast", "t5"),
        ("bloom.tokenization_bloom_fast", "BloomTokenizerFast", "gpt2"),
    ],
)
def test_classes(module, name, checkpoint):
    cls = getattr(import_module(f"transformers.models.{module}"), name)
    assert cls is getattr(transformers, name)
    assert cls.from_pretrained(folder(checkpoint)).encode("late ferry") == load(checkpoint).encode("late ferry")


def test_instances():
    assert isinstance(load("bert"), transformers.SpecialTokensMixin)
    assert not isinstance(load("bert"), transformers.BloomTokenizerFast)


def test_what_v4_never_had_still_fails():
    with pytest.raises(ModuleNotFoundError):
        import_module("transformers.models.byt5.tokenization_byt5_fast")
    with pytest.raises(ImportError, match="get_pairs"):
        from transformers.models.bert.tokenization_bert_fast import get_pairs  # noqa: F401
    assert not hasattr(transformers, "FerryTokenizer")


@only_v5
def test_auto_tokenizer_chooses_as_before(tmp_path):
    source = variant(tmp_path, "t5", config={"tokenizer_class": "MT5Tokenizer"}, remove=["config.json"])
    assert type(load(source)) is transformers.PreTrainedTokenizerFast


@only_v5
def test_nothing_is_imported_early_or_left_behind():
    script = """
    import sys, tokenizer_compat, transformers
    print([name for name in sys.modules if ".tokenization_" in name and ".models." in name])
    import transformers.models.bert.tokenization_bert_fast
    tokenizer_compat.uninstall()
    try:
        import transformers.models.bert.tokenization_bert_fast
    except ImportError:
        print(hasattr(transformers.models.bert.tokenization_bert, "BasicTokenizer"))
    """
    assert run_python(script).stdout.split() == ["[]", "False"]


@only_v5
@pytest.mark.parametrize("first", ["convert_slow_tokenizer", "tokenization_utils"])
def test_the_fixes_attach_whichever_module_comes_first(first):
    script = f"""
    import tokenizer_compat, transformers.{first}, transformers.tokenization_utils_fast as fast
    print(hasattr(fast.PreTrainedTokenizerFast, "encode_plus"), "failed" in str(tokenizer_compat.status()))
    """
    assert run_python(script).stdout.split() == ["True", "False"]

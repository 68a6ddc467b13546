"""A third party's subclass keeps its own changes, and loses the damage that it inherits."""

import pytest
import transformers
from tokenizers import Tokenizer, models, normalizers

import tokenizer_compat

from .checkpoints import variant
from .support import STEPS, fast_class, from_file, ids, load, outputs, stock

GPT2 = fast_class("GPT2Tokenizer")


@pytest.mark.parametrize("base", [GPT2, transformers.PreTrainedTokenizerFast])
def test_changes_made_after_the_stock_init_are_kept(base):
    class Lowercasing(base):
        def __init__(self, *args, **kwargs):
            super().__init__(*args, **kwargs)
            self.backend_tokenizer.normalizer = normalizers.Lowercase()
            self.add_tokens(["kuća"])

    tokenizer = load("smollm2", Lowercasing)
    assert ids(tokenizer, STEPS) == ids(from_file("smollm2"), STEPS.lower())
    assert tokenizer.decode(ids(tokenizer, "kuća")) == "kuća"


def test_arguments_that_it_passes_on_count():
    class Prefixing(GPT2):
        def __init__(self, **kwargs):
            super().__init__(**kwargs | {"add_prefix_space": True, "pad_token": "<filler>"})

    tokenizer = load("smollm2", Prefixing)
    assert ids(tokenizer, STEPS) == ids(from_file("smollm2"), " " + STEPS)
    assert tokenizer.pad_token_id == 49152


def test_one_without_an_init_follows_the_file():
    class Plain(GPT2):
        pass

    assert outputs(load("smollm2", Plain)) == outputs(from_file("smollm2"))


def test_one_that_builds_its_own_backend_is_left_alone():
    class OwnWords(transformers.PreTrainedTokenizerFast):
        def __init__(self, **kwargs):
            super().__init__(tokenizer_object=Tokenizer(models.WordLevel({"?": 0, "cat": 1}, "?")))

    tokenizer = load("gpt2", OwnWords)
    assert ids(tokenizer, "cat") == [1]
    assert "builds its own backend" in tokenizer_compat.explain(tokenizer).left_to_stock


def test_remote_code(tmp_path):
    config = {"tokenizer_class": "Remote", "auto_map": {"AutoTokenizer": [None, "remote.Remote"]}}
    source = variant(tmp_path, "smollm2", config=config)
    (source / "remote.py").write_text(
        "from transformers import PreTrainedTokenizerFast\n\n\nclass Remote(PreTrainedTokenizerFast):\n"
        "    def __init__(self, **kwargs):\n        super().__init__(**kwargs)\n"
    )
    assert ids(load(source, trust_remote_code=True), STEPS) == ids(from_file("smollm2"), STEPS)


def test_a_class_that_cannot_take_the_file_loads_as_stock_and_says_so(said):
    class NeedsTheDefault(fast_class("RobertaTokenizer")):
        def __init__(self, **kwargs):
            super().__init__(**kwargs)
            self.mask_length = len(self.mask_token)

    assert outputs(load("gpt2", NeedsTheDefault)) == outputs(stock("gpt2", NeedsTheDefault))
    (warning,) = said()
    assert "left as stock loads it" in warning

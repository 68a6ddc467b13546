"""TensorRT-LLM, on the stand-in in tests/stand_ins. What needs torch is in tests/heavy."""

import json
import os
from contextlib import ExitStack
from importlib import import_module

import pytest
import transformers

import tokenizer_compat
from tokenizer_compat.testing import assert_faithful

from . import stand_ins
from .checkpoints import folder, mistral_data
from .support import from_file, ids, load, outputs, run_python

OLDER_SIGNATURE = ("hf_model_config, generation_config, ", "")


@pytest.fixture
def engine(tmp_path):
    """Call it with the changes that make another release. It gives a function that imports a submodule."""
    with ExitStack() as stack:

        def install(*replaced):
            stack.enter_context(stand_ins.installed(tmp_path, "tensorrt_llm", replaced))
            return lambda module: import_module(f"tensorrt_llm.{module}")

        yield install


def wrapper_of(module, name, **arguments):
    return module("llmapi.tokenizer").TransformersTokenizer(load(name, **arguments))


@pytest.mark.parametrize(("replaced", "arguments"), [([OLDER_SIGNATURE], ()), ([], (None, None))])
def test_both_signatures_ban_the_spaced_form_and_nothing_else_changes(engine, replaced, arguments):
    module = engine(*replaced)
    cls, tokenizer = module("sampling_params").SamplingParams, wrapper_of(module, "gpt2")
    params = cls(bad="London", stop="London", bad_token_ids=[7])
    for _ in range(2):
        assert params._setup(tokenizer, *arguments) is params
        assert (params._get_bad_words(), params._stop_word_ids) == ([[7], [23421], [3576]], [[23421]])
    assert cls(bad=[" London", ""])._setup(tokenizer, *arguments)._bad_word_ids == [[3576], []]
    assert cls()._setup(tokenizer, *arguments)._bad_word_ids is None
    assert tokenizer_compat.status()["tensorrt_llm_bad_words"].state == "active"
    with tokenizer_compat.disabled():
        assert cls(bad="London")._setup(tokenizer, *arguments)._bad_word_ids == [[23421]]


@pytest.mark.parametrize("legacy", [True, False])
def test_nothing_changes_where_both_forms_are_the_same(engine, legacy):
    module = engine(OLDER_SIGNATURE)
    params = module("sampling_params").SamplingParams(bad=["London"])
    assert len(params._setup(tokenizer=wrapper_of(module, "sentencepiece", legacy=legacy))._bad_word_ids) == 1


def test_every_public_function_takes_the_wrapper(engine, tmp_path):
    wrapper = wrapper_of(engine(), "smollm2")
    inner = wrapper.tokenizer
    assert isinstance(wrapper, transformers.PreTrainedTokenizerBase)
    assert tokenizer_compat.bad_words_ids(wrapper, "London") == tokenizer_compat.bad_words_ids(inner, "London")
    assert ids(inner, " London")[0] in tokenizer_compat.BadWordsLogitsProcessor(wrapper, "London").banned_after([])
    assert tokenizer_compat.explain(wrapper) == tokenizer_compat.explain(inner)
    assert_faithful(wrapper)
    wrapper.save_pretrained(tmp_path / "saved")
    assert outputs(load(tmp_path / "saved")) == outputs(inner)


def test_a_tokenizer_that_holds_another_librarys_is_not_taken_for_a_wrapper():
    from mistral_common.tokens.tokenizers.sentencepiece import SentencePieceTokenizer

    class AsVllmsForMistral:
        def __init__(self):
            self.tokenizer = SentencePieceTokenizer(str(mistral_data("tokenizer.model.v1")))

        def encode(self, text, add_special_tokens=True):
            return self.tokenizer.encode(text, bos=add_special_tokens, eos=False)

        def decode(self, ids, skip_special_tokens=False):
            return self.tokenizer.decode(ids)

    assert ids(load("sentencepiece"), "London") in tokenizer_compat.bad_words_ids(AsVllmsForMistral(), "London")


def test_its_blanket_legacy_argument_does_not_override_the_file(engine):
    module, text = engine()("llmapi.tokenizer"), "x</s>y"
    in_the_file = ids(from_file("sentencepiece"), text)
    assert ids(load("sentencepiece", legacy=False), text) != in_the_file  # a user's own argument counts
    loaded = module.load_hf_tokenizer(folder("sentencepiece")).tokenizer
    assert ids(loaded, text) == in_the_file
    assert outputs(loaded) == outputs(load("sentencepiece"))
    assert (loaded.padding_side, loaded.truncation_side) == ("left", "left")


@pytest.mark.parametrize("private", ["_setup", "_bad_word_ids"])
def test_a_release_that_renames_something_private_gets_one_warning_and_serves_requests(engine, private):
    module = engine((private, f"{private}_renamed"))
    with pytest.warns(tokenizer_compat.TokenizerCompatWarning, match=f"tensorrt_llm_bad_words.*{private}") as caught:
        params = module("sampling_params").SamplingParams(bad="London")
    assert len(caught) == 1
    assert tokenizer_compat.status()["tensorrt_llm_bad_words"].state == "failed"
    setup = getattr(params, "_setup", None) or params._setup_renamed
    assert setup(wrapper_of(module, "gpt2"), None, None)._get_bad_words() == [[23421]]


def test_a_change_that_shows_only_in_a_request_leaves_that_request_as_stock_has_it(engine):
    module = engine(("self._bad_word_ids = listed(self.bad)", "self._bad_word_ids = dict(enumerate(listed(self.bad)))"))
    cls, tokenizer = module("sampling_params").SamplingParams, wrapper_of(module, "gpt2")
    with pytest.warns(tokenizer_compat.TokenizerCompatWarning, match="tensorrt_llm_bad_words") as caught:
        served = [cls(bad="London")._setup(tokenizer, None, None)._bad_word_ids for _ in range(2)]
    assert (served, len(caught)) == ([{0: [23421]}] * 2, 1)
    assert tokenizer_compat.status()["tensorrt_llm_bad_words"].state == "failed"


def test_the_status_command_sees_a_renamed_attribute(tmp_path):
    stand_ins.copy_to(tmp_path, "tensorrt_llm", [("_bad_word_ids", "_bad_ids")])
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    command = "import runpy; runpy.run_module('tokenizer_compat', run_name='__main__')"
    done = run_python(command, "status", "--json", check=False, PYTHONPATH=path)
    fix = json.loads(done.stdout)["fixes"]["tensorrt_llm_bad_words"]
    assert (done.returncode, fix["state"]) == (1, "failed")
    assert "_bad_word_ids" in fix["reason"]

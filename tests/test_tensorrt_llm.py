"""TensorRT-LLM, on the stand-in in tests/stand_ins. What needs torch is in tests/heavy."""

import copy
import json
import os
import pickle
import random
from contextlib import ExitStack
from importlib import import_module

import pytest
import tokenizers
import transformers

import tokenizer_compat
from tokenizer_compat.engines import notices
from tokenizer_compat.testing import assert_faithful

from . import stand_ins
from .checkpoints import folder, mistral_data
from .streams import STREAMED, spy_on_c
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
    assert tokenizer_compat.DecodeStream().step(wrapper, ids(inner, "a 😀")) == "a 😀"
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


def streamed(wrapper, row, **options):
    text, states = None, None
    for token_id in row:
        text, states = wrapper.hf_decode_incrementally([token_id], text, states, **options)
    return text


@pytest.mark.parametrize("name", ["gpt2", "sentencepiece", "t5"])
@pytest.mark.parametrize("skip", [False, True])
def test_the_detokenizer_gives_the_same_text_from_the_c_stream(engine, name, skip):
    wrapper = wrapper_of(engine(), name)
    rows = [wrapper.encode(line) for line in STREAMED]
    rows += [wrapper.encode("cut 🦩")[:-1], wrapper.encode("it is \ufffd")]
    with tokenizer_compat.disabled(), spy_on_c() as stock_steps:
        expected = [streamed(wrapper, row, skip_special_tokens=skip) for row in rows]
    with spy_on_c() as steps:
        assert [streamed(wrapper, row, skip_special_tokens=skip) for row in rows] == expected
    assert (set(stock_steps), set(steps)) == ({"tokenizers"}, {"tokenizer_compat"})
    assert tokenizer_compat.status()["tensorrt_llm_stream"].state == "active"


def test_broken_text_is_held_back_as_stock_holds_it(engine):
    wrapper, rng = wrapper_of(engine(), "gpt2"), random.Random(0)
    for _ in range(300):
        row = rng.choices(rng.choice([range(400), range(50_300)]), k=rng.randint(1, 8))
        with tokenizer_compat.disabled():
            expected = streamed(wrapper, row)
        assert streamed(wrapper, row) == expected


def test_a_requests_stream_can_be_pickled_and_copied_in_mid_character(engine):
    wrapper = wrapper_of(engine(), "gpt2")
    row = wrapper.encode("a 🦩 b")
    text, states = wrapper.hf_decode_incrementally(row[:2])
    for twin in (pickle.loads(pickle.dumps(states)), copy.deepcopy(states), states):
        assert (text, wrapper.hf_decode_incrementally(row[2:], text, twin)[0]) == ("a", "a 🦩 b")


def test_a_decoder_that_the_c_does_not_cover_keeps_stocks_stream(engine):
    wrapper = wrapper_of(engine(), "gpt2")
    wrapper.tokenizer.backend_tokenizer.decoder = tokenizers.decoders.Fuse()
    with spy_on_c() as steps:
        assert streamed(wrapper, wrapper.encode("a b")) == "aĠb"
    assert steps == ["tokenizers"] * 2


def test_the_stream_is_replaced_for_the_engine_alone_and_is_put_back(engine):
    stock, module = tokenizers.decoders.DecodeStream, engine()
    home = module("tokenizer.tokenizer")
    assert tokenizers.decoders.DecodeStream is stock is not home.DecodeStream
    tokenizer_compat.uninstall()
    assert home.DecodeStream is stock


@pytest.mark.parametrize(
    ("release", "settings", "is_told"),
    [
        ("1.2.1", {}, True),
        ("1.2.1", {"sampler_type": "TRTLLMSampler"}, False),
        ("1.0.0", {"enable_trtllm_sampler": True}, False),
        ("1.2.1", {"backend": None}, False),
        ("1.4.0rc1", {}, False),
    ],
)
def test_start_up_says_once_that_the_sampler_ignores_bad_words(engine, said, release, settings, is_told):
    notices.say.cache_clear()
    llm = engine(('"1.2.1"', f'"{release}"'))("llmapi.llm").LLM
    for _ in range(2):
        llm("unused", skip_tokenizer_init=True, **settings)
    assert ["ignores bad" in warning for warning in said()] == [True] * is_told

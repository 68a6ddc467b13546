"""No TensorRT-LLM wheel installs without a GPU stack, so this runs on a stand-in.

The stand-in has what the fix relies on in upstream's tensorrt_llm/sampling_params.py: a slots dataclass whose `_setup`
takes the tokenizer first, sets `_bad_word_ids` and `_stop_word_ids` anew, and returns self.
"""

import importlib
import sys

import pytest

import tokenizer_compat

from .support import load

STAND_IN = """
import dataclasses

@dataclasses.dataclass(slots=True)
class SamplingParams:
    bad: object = None
    stop: object = None
    bad_token_ids: object = None
    _bad_word_ids: object = None
    _stop_word_ids: object = None

    def {name}(self, tokenizer, {extra}add_special_tokens=False):
        for given, field in ((self.bad, "_bad_word_ids"), (self.stop, "_stop_word_ids")):
            if given is not None:
                texts = [given] if isinstance(given, str) else given
                setattr(self, field, [tokenizer.encode(text, add_special_tokens=add_special_tokens) for text in texts])
        return self
"""


class Wrapper:
    """Its tokenizer is not a transformers one."""

    def __init__(self, tokenizer):
        self.encode = tokenizer.encode


@pytest.fixture
def engine(tmp_path, monkeypatch):
    def import_it(extra="", name="_setup"):
        (tmp_path / "tensorrt_llm").mkdir()
        (tmp_path / "tensorrt_llm" / "__init__.py").write_text("")
        (tmp_path / "tensorrt_llm" / "sampling_params.py").write_text(STAND_IN.format(extra=extra, name=name))
        monkeypatch.syspath_prepend(tmp_path)
        return importlib.import_module("tensorrt_llm.sampling_params").SamplingParams

    yield import_it
    tokenizer_compat.uninstall()
    del sys.modules["tensorrt_llm"], sys.modules["tensorrt_llm.sampling_params"]
    tokenizer_compat.install()


@pytest.mark.parametrize(("extra", "arguments"), [("", ()), ("hf_model_config, generation_config, ", (None, None))])
def test_both_signatures_ban_the_spaced_form_and_nothing_else_changes(engine, extra, arguments):
    cls, tokenizer = engine(extra), Wrapper(load("gpt2"))
    assert tokenizer_compat.status()["tensorrt_llm_bad_words"].state == "active"
    params = cls(bad="London", stop="London", bad_token_ids=[7])
    for _ in range(2):
        assert params._setup(tokenizer, *arguments) is params
        assert (params._bad_word_ids, params._stop_word_ids, params.bad_token_ids) == (
            [[23421], [3576]],
            [[23421]],
            [7],
        )
    assert cls(bad=[" London", ""])._setup(tokenizer, *arguments)._bad_word_ids == [[3576], []]
    assert cls()._setup(tokenizer, *arguments)._bad_word_ids is None
    with tokenizer_compat.disabled():
        assert cls(bad="London")._setup(tokenizer, *arguments)._bad_word_ids == [[23421]]


@pytest.mark.parametrize("legacy", [True, False])
def test_nothing_changes_where_both_forms_are_the_same(engine, legacy):
    tokenizer = load("sentencepiece", legacy=legacy)
    assert len(engine()(bad=["London"])._setup(tokenizer=tokenizer)._bad_word_ids) == 1


def test_a_release_without_the_seam_gets_one_warning_and_still_imports(engine):
    with pytest.warns(tokenizer_compat.TokenizerCompatWarning, match="tensorrt_llm_bad_words") as caught:
        engine(name="renamed")
    assert len(caught) == 1
    assert tokenizer_compat.status()["tensorrt_llm_bad_words"].state == "failed"

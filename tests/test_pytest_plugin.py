import pytest
import transformers

from .fleet import cli, prefixed, tiny
from .support import load, round_trip, stock


def test_the_marker_imports_neither_the_package_nor_transformers(pytester):
    pytester.makepyfile(
        """
        import sys, pytest
        gate = pytest.mark.tokenizer_compat

        @gate(only=">=4", skip="<4")
        def test_runs(stock_transformers):
            assert not {"tokenizer_compat", "transformers"} & set(sys.modules)

        @gate(only="<4")
        def test_out_of_range(): assert False

        @gate(skip="added_tokens")
        def test_by_fix(): assert False

        @gate(only="vllm_bad_words")
        def test_by_a_fix_whose_target_is_absent(): assert False

        @gate(xfail="added_words_corrupted")
        def test_by_fault(): assert False

        @gate(xfail=">=4")
        def test_passing_is_then_a_failure(): pass

        @gate(only="no_such_fix")
        def test_mistyped(): pass
        """
    )
    result = pytester.runpytest_subprocess("--strict-markers")
    result.assert_outcomes(passed=1, skipped=3, xfailed=1, failed=1, errors=1)
    result.stdout.fnmatch_lines(["*'no_such_fix' is not a fix (json_files, *"])


@pytest.mark.tokenizer_compat(xfail="added_words_corrupted")
def test_the_stock_fixture(stock_transformers):
    tokenizer = load("gpt2")
    tokenizer.add_tokens(["kuća"])
    assert round_trip(tokenizer, "kuća") == "kuća"


def test_assert_faithful(assert_faithful, tmp_path):
    source = prefixed(tmp_path)
    assert_faithful(load(source))
    assert_faithful(load("bert", do_lower_case=False), do_lower_case=False)
    with pytest.raises(AssertionError) as caught:
        assert_faithful(stock(source), ["the end"])
    assert "ids of 'the end':\n--- files\n+++ tokenizer" in str(caught.value)
    assert "-'Ġthe' 262\n+'the' 1169\n 'Ġend' 886" in str(caught.value)


@pytest.mark.parametrize("loader", [load, stock])
def test_assert_faithful_leaves_the_tokenizer_as_it_was_whether_it_passes_or_not(loader, assert_faithful):
    tokenizer = loader("bert")
    backend = tokenizer.backend_tokenizer
    backend.enable_padding(length=9, direction="left")
    backend.enable_truncation(7, stride=2)
    backend.encode_special_tokens = True
    before = backend.padding, backend.truncation, True
    assert_faithful(tokenizer)
    with pytest.raises(AssertionError):
        assert_faithful(tokenizer, do_lower_case=False)
    assert (backend.padding, backend.truncation, backend.encode_special_tokens) == before


def test_assert_faithful_takes_an_engines_wrapper(assert_faithful):
    class Wrapper(transformers.PreTrainedTokenizerBase):  # as TensorRT-LLM's: the base's __init__ never runs
        def __init__(self, tokenizer):
            self.tokenizer = tokenizer

    assert_faithful(Wrapper(load("bert")))
    with pytest.raises(AssertionError, match="not faithful"):
        assert_faithful(Wrapper(load("bert", do_lower_case=False)))


def test_assert_faithful_sees_a_doubled_bos(assert_faithful):
    tokenizer = load("deepseek-style")
    assert_faithful(tokenizer)
    doubling = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer.backend_tokenizer)
    doubling.name_or_path = tokenizer.name_or_path
    assert doubling.encode("<s>Hello").count(1) == 2
    with pytest.raises(AssertionError, match="ids of '<s>Hello there'"):
        assert_faithful(doubling)


def test_assert_faithful_lets_a_program_choose_its_padding_and_template(assert_faithful):
    tokenizer = load(tiny())
    tokenizer.pad_token, tokenizer.padding_side, tokenizer.chat_template = tokenizer.eos_token, "left", "mine"
    assert_faithful(tokenizer)


def test_assert_locked_is_verify_and_switches_nothing_on(pytester, monkeypatch):
    monkeypatch.setenv("TOKENIZER_COMPAT", "1")
    assert cli("lock", prefixed(pytester.path / "model"))[0] == 0
    monkeypatch.delenv("TOKENIZER_COMPAT")
    pytester.makepyfile(
        """
        import sys, pytest

        def test_with_the_shim(assert_locked, monkeypatch):
            monkeypatch.setenv("TOKENIZER_COMPAT", "1")
            monkeypatch.chdir("model")
            assert_locked()
            assert not {"tokenizer_compat", "transformers"} & set(sys.modules)

        def test_a_lock_that_is_not_there(assert_locked):
            assert_locked(file="absent.lock")
        """
    )
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["*there is no absent.lock*"])

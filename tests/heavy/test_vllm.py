"""vLLM's own list of bad words, on its real SamplingParams."""

import json
import re
from importlib import import_module
from types import SimpleNamespace
from unittest.mock import MagicMock

import pytest

import tokenizer_compat
from tokenizer_compat.engines import vllm_caps

from ..support import load, run_python
from .engines import source_of

pytestmark = pytest.mark.heavy

HAS_SETTINGS = "VLLM_MAX_NUM_BAD_WORDS" in source_of("vllm", "envs.py")
V2_CAP = re.search(r"^MAX_NUM_BAD_WORDS = (\d+)", source_of("vllm", "v1/worker/gpu/sample/bad_words.py"), re.M)


def banned(name, words):
    from vllm.sampling_params import SamplingParams

    tokenizer = load(name)
    tokenizer.max_token_id = len(tokenizer) - 1  # as vLLM's own wrapper has it
    params = SamplingParams(bad_words=words, stop=["London"])
    params.update_from_tokenizer(tokenizer)
    assert params.stop == ["London"]
    return params.bad_words_token_ids


def on_stock(name, words):
    with tokenizer_compat.disabled():
        return banned(name, words)


@pytest.fixture(scope="module")
def hundred_words():
    """Each is one token after a space and more without, so that stock lists 100 forms, and 100 are missing."""
    tokenizer = load("gpt2")
    words = (tokenizer.decode([i]) for i in range(10_000, 12_000))
    return [word[1:] for word in words if word[0] == " " and len(tokenizer.encode(word[1:])) > 1][:100]


def test_the_spaced_form_is_added_where_stock_drops_it():
    (spaced,) = load("gpt2").encode(" ridiculous")
    assert [spaced] not in on_stock("gpt2", ["ridiculous", "London"])
    assert banned("gpt2", ["ridiculous", "London"]) == [*on_stock("gpt2", ["ridiculous", "London"]), [spaced]]
    assert tokenizer_compat.status()["vllm_bad_words"].state == "active"


def test_nothing_changes_where_both_forms_are_the_same_or_there_are_no_words():
    assert banned("sentencepiece", ["London"]) == on_stock("sentencepiece", ["London"])
    assert banned("gpt2", None) is None


@pytest.mark.skipif(not HAS_SETTINGS, reason="this release has no such settings")
@pytest.mark.parametrize(
    ("setting", "measure"),
    [("VLLM_MAX_NUM_BAD_WORDS", len), ("VLLM_MAX_BAD_WORDS_TOTAL_TOKENS", lambda rows: sum(map(len, rows)))],
)
def test_forms_are_added_while_they_fit(setting, measure, monkeypatch, said):
    words = ["ridiculous", "beautiful", "magnificent"]
    original = on_stock("gpt2", words)
    cap = measure(original) + 1
    monkeypatch.setenv(setting, str(cap))
    rows = banned("gpt2", words)
    assert (rows[: len(original)], measure(rows)) == (original, cap)
    (warning,) = said()
    assert " 2 forms" in warning
    assert setting in warning


@pytest.mark.skipif(not HAS_SETTINGS, reason="this release has no such settings")
def test_what_stock_refuses_is_still_refused(monkeypatch):
    monkeypatch.setenv("VLLM_MAX_BAD_WORDS_TOTAL_TOKENS", "1")
    with pytest.raises(Exception, match="Too many"):
        banned("gpt2", ["ridiculous"])
    assert tokenizer_compat.status()["vllm_bad_words"].state == "active"


@pytest.mark.skipif(HAS_SETTINGS, reason="this release always has caps")
@pytest.mark.parametrize("v2_runner", ["0", "1"])
def test_only_a_cap_that_the_runner_has_leaves_a_form_out(hundred_words, v2_runner, monkeypatch, said):
    monkeypatch.setenv("VLLM_USE_V2_MODEL_RUNNER", v2_runner)
    is_capped = bool(V2_CAP) and v2_runner == "1"
    assert len(banned("gpt2", hundred_words)) == (int(V2_CAP[1]) if is_capped else 200)
    assert ["VLLM_USE_V2_MODEL_RUNNER=0" in warning for warning in said()] == [True] * is_capped


@pytest.mark.skipif(
    HAS_SETTINGS or "def use_v2_model_runner" not in source_of("vllm", "config/vllm.py"),
    reason="the caps of this release do not depend on a runner that it chooses by itself",
)
def test_a_runner_that_the_engine_has_chosen_counts(hundred_words, monkeypatch):
    monkeypatch.setattr(vllm_caps, "_uses_v2_runner", set())
    assert len(banned("gpt2", hundred_words)) == int(V2_CAP[1])  # until it is known, since a worker would raise
    registry = SimpleNamespace(supports_multimodal_inputs=lambda config: False)
    for is_v2, forms in ((False, 200), (True, int(V2_CAP[1]))):
        processor = import_module("vllm.v1.engine.input_processor").InputProcessor
        processor(MagicMock(use_v2_model_runner=is_v2), MagicMock(), mm_registry=registry)
        assert len(banned("gpt2", hundred_words)) == forms


def test_a_release_that_renames_the_list_serves_requests_and_status_says_so(tmp_path):
    (tmp_path / "sampling_params.py").write_text(
        source_of("vllm", "sampling_params.py").replace("_bad_words_token_ids", "_bad_ids"), "utf-8"
    )
    script = f"""
        import runpy, sys, types
        import tokenizer_compat, vllm
        assert "vllm.sampling_params" not in sys.modules
        vllm.__path__.insert(0, {str(tmp_path)!r})
        params = vllm.SamplingParams(bad_words=["word"])
        encode = lambda text, add_special_tokens: list(text.encode())
        params.update_from_tokenizer(types.SimpleNamespace(encode=encode, max_token_id=255))
        assert params.bad_words_token_ids == [list(b"word")]
        assert tokenizer_compat.status()["vllm_bad_words"].state == "failed"
        runpy.run_module("tokenizer_compat", run_name="__main__")
    """
    done = run_python(script, "status", "--json", check=False, VLLM_LOGGING_LEVEL="ERROR")
    assert done.stderr.count("TokenizerCompatWarning") == 1, done.stderr
    fix = json.loads(done.stdout)["fixes"]["vllm_bad_words"]
    assert (done.returncode, fix["state"]) == (1, "failed")
    assert "_bad_words_token_ids" in fix["reason"]

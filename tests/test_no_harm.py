"""A program that works on stock works with the shim, and differs only where the matrix has a fault for it."""

import copy
import functools
import inspect
import json
import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from pathlib import Path

import pytest
import transformers

import tokenizer_compat
from tokenizer_compat.patching import matrix

from . import surface
from .checkpoints import variant
from .support import ON_V5, STEPS, ids, load, run_python, stock, tokens
from .surface import attribution, programs


def test_each_difference_from_stock_is_a_fault_of_the_matrix():
    without, with_shim = surface.observe((None, {}), (None, {"TOKENIZER_COMPAT": "1"}))
    assert without.keys() == with_shim.keys()
    assert len(without) > 3000
    unexplained = [
        f"{key}: {aspect}\n  stock: {str(seen[aspect])[:300]}\n  shim:  {str(with_shim[key][aspect])[:300]}"
        for key, seen in without.items()
        for aspect in seen
        if seen[aspect] != with_shim[key][aspect] and not any(map(matrix.holds, attribution.faults_for(key, aspect)))
    ]
    assert not unexplained, f"{len(unexplained)} differences:\n" + "\n".join(unexplained[:20])


def test_the_programs_call_every_public_method():
    source, cls = Path(programs.__file__).read_text("utf-8"), transformers.PreTrainedTokenizerFast
    methods = [name for name, _ in inspect.getmembers(cls, inspect.isroutine) if not name.startswith("_")]
    assert [name for name in methods if name not in source and not name.endswith("_extended")] == []  # properties
    assert {row[0] for row in attribution.EXPLAINED} <= matrix.read()["faults"].keys()


class TestSavingAtOnce:
    @pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
    def test_from_processes(self, tmp_path):
        tokenizer, fork = load("smollm2"), multiprocessing.get_context("fork")
        together = fork.Barrier(3)

        def rank():
            for step in range(6):
                together.wait(60)
                tokenizer.save_pretrained(tmp_path / str(step))

        ranks = [fork.Process(target=rank) for _ in range(3)]
        for each in ranks:
            each.start()
        assert [each.join() or each.exitcode for each in ranks] == [0] * 3
        assert all(ids(stock(saved), STEPS) == ids(tokenizer, STEPS) for saved in tmp_path.iterdir())

    def test_from_threads(self, tmp_path):
        tokenizer = load("sentencepiece")
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(tokenizer.save_pretrained, [tmp_path] * 12))
        assert ids(stock(tmp_path), " a") == ids(tokenizer, " a")


def test_the_backends_patched_methods_pickle_and_copy():
    backend = load("bert").backend_tokenizer
    for clone in (copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))):
        assert clone(functools.partial(backend.add_tokens, ["ferryman"]))() == 1
        assert clone(type(backend).add_tokens) is type(backend).add_tokens
    assert backend.token_to_id("ferryman") is None


@pytest.mark.parametrize("value", ["1", "0"])
def test_pytest_with_warnings_as_errors(value, tmp_path):
    (tmp_path / "test_theirs.py").write_text("def test_sum():\n    assert 1 + 1 == 2\n")
    script = "import pytest; raise SystemExit(pytest.main(['-W', 'error']))"
    assert "1 passed" in run_python(script, cwd=tmp_path, TOKENIZER_COMPAT=value).stdout


class TestOneBos:
    CHAT = "<s>one two three four five six"

    @pytest.mark.parametrize("side", ["left", "right"])
    @pytest.mark.parametrize("more", [{}, {"return_overflowing_tokens": True, "stride": 1, "padding": True}])
    @pytest.mark.parametrize("pair", [[], ["seven eight"]])
    def test_under_truncation_and_in_each_window(self, side, more, pair):
        tokenizer = load("deepseek-style", truncation_side=side, pad_token="<unk>")
        options = {"truncation": "only_first", "max_length": 4 + 3 * len(pair), "return_token_type_ids": True} | more
        assert tokenizer(self.CHAT, *pair, **options).data == tokenizer(self.CHAT[3:], *pair, **options).data

    def test_offsets_there_refer_to_the_text_as_given(self):
        tokenizer = load("deepseek-style", truncation_side="left")
        found = tokenizer(self.CHAT, truncation=True, max_length=3, return_offsets_mapping=True)
        assert [self.CHAT[start:end] for start, end in found["offset_mapping"]] == ["", " five", " six"]

    @pytest.mark.skipif(not find_spec("fastokens"), reason="needs the extra `fast`")
    def test_beside_fastokens(self, tmp_path):
        script = """
            import json, sys, fastokens, transformers
            fastokens.patch_transformers()
            tokenizer = transformers.AutoTokenizer.from_pretrained(sys.argv[1])
            tokenizer.save_pretrained(sys.argv[2])
            rows = [tokenizer.encode(text) for text in ("a", "<s>a")]
            print(json.dumps([type(tokenizer._tokenizer).__module__, rows, tokenizer.decode(rows[0])]))
        """
        source = variant(tmp_path / "source", "deepseek-style", model_type="llama")
        printed = run_python(script, source, tmp_path / "saved", TOKENIZER_COMPAT="1").stdout
        module, rows, text = json.loads(printed.splitlines()[-1])
        assert (module.partition(".")[0], rows, text) == ("fastokens", [[1, 1097]] * 2, "<s>a")
        if ON_V5:  # on v4, fastokens' patch saves a config that no release reads, also without the shim
            assert tokens(load(tmp_path / "saved"), "<s>a") == ["<s>", "a"]


@pytest.mark.parametrize("fix", [name for name, fix in matrix.fixes().items() if fix.package == "transformers"])
def test_any_one_fix_left_off_gives_stocks_result_or_the_right_one(fix, reinstall):
    def results():
        chatty, spaced = load("deepseek-style"), load("t5")
        spaced.add_tokens(["Zorblat"])
        return [
            [chatty.encode(text) for text in ("a", "<s>a")],
            chatty.encode("<s>a b c", truncation=True, max_length=2),
            spaced.decode(ids(spaced, "a Zorblat's")),
        ]

    right = results()
    with tokenizer_compat.disabled():
        on_stock = results()
    reinstall(TOKENIZER_COMPAT_DISABLE=fix)
    for found, *allowed in zip(results(), right, on_stock, strict=True):
        assert found in allowed


class TestSnapshots:
    @pytest.fixture
    def snapshot(self, tmp_path):
        return variant(tmp_path / "models--acme--tuned" / "snapshots" / ("0" * 40), "deepseek-style")

    @pytest.mark.parametrize("entry", ["acme/tuned", "ACME/*"])
    def test_skip_knows_the_hub_name_behind_one(self, entry, snapshot, monkeypatch):
        monkeypatch.setenv("TOKENIZER_COMPAT_SKIP", entry)
        assert [load(snapshot).encode(text) for text in ("a", "<s>a")] == [
            stock(snapshot).encode(text) for text in ("a", "<s>a")
        ]

    def test_and_messages_give_that_name(self, snapshot, said):
        assert tokenizer_compat.explain(load(snapshot)).checkpoint == "acme/tuned"
        assert ["TOKENIZER_COMPAT_SKIP=acme/tuned" in warning for warning in said()] == [True]


class TestTypedAsText:
    @pytest.mark.parametrize(
        ("text", "meant"), [("false", False), ("False", False), (" no", False), ("true", True), ("1", True)]
    )
    def test_a_flag(self, text, meant, tmp_path):
        source = variant(tmp_path, "sentencepiece", config={"add_eos_token": text})
        assert (tokens(load(source), "a")[-1] == "</s>") == meant
        assert (tokens(load("sentencepiece", add_eos_token=text), "a")[-1] == "</s>") == meant

    def test_a_number_and_the_flags_of_an_added_token(self, tmp_path):
        added = {"30522": {"content": "Zorb", "special": "false", "normalized": "False"}}
        tokenizer = load(variant(tmp_path, "bert", config={"model_max_length": "4", "added_tokens_decoder": added}))
        assert tokenizer.decode(tokenizer.encode("Zorb b c d", truncation=True), skip_special_tokens=True) == "Zorb b"

    @pytest.mark.parametrize(
        ("key", "text"), [("add_eos_token", "maybe"), ("model_max_length", "4k"), ("stride", "1.5")]
    )
    def test_what_cannot_be_read_is_refused_by_its_key(self, key, text, tmp_path):
        with pytest.raises(ValueError, match=rf"tokenizer_config\.json: {key} must be .*{text}"):
            load(variant(tmp_path, "bert", config={key: text}))

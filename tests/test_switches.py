"""The import, install and uninstall, disabled, status, the variables, audit mode and explain."""

import asyncio
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from importlib.util import find_spec

import pytest
import tokenizers
import transformers
import wrapt

import tokenizer_compat
from tokenizer_compat.patching import matrix, registry

from .checkpoints import variant
from .support import ids, load, outputs, round_trip, run_python, stock

PROBE = """
def is_fixed():
    import tokenizers, transformers
    backend = tokenizers.Tokenizer(tokenizers.models.BPE())
    backend.decoder = tokenizers.decoders.ByteLevel()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=backend)
    tokenizer.add_tokens(["kuća"])
    return tokenizer.decode([0]) == "kuća"
"""


def is_fixed():
    exec(PROBE, scope := {})
    return scope["is_fixed"]()


class TestStartUp:
    @pytest.mark.parametrize(
        ("first", "variables", "expected"),
        [
            ("import tokenizer_compat", {}, True),
            ("from transformers import PreTrainedTokenizerFast; import tokenizer_compat", {}, True),
            ("", {}, False),
            ("import tokenizer_compat", {"TOKENIZER_COMPAT": "Off"}, False),
        ],
    )
    def test_what_switches_it_on(self, first, variables, expected):
        assert run_python(f"{first}\n{PROBE}\nprint(is_fixed())", **variables).stdout.strip() == str(expected)

    def test_the_variable_reaches_a_spawned_child_with_no_import(self, tmp_path):
        app = tmp_path / "app.py"
        main = "if __name__ == '__main__':\n    import multiprocessing\n"
        main += "    print(multiprocessing.get_context('spawn').Pool(1).apply(is_fixed))"
        app.write_text(PROBE + main, encoding="utf-8")
        assert run_python(app, TOKENIZER_COMPAT="YES").stdout.strip() == "True"

    @pytest.mark.parametrize(("value", "imported"), [("", False), ("1", True)])
    def test_start_up_imports_next_to_nothing(self, value, imported):
        script = "import sys; print(*sys.modules)"
        modules = set(run_python(script, TOKENIZER_COMPAT=value).stdout.split())
        ours = {name for name in modules if "tokenizer_compat" in name and "editable" not in name}
        assert ("tokenizer_compat" in ours) == imported
        # A .start file cannot look at the variable without importing the few lines that do.
        assert imported or ours <= ({"_tokenizer_compat_startup"} if sys.version_info >= (3, 15) else set())
        assert modules - ours <= set(run_python(script).stdout.split()) | {"__future__"}

    def test_an_unknown_value_gets_one_message(self):
        done = run_python(
            "import sys; print('tokenizer_compat' in sys.modules); import tokenizer_compat", TOKENIZER_COMPAT="ture"
        )
        assert done.stdout.strip() == "False"
        assert done.stderr.count("'ture'") == 1 == done.stderr.count("audit")

    def test_status_and_the_public_names_import_no_target(self):
        script = """
            import sys, tokenizer_compat
            tokenizer_compat.bad_words_ids, tokenizer_compat.explain, tokenizer_compat.disabled
            state = tokenizer_compat.status()["tokenizer_json"].state
            print(state, *{"transformers", "torch", "rich"} & set(sys.modules))
        """
        assert run_python(script).stdout.split() == ["waiting"]


def attributes():
    load("gpt2"), load("sentencepiece", transformers.LlamaTokenizerFast)
    cls = transformers.LlamaTokenizerFast
    auto = sys.modules["transformers.models.auto.tokenization_auto"]
    owners = [
        *cls.__mro__,
        *(sys.modules[base.__module__] for base in cls.__mro__),
        auto,
        tokenizers.Tokenizer,
        tokenizers.decoders.Metaspace,
    ]
    return {
        (owner, name): value
        for owner in owners
        for name, value in vars(owner).items()
        if name not in ("__slotnames__", "__warningregistry__", "_")
    }


def test_uninstall_restores_every_attribute_and_both_calls_are_idempotent(reinstall):
    tokenizer = load("smollm2")
    tokenizer.add_tokens(["kuća"])
    expected = outputs(tokenizer, ["kuća"])
    tokenizer_compat.uninstall()
    original = attributes()
    tokenizer_compat.install(), tokenizer_compat.install()
    assert is_fixed()
    assert any(value is not original.get(key) for key, value in attributes().items())
    tokenizer_compat.uninstall(), tokenizer_compat.uninstall()
    restored = attributes()
    assert restored.keys() == original.keys()
    assert [key for key, value in restored.items() if value is not original[key]] == []
    assert not any("tokenizer_compat.patching" in type(finder).__module__ for finder in sys.meta_path)
    assert not is_fixed()
    assert outputs(tokenizer, ["kuća"]) == expected
    assert {status.state for status in tokenizer_compat.status().values()} == {"switched off"}


def test_uninstall_leaves_another_librarys_patch_alone(reinstall):
    cls, calls = transformers.PreTrainedTokenizerFast, []
    ours = vars(cls)["_add_tokens"]
    cls._add_tokens = theirs = wrapt.FunctionWrapper(
        ours, lambda wrapped, _, args, kwargs: calls.append(1) or wrapped(*args, **kwargs)
    )
    try:
        tokenizer_compat.uninstall()
        assert vars(cls)["_add_tokens"] is theirs
        assert not is_fixed()
        assert calls
    finally:
        cls._add_tokens = ours.__wrapped__


def test_a_decode_that_another_library_patched_first_is_not_skipped(reinstall, monkeypatch):
    tokenizer_compat.uninstall()
    monkeypatch.setattr(transformers.PreTrainedTokenizerFast, "_decode", lambda *args, **kwargs: "theirs")
    tokenizer_compat.install()
    assert load("gpt2").decode([1]) == "theirs"
    assert "another library" in tokenizer_compat.status()["fast_decode"].reason


def test_disabled_is_for_this_thread_or_task_only():
    async def fixed_in_a_task(wait):
        await wait.wait()
        return is_fixed()

    async def main():
        wait = asyncio.Event()
        task = asyncio.create_task(fixed_in_a_task(wait))
        with tokenizer_compat.disabled(), ThreadPoolExecutor(1) as pool:
            wait.set()
            return is_fixed(), await task, pool.submit(is_fixed).result()

    assert asyncio.run(main()) == (False, True, True)
    assert is_fixed()


def test_disable_leaves_the_named_fixes_off(reinstall, said):
    reinstall(TOKENIZER_COMPAT_DISABLE="added_tokens, fast_decod")
    states = tokenizer_compat.status()
    assert (states["added_tokens"].state, states["tokenizer_json"].state) == ("switched off", "active")
    assert not is_fixed()
    assert ["fast_decod." in warning for warning in said()] == [True]


def test_the_matrix_decides_what_attaches():
    registry.import_targets("transformers")
    for name, fix in matrix.fixes().items():
        if fix.package == "transformers":
            needed = matrix.within(version(fix.versions_of), fix.versions) and find_spec(fix.requires or "sys")
            assert tokenizer_compat.status()[name].state == ("active" if needed else "not needed")


@pytest.mark.tokenizer_compat(only=">=5")
def test_a_release_newer_than_the_matrix_gets_each_fix_whose_seam_is_there(reinstall, monkeypatch):
    tokenizer_compat.uninstall()
    monkeypatch.setattr(sys.modules["transformers"], "__version__", "9.1.0.dev0")
    for cls in transformers.PreTrainedTokenizerFast.__mro__[:-1]:
        if "save_pretrained" in vars(cls):
            monkeypatch.delattr(cls, "save_pretrained")
    with pytest.warns(tokenizer_compat.TokenizerCompatWarning, match="portable_save") as caught:
        tokenizer_compat.install()
    assert len(caught) == 1
    assert tokenizer_compat.status()["portable_save"].state == "failed"
    assert is_fixed()
    assert round_trip(load("tekken-small"), "a cat") == "a cat"


def test_audit_changes_nothing_and_logs_one_line_for_each_checkpoint_that_would_change(reinstall, tmp_path, said):
    source = variant(tmp_path, "deepseek-style")
    expected = tokenizer_compat.explain(load(variant(tmp_path / "twin", "deepseek-style")))
    said()
    reinstall(TOKENIZER_COMPAT="audit")
    audited, original = load(source), stock(source)
    load(source), load("gpt2")
    assert outputs(audited) == outputs(original)
    assert audited.encode("<s>a") == original.encode("<s>a")
    assert vars(audited).keys() == vars(original).keys() - {"_decode"}
    assert not is_fixed()
    (line,) = said()
    assert str(source) in line
    assert "\n" not in line
    assert all(change["component"] in line for change in expected.changes)


def test_explain(tmp_path):
    source = variant(tmp_path, "gpt2", edit=lambda spec: spec["pre_tokenizer"].update(add_prefix_space=True))
    tokenizer = load(source)
    (change,) = tokenizer_compat.explain(tokenizer).changes
    assert change["component"] == "pre_tokenizer"
    assert "add_prefix_space=false" in change["stock"]
    assert ids(tokenizer, change["example"]) != ids(stock(source), change["example"])
    tokenizer.add_tokens(["kuća"])
    assert "decoder" in str(tokenizer_compat.explain(tokenizer))
    assert "the same as stock\n  encodes with the backend" in str(tokenizer_compat.explain(load("gpt2")))
    assert "not loaded with the fixes on" in str(tokenizer_compat.explain(stock("gpt2")))
    assert json.dumps(tokenizer_compat.explain(tokenizer).changes)

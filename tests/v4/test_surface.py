"""Each name of v4's public tokenizer surface is there on v5, or has a reason. `nox -s v4_programs` runs it."""

import json
import os
from fnmatch import fnmatchcase
from importlib import import_module
from pathlib import Path

import pytest
import transformers

from tokenizer_compat.upstream import classes
from tokenizer_compat.v4 import signatures

from ..support import run_python

pytestmark = pytest.mark.v4_programs

# Patterns for MODULE, MODULE:NAME and MODULE:CLASS.ATTRIBUTE. A top-level name has the module "transformers".
REASONS = {
    "TensorFlow classes are out of scope": ["*_tf", "*_tf:*", "transformers:TF*"],
    "Deprecated models are out of scope": [
        "*.deprecated.*",
        "*:Wav2Vec2Tokenizer*",
        *(
            f"transformers:{name}*"
            for name in "ErnieM GPTSan Jukebox Realm RetriBert Speech2Text2 Tapex TransfoXL XLMProphetNet".split()
        ),
    ],
    "It needs pretty_midi to be imported at all": ["*pop2piano*"],
    "Instances have it, and only the class does not": ["*.do_lower_case", "*Fast.mask_token"],
    "Instances have it for a subclass that uses it, and for the packages in TOKENIZER_COMPAT_V4": ["*Tokenizer.bpe"],
    "v5 has this class in Python only": ["*:BlenderbotSmallTokenizerFast.*"],
    "It is part of a Python implementation that v5 has nowhere, so there is nothing to derive it from": [
        *(f"*:{name}" for name in "MAX_MODEL_INPUT_SIZES SPMTokenizer convert_to_unicode subfinder table".split()),
        *("*:text_standardize", "*:whitespace_clean"),
        *("*.get_spm_processor", "*.unk_token_length", "*.preprocess_text", "*T5TokenizerFast.prefix_tokens"),
        *("*:HerbertTokenizer.ja_tokenize", "*:HerbertTokenizer.moses_*", "*:MarkupLMTokenizer.build_xpath_*"),
        *("*:UdopTokenizer.get_sentinel_*", "*:UdopTokenizer.prepare_for_model_boxes"),
    ],
}


@pytest.fixture(scope="module")
def v4():
    return json.loads(run_python(Path(__file__).with_name("surface.py"), python=os.environ["V4_PYTHON"]).stdout)


def is_there(entry):
    module, _, path = entry.partition(":")
    try:
        found = import_module(module)
        for name in filter(None, path.split(".")):
            found = getattr(found, name)
    except (ImportError, AttributeError, NameError):
        return False
    return True


def kinds(v4):
    return {
        "Modules": list(v4["modules"]),
        "Names in them": [f"{module}:{name}" for module, names in v4["modules"].items() for name in names],
        "Top-level names": [f"transformers:{name}" for name in sorted(set(v4["top_level"]))],
        "Attributes of classes": [f"{cls}.{name}" for cls, names in v4["classes"].items() for name in names],
    }


def test_each_name_is_there_or_has_a_reason(v4, capsys):
    patterns = [pattern for listed in REASONS.values() for pattern in listed]
    absent = {kind: [entry for entry in entries if not is_there(entry)] for kind, entries in kinds(v4).items()}
    with capsys.disabled():
        for kind, entries in kinds(v4).items():
            print(f"\n| {kind} | {len(entries)} | {len(absent[kind])} |", end="")
    missing = [entry for entries in absent.values() for entry in entries]
    assert [entry for entry in missing if not any(fnmatchcase(entry, pattern) for pattern in patterns)] == []


def test_the_table_of_signatures_is_v4s(v4):
    checked = 0
    for entry, names in v4["signatures"].items():
        module, name = entry.split(":")
        cls = getattr(import_module(module), name, None)
        is_own = cls and cls.__name__ == classes.plain_name(name) and name != "CpmTokenizerFast"
        if is_own and names and issubclass(cls, transformers.PreTrainedTokenizerFast):
            assert names in signatures.of(classes.lineage(cls)), name
            checked += 1
    assert checked > 50

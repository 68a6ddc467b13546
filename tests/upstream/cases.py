"""transformers' own tokenizer tests, for five families. compare.py copies this file next to the mixins that it uses."""

import unittest
from pathlib import Path

import transformers

from .test_tokenization_common import TokenizerTesterMixin

FAMILIES = {
    "GPT2": ("openai-community/gpt2", {"pad_token": "<pad>"}),
    "Roberta": ("FacebookAI/roberta-base", {}),
    "Bert": ("google-bert/bert-base-uncased", {}),
    "T5": ("google-t5/t5-small", {}),
    "Whisper": ("openai/whisper-tiny", {}),
}


def _case(mixin, family, checkpoint, arguments):
    fast = getattr(transformers, f"{family}Tokenizer" + "Fast" * transformers.__version__.startswith("4."))

    class Case(mixin, unittest.TestCase):
        tokenizer_class, rust_tokenizer_class = getattr(transformers, f"{family}Tokenizer"), fast
        from_pretrained_id, from_pretrained_kwargs = checkpoint, None

        @classmethod
        def setUpClass(cls):
            super().setUpClass()
            fast.from_pretrained(checkpoint, **arguments).save_pretrained(cls.tmpdirname)

    return Case


MIXINS = {"Common": TokenizerTesterMixin}
if Path(__file__).with_name("test_tokenizers_backend_mixin.py").exists():
    from .test_tokenizers_backend_mixin import TokenizersBackendTesterMixin

    MIXINS["Backend"] = TokenizersBackendTesterMixin

globals().update(
    {
        f"Test{family}{kind}": _case(mixin, family, *source)
        for kind, mixin in MIXINS.items()
        for family, source in FAMILIES.items()
    }
)

"""Lets v4's mixin be imported on v5. v4_mixin.py copies this file next to it, as conftest.py."""

import os

import transformers
import transformers.testing_utils

# None of these has to do with tokenizers. The package replaces itself on some imports, so the class gets them.
for name in ("is_flax_available", "is_tf_available"):
    if not hasattr(transformers, name):
        setattr(type(transformers), name, staticmethod(lambda: False))
if not hasattr(transformers.testing_utils, "require_read_token"):
    transformers.testing_utils.require_read_token = lambda test: test
# Without this one, stock could not run a single test, and there would be nothing to compare with.
if os.environ["TOKENIZER_COMPAT"] == "off" and not hasattr(transformers, "SpecialTokensMixin"):
    type(transformers).SpecialTokensMixin = transformers.PreTrainedTokenizerBase

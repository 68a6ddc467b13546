"""Tokenizers worth saving. Each case gives its checkpoint's name, the tokenizer, and texts that matter to it."""

from tokenizer_compat import extend_vocabulary

from .extension_cases import TEXTS
from .support import load


def _plain(name, **arguments):
    return lambda: (name, load(name, **arguments), [])


def _expanded(name, added):
    def make():
        tokenizer = load(name)
        tokenizer.add_tokens(added)
        tokenizer.add_special_tokens({"additional_special_tokens": ["«sep»"]})
        return name, tokenizer, [f"a {token}, x{token}y\r\n«sep»" for token in added]

    return make


def _extended(name):
    def make():
        tokenizer = load(name)
        tokenizer.add_special_tokens({"additional_special_tokens": ["<|pinned|>"]})
        extend_vocabulary(tokenizer, TEXTS, 200)
        return name, tokenizer, [*TEXTS[:20], "ko<|pinned|>"]

    return make


CASES = {
    **{
        name: _plain(name)
        for name in (
            "gpt2",
            "smollm2",
            "granite",
            "roberta",
            "bert",
            "mpnet",
            "whisper",
            "tekken-small",
            "sentencepiece",
            "qwen-style",
            "gemma-style",
            "deepseek-style",
        )
    },
    "llama without bos": _plain("sentencepiece", add_bos_token=False),
    "llama, not legacy": _plain("sentencepiece", legacy=False, padding_side="right"),
    "gemma with eos": _plain("gemma-style", add_bos_token=False, add_eos_token=True),
    "roberta with a prefix": _plain("roberta", add_prefix_space=True),
    "nested prefix": _plain("smollm2", add_prefix_space=True),
    "cased bert": _plain("bert", do_lower_case=False),
    "clean-up asked for": _plain("gpt2", clean_up_tokenization_spaces=True),
    "letters": _expanded("gpt2", ["č", "đ", "é"]),
    "words": _expanded("roberta", ["ć", "kuća", "Ġurnata", "ĉiu"]),
    "words on sentencepiece": _expanded("sentencepiece", ["Zorblat", "鲸鱼"]),
    "merges under a forced class": _extended("qwen-style"),
    "merges on sentencepiece": _extended("sentencepiece"),
}

"""The defaults of v4's constructors that v5's have lost. They hold for a tokenizer that is built from its files."""

from tokenizers import AddedToken

from ..upstream import classes
from ..upstream.protocols import Arguments

_LLAMA = {"add_bos_token": True, "add_prefix_space": True, "legacy": True}

_DEFAULTS: dict[str, Arguments] = {
    "Bert": {"do_lower_case": True},
    "Camembert": {"additional_special_tokens": ["<s>NOTUSED", "</s>NOTUSED", "<unk>NOTUSED"]},
    "Blenderbot": {"add_prefix_space": False},
    "CodeLlama": _LLAMA | {"legacy": False},
    "FNet": {"do_lower_case": False, "keep_accents": True},
    "Gemma": {"add_bos_token": True, "mask_token": None},
    "Llama": _LLAMA,
    "Qwen2": {"add_prefix_space": False},
    "T5": {"add_prefix_space": True, "legacy": True},
    "XLNet": {"additional_special_tokens": ["<eop>", "<eod>"]},
}

# Their mask token takes in the space before it, as a word does.
_MASK_IS_A_WORD = (
    "Albert Barthez BigBird Blenderbot Camembert Deberta LayoutLMv3 LayoutXLM Luke MarkupLM MBart MBart50 MLuke MPNet "
    "Nllb RemBert Roberta XLMRoberta XLNet"
).split()


def applied(cls: type, arguments: Arguments) -> Arguments:
    """Return the arguments, with v4's default for each that is missing or None."""
    names = [name.removesuffix("Tokenizer") for name in classes.lineage(cls)]
    defaults = next(filter(None, map(_DEFAULTS.get, names)), {})
    arguments = arguments | {name: value for name, value in defaults.items() if arguments.get(name) is None}
    mask = (classes.defaults(cls) | arguments).get("mask_token")
    if isinstance(mask, str) and any(name in _MASK_IS_A_WORD for name in names):
        arguments["mask_token"] = AddedToken(mask, lstrip=True, normalized=False, special=True)
    return arguments

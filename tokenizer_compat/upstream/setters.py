"""Setters for `add_bos_token` and `add_eos_token` that change that token alone.

Stock's rebuild the whole post-processor from flags that may be false to it, so that asking for EOS drops BOS.
"""

from tokenizers import Tokenizer

from ..patching.patcher import Patcher
from ..pipeline import components, template
from ..pipeline.template import Edge
from . import classes, edge_tokens, flags, load_report
from .protocols import FastTokenizer


class _Flag(property):
    """One of our properties."""


def patch(patcher: Patcher, cls: type) -> None:
    """Put them on the generic class, and on each of transformers' classes above it that has its own."""
    for base in cls.__mro__:
        if base is classes.generic_base(cls) or (classes.is_stock(base) and "add_bos_token" in vars(base)):
            for edge in template.EDGES:
                if not isinstance(stock := vars(base).get(f"add_{edge}_token"), _Flag):
                    patcher.replace(base, f"add_{edge}_token", _flag(patcher, stock, edge))


def _flag(patcher: Patcher, stock: property | None, edge: Edge) -> property:
    name = f"add_{edge}_token"

    def get_plain(tokenizer: FastTokenizer) -> object:
        if name not in vars(tokenizer):
            raise AttributeError(name)
        return vars(tokenizer)[name]

    def set_flag(tokenizer: FastTokenizer, on: object) -> None:
        if patcher.is_on() and load_report.is_fixed(tokenizer) and isinstance(tokenizer._tokenizer, Tokenizer):
            before = components.read_component(tokenizer._tokenizer, "post_processor")
            after = edge_tokens.switched(tokenizer, before, edge, bool(on))
            components.write_component(tokenizer._tokenizer, "post_processor", after)
            flags.follow_post_processor(tokenizer, after)
        elif stock:
            stock.__set__(tokenizer, on)
        else:
            vars(tokenizer)[name] = on

    return _Flag(stock.fget if stock else get_plain, set_flag)

"""What is particular about some of transformers' tokenizer classes: one record for each."""

import inspect
from collections.abc import Iterable, Mapping
from types import FunctionType, MethodDescriptorType
from typing import NamedTuple

from ..patching import matrix
from ..patching.patcher import definer, without_our_wrappers
from . import stock_shapes
from .protocols import Arguments

GENERIC = "PreTrainedTokenizerFast"  # the one name of the generic class that every release knows


class BadRegex(NamedTuple):
    """A pre-tokenizer's regex that has the one text and lacks the other is known to be wrong."""

    has: str
    lacks: str
    usually: str  # the wrong one that most such files have
    right: str


class Traits(NamedTuple):
    """How one class, and each class that derives from it, differs from the generic one."""

    # Why its loads are left to stock.
    left_to_stock: str | None = None
    # Its post-processor follows its language, task or question token, and it cannot work without those tokens.
    owns_post_processor: bool = False
    # The method that builds that post-processor, which some releases forget to call, and a token that it needs.
    prefix_builder: tuple[str, str] | None = None
    # Its `save_vocabulary` writes the `_vocab` and `_merges` that it was built from.
    keeps_its_vocabulary: bool = False
    # It is byte-level, and yet upstream has it clean up on purpose in every release.
    always_cleans_up: bool = False
    # v4's class passes its own `additional_special_tokens`, and crashes on a config that has some too.
    lists_its_own_special_tokens: bool = False
    # Defaults that it needs and that its files do not record.
    own_defaults: Mapping[str, bool] = {}
    # The keys of its config that v4 applied to the pipeline.
    config_keys: tuple[str, ...] = ()
    # Defaults that v5 saves into its config, although the class never applied them.
    unapplied_defaults: Mapping[str, bool | None] = {}
    # A regex in its files that upstream overrides on purpose, as the shim does on every release.
    bad_regex: BadRegex | None = None
    # The pipeline that every release rebuilds under this very name. It is not inherited.
    shape: stock_shapes.Shape | None = None
    # On v4 it pads on the left.
    pads_left: bool = False
    # On v4 it gives type ids, and on v5 it does not.
    gives_type_ids: bool = False
    # Special tokens for which it has a default only on v5.
    defaults_that_v4_lacks: tuple[str, ...] = ()
    # It needs no file for its vocabulary.
    has_its_own_vocabulary: bool = False
    # Some supported release lacks it, so a saved folder must not name it.
    is_missing_somewhere: bool = False
    # So many model types use it that it is no evidence of any one.
    is_widely_used: bool = False


_BOS_EOS = ("add_bos_token", "add_eos_token")
_CASE = ("do_lower_case", "strip_accents")
_BERT = (*_CASE, "tokenize_chinese_chars")
_DPR = Traits(config_keys=_BERT, unapplied_defaults={"do_lower_case": False})

# By name, less "Tokenizer" and "Fast".
_TRAITS = {
    "Albert": Traits(gives_type_ids=True),
    "Bart": Traits(shape=stock_shapes.roberta),
    "Bert": Traits(config_keys=_BERT, shape=stock_shapes.bert),
    "CodeGen": Traits(shape=stock_shapes.gpt2),
    "CodeLlama": Traits(config_keys=_BOS_EOS, pads_left=True),
    "Cohere": Traits(
        config_keys=_BOS_EOS,
        pads_left=True,
        defaults_that_v4_lacks=("cls_token", "mask_token", "pad_token", "sep_token"),
    ),
    "ConvBert": Traits(
        config_keys=_BERT,
        unapplied_defaults={"do_lower_case": True, "tokenize_chinese_chars": True, "strip_accents": None},
    ),
    "Cpm": Traits(left_to_stock="it segments text with jieba before the pipeline"),
    "DistilBert": Traits(config_keys=_BERT, shape=stock_shapes.bert),
    "DPRContextEncoder": _DPR,
    "DPRQuestionEncoder": _DPR,
    "DPRReader": _DPR,
    "Electra": Traits(config_keys=_BERT),
    "Esmc": Traits(has_its_own_vocabulary=True),
    "FNet": Traits(defaults_that_v4_lacks=("bos_token", "eos_token")),
    "Funnel": Traits(config_keys=_BERT, gives_type_ids=True),
    "Gemma": Traits(
        config_keys=_BOS_EOS, pads_left=True, defaults_that_v4_lacks=("mask_token",), shape=stock_shapes.gemma
    ),
    "GPT2": Traits(shape=stock_shapes.gpt2, is_widely_used=True),
    "GPTNeoX": Traits(config_keys=_BOS_EOS, defaults_that_v4_lacks=("pad_token",)),
    "Herbert": Traits(gives_type_ids=True),
    "LayoutLM": Traits(config_keys=_BERT),
    "LayoutLMv2": Traits(config_keys=_CASE, shape=stock_shapes.bert),
    "LayoutLMv3": Traits(own_defaults={"add_prefix_space": True}, shape=stock_shapes.roberta),  # its words come split
    "Llama": Traits(config_keys=_BOS_EOS, pads_left=True),
    "Luke": Traits(always_cleans_up=True),
    "Lxmert": Traits(config_keys=_BERT),
    "MBart": Traits(owns_post_processor=True),
    "MBart50": Traits(owns_post_processor=True),
    "MLuke": Traits(left_to_stock="it shifts ids by an offset of its own"),
    "MobileBert": Traits(config_keys=_BERT),
    "MPNet": Traits(config_keys=_CASE),
    "Nllb": Traits(owns_post_processor=True),
    "Qwen2": Traits(shape=stock_shapes.qwen2),
    "Qwen3_5": Traits(
        bad_regex=BadRegex(
            has=r"\p{L}", lacks=r"\p{M}", usually=stock_shapes.QWEN2_REGEX, right=stock_shapes.QWEN3_5_REGEX
        ),
        shape=stock_shapes.qwen3_5,
        is_missing_somewhere=True,
    ),
    "Realm": Traits(config_keys=_BERT),
    "RemBert": Traits(gives_type_ids=True),
    "RetriBert": Traits(config_keys=_BERT),
    "Roberta": Traits(shape=stock_shapes.roberta),
    "RoFormer": Traits(left_to_stock="its pre-tokenizer is Python code, which no file can hold", gives_type_ids=True),
    "SeamlessM4T": Traits(owns_post_processor=True),
    "Siglip2": Traits(own_defaults={"do_lower_case": True}),
    "Splinter": Traits(
        config_keys=_CASE, owns_post_processor=True, lists_its_own_special_tokens=True, gives_type_ids=True
    ),
    "SqueezeBert": Traits(config_keys=_BERT),
    "Whisper": Traits(
        owns_post_processor=True,
        prefix_builder=("set_prefix_tokens", "<|startoftranscript|>"),
        keeps_its_vocabulary=True,
        shape=stock_shapes.gpt2,
    ),
    "XLNet": Traits(pads_left=True, gives_type_ids=True),
}

# What a class can define and still be replaced by config keys.
_NO_BEHAVIOUR = {
    *("add_bos_token", "add_eos_token", "update_post_processor", "mask_token", "do_lower_case"),
    *("model", "model_input_names", "padding_side", "truncation_side", "prefix_tokens", "cls_token_type_id"),
    *("pretrained_vocab_files_map", "slow_tokenizer_class", "vocab_files_names", "can_save_slow_tokenizer"),
    *("save_vocabulary", "convert_from_spm_model", "build_inputs_with_special_tokens", "get_special_tokens_mask"),
    *("create_token_type_ids_from_sequences", "_special_token_mask"),
    # Where a class has nothing else, these only assert that add_prefix_space is set for words that come split.
    *("_encode_plus", "_batch_encode_plus"),
}


def traits(cls: type) -> Traits:
    """Return the traits of a class, with those of its bases."""
    return named(*lineage(cls))


def named(*names: str) -> Traits:
    """Return the traits of the classes with these names. Where two have the same trait, the first wins."""
    found = [_TRAITS.get(plain_name(name).removesuffix("Tokenizer"), Traits()) for name in names]
    return Traits._make(_first_set(values) for values in zip(*found, Traits(), strict=True))


def bad_regexes() -> list[BadRegex]:
    return [each.bad_regex for each in _TRAITS.values() if each.bad_regex]


def forced_for(model_type: str | None) -> str:
    """Return the class that some release builds for this model type whatever the config names, or ""."""
    return matrix.read()["forced_classes"].get(model_type or "", "")


def on_v4_for(model_type: str | None) -> str | None:
    """Return the class that v4 has for a model type, where v5 has another."""
    return next((name for name, types in matrix.read()["v4_classes"].items() if model_type in types), None)


def plain_name(name: str) -> str:
    return name.removesuffix("Fast")


def is_generic(name: str) -> bool:
    return plain_name(name) in ("PreTrainedTokenizer", "TokenizersBackend")


def is_stock(cls: type) -> bool:
    return cls.__module__.startswith("transformers.")


def is_unpatched(cls: type, name: str) -> bool:
    """Whether a method is the one that its class was written with, apart from the shim's own wrappers."""
    owner = definer(cls, name)
    found = without_our_wrappers(getattr(owner, name))
    is_own_function = type(found) is FunctionType and found.__globals__.get("__name__") == owner.__module__
    return is_own_function or type(found) is MethodDescriptorType


def lineage(cls: type) -> list[str]:
    """Return the plain names of transformers' own classes among `cls` and its bases, the nearest first."""
    return [plain_name(base.__name__) for base in cls.__mro__ if is_stock(base)]


def generic_base(cls: type) -> type:
    """Return the generic class from which a fast tokenizer's class derives."""
    return next(base for base in cls.__mro__ if is_stock(base) and is_generic(base.__name__))


def own_behaviour(cls: type) -> list[str]:
    """Return the methods that would be lost if the generic class took the place of `cls`."""
    own = (base for base in cls.__mro__ if base not in generic_base(cls).__mro__)
    return sorted({name for base in own for name in vars(base) if not name.startswith("__")} - _NO_BEHAVIOUR)


def defaults(cls: type) -> Arguments:
    """Return the default of each argument that the class, or one of its bases, names."""
    found: Arguments = {}
    for base in reversed(cls.__mro__[:-1]):
        if "__init__" in vars(base):
            parameters = inspect.signature(vars(base)["__init__"]).parameters.values()
            found |= {each.name: each.default for each in parameters if each.default is not each.empty}
    return found


def _first_set(values: Iterable[object]) -> object:
    *own, default = values
    return next(filter(None, own), default)

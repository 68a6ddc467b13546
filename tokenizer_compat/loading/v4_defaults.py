"""The settings that no file records, as the class that v4 would have built has them."""

import sys

from tokenizers import Tokenizer

from ..pipeline import components, template
from ..pipeline.changes import change
from ..upstream import classes
from ..upstream.protocols import Arguments, FastTokenizer
from .load import Load

_TYPE_IDS = "token_type_ids"
_NAMES = ("bos_token", "eos_token", "unk_token", "sep_token", "pad_token", "cls_token", "mask_token")


def special_tokens(load: Load, backend: Tokenizer, arguments: Arguments) -> Arguments:
    """Return the arguments for the generic class, with v4's default special tokens in the place of the class's."""
    given = load.config | load.special_tokens_map | load.caller_arguments
    if not classes.is_stock(load.cls) or (v4_class := _class_named(load)) is None:
        return arguments
    later = classes.named(load.v4_class_name).defaults_that_v4_lacks
    on_v4 = {key: token for key, token in classes.defaults(v4_class).items() if key not in later}
    special = {token.content for token in backend.get_added_tokens_decoder().values() if token.special}
    arguments = dict(arguments)
    for key in (key for key in _NAMES if key not in given):
        own, right = arguments.get(key), on_v4.get(key)
        if right and str(right) != str(own) and backend.token_to_id(str(right)) is not None:
            arguments[key] = right
            load.changes.append(change("setting", key, str(own), str(right)))
        elif own and not right and str(own) not in special and backend.token_to_id(str(own)) is not None:
            del arguments[key]  # one that the file makes special anyway does no harm, and programs may use it
            load.changes.append(change("setting", key, f"makes {own} special", "None", f"a {own} b"))
    return arguments


def settle(load: Load, tokenizer: FastTokenizer) -> None:
    """Set the padding side and the type ids, unless the call or a file has."""
    if not classes.is_stock(load.cls):
        return
    side = "left" if classes.named(load.v4_class_name).pads_left else "right"
    is_known = _class_named(load) is not None and load.v4_class_name != load.cls.__name__
    if is_known and "padding_side" not in tokenizer.init_kwargs and tokenizer.padding_side != side:
        load.changes.append(change("setting", "padding_side", tokenizer.padding_side, side))
        tokenizer.padding_side = tokenizer.init_kwargs["padding_side"] = side
    first, *rest = names = tokenizer.model_input_names
    if "model_input_names" not in tokenizer.init_kwargs and _TYPE_IDS not in names and _needs_type_ids(load, tokenizer):
        tokenizer.model_input_names = tokenizer.init_kwargs["model_input_names"] = [first, _TYPE_IDS, *rest]
        load.changes.append(change("setting", "model_input_names", f"no {_TYPE_IDS}", _TYPE_IDS))


def _class_named(load: Load) -> type | None:
    """Return this release's class under the name of the one that v4 would have built."""
    name = load.v4_class_name
    found = load.cls if name == load.cls.__name__ else getattr(sys.modules["transformers"], name, None)
    return classes.generic_base(load.cls) if classes.is_generic(name) else found


def _needs_type_ids(load: Load, tokenizer: FastTokenizer) -> bool:
    """Whether v4 gives type ids, to an encoder that has embeddings for them. A causal model would crash on them."""
    post_processor = components.read_component(tokenizer._tokenizer, "post_processor")
    pair = template.as_template(post_processor)[1]["pair"]
    if not any(piece["SpecialToken"]["type_id"] for piece in pair if "SpecialToken" in piece):
        return False
    if classes.named(load.v4_class_name).gives_type_ids:
        return bool(_type_embeddings(load, unknown=2) > 1)
    v4_names = getattr(_class_named(load), "model_input_names", ())
    if not classes.is_generic(load.v4_class_name) and _TYPE_IDS not in v4_names:
        return False
    if load.model_type is None:  # with no model at hand, BERT's template is the evidence
        return "[CLS]" in template.edge_tokens(post_processor, "bos")
    return bool(_type_embeddings(load, unknown=0) > 1)


def _type_embeddings(load: Load, unknown: int) -> int:
    """Return how many type embeddings the model has, by its config.json or by the default for its type."""
    config = load.model_config
    if config.get("is_decoder"):
        return 0
    if "type_vocab_size" in config:
        return int(config["type_vocab_size"] or 0)
    known = sys.modules["transformers"].CONFIG_MAPPING
    default = classes.defaults(known[load.model_type]).get("type_vocab_size") if load.model_type in known else None
    return default if isinstance(default, int) else unknown

"""Brings back the methods, properties and arguments that v5 removed or ignores.

A module that imports transformers is imported only with its seam. This one may be reached before all the others.
"""

from types import ModuleType

from ..patching.patcher import Patcher
from ..upstream import clean_up, unpickling
from ..v4 import arguments, special_tokens
from ..v4.restoring import Computed, restore


def attach(patcher: Patcher, module: ModuleType) -> None:
    if hasattr(module, "AutoTokenizer"):
        patcher.wrap(module.AutoTokenizer, "from_pretrained", arguments.auto_from_pretrained)
        patcher.wrap(module, "get_tokenizer_config", arguments.get_tokenizer_config)
    elif hasattr(module, "SLOW_TO_FAST_CONVERTERS"):
        patcher.wrap(module.SentencePieceExtractor, "extract", arguments.extract)
    elif hasattr(module, "PreTrainedTokenizerFast"):
        _attach_to_fast_class(patcher, module.PreTrainedTokenizerFast)
    elif hasattr(module, "PreTrainedTokenizer"):
        patcher.wrap(module.PreTrainedTokenizer, "_decode", arguments.python_decode)
    else:
        _attach_to_base(patcher, module.PreTrainedTokenizerBase, module.BatchEncoding)


def _attach_to_base(patcher: Patcher, base: type, batch_encoding: type) -> None:
    from ..v4 import from_ids, methods, routing

    restore(patcher, batch_encoding, methods.words)
    restore(
        patcher,
        base,
        methods.encode_plus,
        methods.batch_encode_plus,
        methods._batch_encode_plus,
        methods._call_one,
        methods.as_target_tokenizer,
        methods.prepare_seq2seq_batch,
        from_ids.prepare_for_model,
        from_ids.truncate_sequences,
        from_ids.build_inputs_with_special_tokens,
        from_ids.create_token_type_ids_from_sequences,
        special_tokens.sanitize_special_tokens,
        clean_up_tokenization=staticmethod(clean_up.cleaned),
        additional_special_tokens=special_tokens.additional_special_tokens,
        additional_special_tokens_ids=special_tokens.additional_special_tokens_ids,
        all_special_tokens_extended=Computed(special_tokens.all_special_tokens_extended),
        special_tokens_map_extended=Computed(special_tokens.special_tokens_map_extended),
    )
    patcher.wrap(base, "add_special_tokens", special_tokens.add_special_tokens)
    patcher.wrap(base, "get_special_tokens_mask", from_ids.get_special_tokens_mask)
    patcher.wrap(base, "decode", arguments.decode)
    patcher.wrap(base, "batch_decode", routing.batch_decode)
    for name in vars(base).keys() & {"from_pretrained", "push_to_hub", "save_pretrained"}:
        patcher.wrap(base, name, arguments.hub_call)


def _attach_to_fast_class(patcher: Patcher, fast_class: type) -> None:
    from ..v4 import pickles, prefix_space, saved_vocabulary

    restore(patcher, fast_class, prefix_space.prepare_for_tokenization)
    patcher.wrap(fast_class, "_encode_plus", prefix_space.encode_plus)
    patcher.wrap(fast_class, "save_vocabulary", saved_vocabulary.save_vocabulary)
    unpickling.listen(patcher, fast_class, pickles.update_state)

"""The order of the positional arguments of v4's constructors, for each class that v5 has as a fast one.

Each has one line for its Python class and one for its fast class, where v4 had them. A special token's name is short of
its "_token". A class that is not here has those of its nearest base. tests/v4/test_surface.py checks them against v4.
"""

_SPECIAL_TOKENS = ("bos", "cls", "eos", "mask", "pad", "sep", "unk")

_ORDERS = {
    "Albert": (
        "vocab_file do_lower_case remove_space keep_accents bos eos unk sep pad cls mask sp_model_kwargs",
        "vocab_file tokenizer_file do_lower_case remove_space keep_accents bos eos unk sep pad cls mask",
    ),
    "Barthez": (
        "vocab_file bos eos sep cls unk pad mask sp_model_kwargs",
        "vocab_file tokenizer_file bos eos sep cls unk pad mask",
    ),
    "Bert": (
        "vocab_file do_lower_case do_basic_tokenize never_split unk sep pad cls mask tokenize_chinese_chars "
        "strip_accents clean_up_tokenization_spaces",
        "vocab_file tokenizer_file do_lower_case unk sep pad cls mask tokenize_chinese_chars strip_accents",
    ),
    "BigBird": (
        "vocab_file unk bos eos pad sep mask cls sp_model_kwargs",
        "vocab_file tokenizer_file unk bos eos pad sep mask cls",
    ),
    "Blenderbot": (
        "vocab_file merges_file errors bos eos sep cls unk pad mask add_prefix_space",
        "vocab_file merges_file tokenizer_file errors bos eos sep cls unk pad mask add_prefix_space trim_offsets",
    ),
    "CLIP": (
        "vocab_file merges_file errors unk bos eos pad",
        "vocab_file merges_file tokenizer_file unk bos eos pad",
    ),
    "Camembert": (
        "vocab_file bos eos sep cls unk pad mask additional_special_tokens sp_model_kwargs",
        "vocab_file tokenizer_file bos eos sep cls unk pad mask additional_special_tokens",
    ),
    "CodeGen": (
        "vocab_file merges_file errors unk bos eos pad add_prefix_space add_bos_token return_token_type_ids",
        "vocab_file merges_file tokenizer_file unk bos eos add_prefix_space return_token_type_ids",
    ),
    "CodeLlama": (
        "vocab_file unk bos eos prefix_token middle_token suffix_token eot_token fill_token suffix_first "
        "sp_model_kwargs add_bos_token add_eos_token clean_up_tokenization_spaces additional_special_tokens "
        "use_default_system_prompt",
        "vocab_file tokenizer_file clean_up_tokenization_spaces unk bos eos prefix_token middle_token suffix_token "
        "eot_token fill_token additional_special_tokens add_bos_token add_eos_token use_default_system_prompt",
    ),
    "Cohere": (
        "vocab_file merges_file tokenizer_file clean_up_tokenization_spaces unk bos eos add_bos_token add_eos_token "
        "use_default_system_prompt add_prefix_space",
    ),
    "DPRReader": (
        "vocab_file do_lower_case do_basic_tokenize never_split unk sep pad cls mask tokenize_chinese_chars "
        "strip_accents clean_up_tokenization_spaces",
        "vocab_file tokenizer_file do_lower_case unk sep pad cls mask tokenize_chinese_chars strip_accents",
    ),
    "Deberta": (
        "vocab_file merges_file errors bos eos sep cls unk pad mask add_prefix_space add_bos_token",
        "vocab_file merges_file tokenizer_file errors bos eos sep cls unk pad mask add_prefix_space",
    ),
    "DebertaV2": (
        "vocab_file do_lower_case split_by_punct bos eos unk sep pad cls mask sp_model_kwargs",
        "vocab_file tokenizer_file do_lower_case split_by_punct bos eos unk sep pad cls mask",
    ),
    "FNet": (
        "vocab_file do_lower_case remove_space keep_accents unk sep pad cls mask sp_model_kwargs",
        "vocab_file tokenizer_file do_lower_case remove_space keep_accents unk sep pad cls mask",
    ),
    "Funnel": (
        "vocab_file do_lower_case do_basic_tokenize never_split unk sep pad cls mask bos eos tokenize_chinese_chars "
        "strip_accents clean_up_tokenization_spaces",
        "vocab_file tokenizer_file do_lower_case unk sep pad cls mask bos eos clean_text tokenize_chinese_chars "
        "strip_accents wordpieces_prefix",
    ),
    "GPT2": (
        "vocab_file merges_file errors unk bos eos pad add_prefix_space add_bos_token",
        "vocab_file merges_file tokenizer_file unk bos eos add_prefix_space",
    ),
    "GPTNeoX": ("vocab_file merges_file tokenizer_file unk bos eos pad add_bos_token add_eos_token add_prefix_space",),
    "Gemma": (
        "vocab_file unk bos eos pad sp_model_kwargs add_bos_token add_eos_token clean_up_tokenization_spaces "
        "use_default_system_prompt spaces_between_special_tokens",
        "vocab_file tokenizer_file clean_up_tokenization_spaces unk bos eos pad add_bos_token add_eos_token",
    ),
    "Herbert": (
        "vocab_file merges_file tokenizer_file cls unk pad mask sep bos do_lowercase_and_remove_accent "
        "additional_special_tokens lang2id id2lang",
        "vocab_file merges_file tokenizer_file cls unk pad mask sep",
    ),
    "LayoutLMv2": (
        "vocab_file do_lower_case do_basic_tokenize never_split unk sep pad cls mask cls_token_box sep_token_box "
        "pad_token_box pad_token_label only_label_first_subword tokenize_chinese_chars strip_accents model_max_length "
        "additional_special_tokens",
        "vocab_file tokenizer_file do_lower_case unk sep pad cls mask cls_token_box sep_token_box pad_token_box "
        "pad_token_label only_label_first_subword tokenize_chinese_chars strip_accents",
    ),
    "LayoutLMv3": (
        "vocab_file merges_file errors bos eos sep cls unk pad mask add_prefix_space cls_token_box sep_token_box "
        "pad_token_box pad_token_label only_label_first_subword",
        "vocab_file merges_file tokenizer_file errors bos eos sep cls unk pad mask add_prefix_space trim_offsets "
        "cls_token_box sep_token_box pad_token_box pad_token_label only_label_first_subword",
    ),
    "LayoutXLM": (
        "vocab_file bos eos sep cls unk pad mask cls_token_box sep_token_box pad_token_box pad_token_label "
        "only_label_first_subword sp_model_kwargs",
        "vocab_file tokenizer_file bos eos sep cls unk pad mask cls_token_box sep_token_box pad_token_box "
        "pad_token_label only_label_first_subword",
    ),
    "Llama": (
        "vocab_file unk bos eos pad sp_model_kwargs add_bos_token add_eos_token clean_up_tokenization_spaces "
        "use_default_system_prompt spaces_between_special_tokens legacy add_prefix_space",
        "vocab_file tokenizer_file clean_up_tokenization_spaces unk bos eos add_bos_token add_eos_token "
        "use_default_system_prompt legacy add_prefix_space",
    ),
    "Luke": (
        "vocab_file merges_file entity_vocab_file task max_entity_length max_mention_length entity_token_1 "
        "entity_token_2 entity_unk_token entity_pad_token entity_mask_token entity_mask2_token errors bos eos sep cls "
        "unk pad mask add_prefix_space",
    ),
    "MBart50": (
        "vocab_file src_lang tgt_lang eos sep cls unk pad mask sp_model_kwargs",
        "vocab_file src_lang tgt_lang tokenizer_file eos sep cls unk pad mask",
    ),
    "MBart": (
        "vocab_file bos eos sep cls unk pad mask tokenizer_file src_lang tgt_lang sp_model_kwargs "
        "additional_special_tokens",
        "vocab_file tokenizer_file bos eos sep cls unk pad mask src_lang tgt_lang additional_special_tokens",
    ),
    "MLuke": (
        "vocab_file entity_vocab_file bos eos sep cls unk pad mask task max_entity_length max_mention_length "
        "entity_token_1 entity_token_2 entity_unk_token entity_pad_token entity_mask_token entity_mask2_token "
        "sp_model_kwargs",
    ),
    "MPNet": (
        "vocab_file do_lower_case do_basic_tokenize never_split bos eos sep cls unk pad mask tokenize_chinese_chars "
        "strip_accents clean_up_tokenization_spaces",
        "vocab_file tokenizer_file do_lower_case bos eos sep cls unk pad mask tokenize_chinese_chars strip_accents",
    ),
    "MarkupLM": (
        "vocab_file merges_file tags_dict errors bos eos sep cls unk pad mask add_prefix_space max_depth max_width "
        "pad_width pad_token_label only_label_first_subword",
        "vocab_file merges_file tags_dict tokenizer_file errors bos eos sep cls unk pad mask add_prefix_space "
        "max_depth max_width pad_width pad_token_label only_label_first_subword trim_offsets",
    ),
    "Nllb": (
        "vocab_file bos eos sep cls unk pad mask tokenizer_file src_lang tgt_lang sp_model_kwargs "
        "additional_special_tokens legacy_behaviour",
        "vocab_file tokenizer_file bos eos sep cls unk pad mask src_lang tgt_lang additional_special_tokens "
        "legacy_behaviour",
    ),
    "Nougat": ("vocab_file tokenizer_file clean_up_tokenization_spaces unk bos eos pad",),
    "OpenAIGPT": (
        "vocab_file merges_file unk",
        "vocab_file merges_file tokenizer_file unk",
    ),
    "Pegasus": (
        "vocab_file pad eos unk mask mask_token_sent additional_special_tokens offset sp_model_kwargs",
        "vocab_file tokenizer_file pad eos unk mask mask_token_sent additional_special_tokens offset",
    ),
    "Qwen2": (
        "vocab_file merges_file errors unk bos eos pad clean_up_tokenization_spaces split_special_tokens",
        "vocab_file merges_file tokenizer_file unk bos eos pad",
    ),
    "Reformer": (
        "vocab_file eos unk additional_special_tokens sp_model_kwargs",
        "vocab_file tokenizer_file eos unk additional_special_tokens",
    ),
    "RemBert": (
        "vocab_file do_lower_case remove_space keep_accents bos eos unk sep pad cls mask",
        "vocab_file tokenizer_file do_lower_case remove_space keep_accents bos eos unk sep pad cls mask",
    ),
    "RoFormer": (
        "vocab_file do_lower_case do_basic_tokenize never_split unk sep pad cls mask tokenize_chinese_chars "
        "strip_accents",
        "vocab_file tokenizer_file do_lower_case unk sep pad cls mask tokenize_chinese_chars strip_accents",
    ),
    "Roberta": (
        "vocab_file merges_file errors bos eos sep cls unk pad mask add_prefix_space",
        "vocab_file merges_file tokenizer_file errors bos eos sep cls unk pad mask add_prefix_space trim_offsets",
    ),
    "SeamlessM4T": (
        "vocab_file bos eos sep cls unk pad tokenizer_file src_lang tgt_lang sp_model_kwargs "
        "additional_special_tokens add_prefix_space",
        "vocab_file tokenizer_file bos eos sep cls unk pad src_lang tgt_lang additional_special_tokens",
    ),
    "Splinter": (
        "vocab_file do_lower_case do_basic_tokenize never_split unk sep pad cls mask question_token "
        "tokenize_chinese_chars strip_accents",
        "vocab_file tokenizer_file do_lower_case unk sep pad cls mask question_token tokenize_chinese_chars "
        "strip_accents",
    ),
    "T5": (
        "vocab_file eos unk pad extra_ids additional_special_tokens sp_model_kwargs legacy add_prefix_space",
        "vocab_file tokenizer_file eos unk pad extra_ids additional_special_tokens add_prefix_space",
    ),
    "Udop": (
        "vocab_file eos unk sep pad sep_token_box pad_token_box pad_token_label only_label_first_subword "
        "additional_special_tokens sp_model_kwargs legacy add_prefix_space",
        "vocab_file tokenizer_file eos sep unk pad sep_token_box pad_token_box pad_token_label "
        "only_label_first_subword additional_special_tokens",
    ),
    "Whisper": (
        "vocab_file merges_file normalizer_file errors unk bos eos pad add_prefix_space language task "
        "predict_timestamps",
        "vocab_file merges_file normalizer_file tokenizer_file unk bos eos add_prefix_space language task "
        "predict_timestamps",
    ),
    "XGLM": (
        "vocab_file bos eos sep cls unk pad sp_model_kwargs",
        "vocab_file tokenizer_file bos eos sep cls unk pad",
    ),
    "XLMRoberta": (
        "vocab_file bos eos sep cls unk pad mask sp_model_kwargs",
        "vocab_file tokenizer_file bos eos sep cls unk pad mask",
    ),
    "XLNet": (
        "vocab_file do_lower_case remove_space keep_accents bos eos unk sep pad cls mask additional_special_tokens "
        "sp_model_kwargs",
        "vocab_file tokenizer_file do_lower_case remove_space keep_accents bos eos unk sep pad cls mask "
        "additional_special_tokens",
    ),
}


def of(lineage: list[str]) -> list[list[str]]:
    """Return the lists of argument names for a class, given its plain name and those of its bases."""
    found = next(filter(None, (_ORDERS.get(name.removesuffix("Tokenizer")) for name in lineage)), ())
    return [[f"{name}_token" if name in _SPECIAL_TOKENS else name for name in line.split()] for line in found]

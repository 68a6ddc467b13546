"""Where v5 keeps what v4's tokenizer modules had. A model's name stands for `models.NAME.tokenization_NAME`."""

_BASE, _PYTHON = "tokenization_utils_base", "tokenization_python"
_FAST, _CONVERTERS = "tokenization_utils_tokenizers", "convert_slow_tokenizer"
_BERT_LEGACY = "models.bert.tokenization_bert_legacy"

# The models that had a second module, `tokenization_NAME_fast`. v5 has one module, and one class, for both.
WITH_FAST_MODULE = (
    "albert bart barthez bert big_bird blenderbot blenderbot_small bloom camembert clip code_llama codegen cohere "
    "convbert deberta deberta_v2 distilbert electra fnet funnel gemma gpt2 gpt_neox herbert layoutlm layoutlmv2 "
    "layoutlmv3 layoutxlm led llama longformer lxmert markuplm mbart mbart50 mobilebert mpnet mt5 mvp nllb nougat "
    "openai parakeet pegasus qwen2 reformer rembert roberta roformer seamless_m4t splinter squeezebert t5 udop whisper "
    "xglm xlm_roberta xlnet"
).split()

# The models whose class v5 replaced with another model's, or derives from it: the class, that model, and its class.
BORROWED = {
    "bart": ("BartTokenizer", "roberta", "RobertaTokenizer"),
    "bloom": ("BloomTokenizer", _FAST, "PreTrainedTokenizerFast"),
    "convbert": ("ConvBertTokenizer", "bert", "BertTokenizer"),
    "electra": ("ElectraTokenizer", "bert", "BertTokenizer"),
    "fnet": ("FNetTokenizer", "albert", "AlbertTokenizer"),
    "layoutlm": ("LayoutLMTokenizer", "bert", "BertTokenizer"),
    "led": ("LEDTokenizer", "roberta", "RobertaTokenizer"),
    "longformer": ("LongformerTokenizer", "roberta", "RobertaTokenizer"),
    "lxmert": ("LxmertTokenizer", "bert", "BertTokenizer"),
    "mobilebert": ("MobileBertTokenizer", "bert", "BertTokenizer"),
    "mt5": ("MT5Tokenizer", "t5", "T5Tokenizer"),
    "mvp": ("MvpTokenizer", "roberta", "RobertaTokenizer"),
    "squeezebert": ("SqueezeBertTokenizer", "bert", "BertTokenizer"),
}

_WORDPIECE = (
    "bert convbert distilbert electra funnel layoutlm layoutlmv2 lxmert mobilebert mpnet roformer splinter squeezebert"
)
_BYTE_LEVEL = (
    "bart blenderbot clip codegen deberta gpt2 layoutlmv3 led longformer luke markuplm mvp qwen2 roberta whisper"
)
_SENTENCEPIECE = (
    "albert bartpho fnet gemma llama mbart mbart50 nllb pegasus seamless_m4t t5 udop xglm xlm_roberta reformer rembert"
)
_EVERY_MODEL = " ".join([*WITH_FAST_MODULE, "bartpho", "luke"])
_UTILS = "tokenization_utils tokenization_utils_sentencepiece"  # the second is what some releases make of the first
_UTILS_FAST = f"tokenization_utils_fast {_FAST}"

# Names, the module that has them now, and the modules of v4 that had them.
NAMES = (
    ("BasicTokenizer whitespace_tokenize", _BERT_LEGACY, f"{_WORDPIECE} clip herbert openai"),
    ("WordpieceTokenizer load_vocab", _BERT_LEGACY, _WORDPIECE),
    ("bytes_to_unicode", _CONVERTERS, _BYTE_LEVEL),
    ("get_pairs", "ctrl", f"{_BYTE_LEVEL} herbert openai"),
    ("replace_unicode_punct remove_non_printing_char", "xlm", "herbert"),
    ("SPIECE_UNDERLINE", "utils", _SENTENCEPIECE),
    ("MistralConverter", "integrations.mistral.tokenizer", _CONVERTERS),
    ("PreTrainedTokenizerFast", _FAST, f"{_EVERY_MODEL} auto"),
    ("AddedToken BatchEncoding PreTrainedTokenizer", _PYTHON, _EVERY_MODEL),
    ("_is_control _is_punctuation _is_whitespace", _PYTHON, f"{_UTILS} {_WORDPIECE} deberta_v2"),
    (
        "ADDED_TOKENS_FILE ExtensionsTrie SPECIAL_TOKENS_MAP_FILE TOKENIZER_CONFIG_FILE Trie _is_end_of_word "
        "_is_start_of_word _insert_one_token_to_ordered_list",
        _PYTHON,
        _UTILS,
    ),
    (
        "BatchEncoding ENCODE_KWARGS_DOCSTRING ENCODE_PLUS_ADDITIONAL_KWARGS_DOCSTRING EncodedInput EncodedInputPair "
        "PaddingStrategy PreTokenizedInput PreTokenizedInputPair PreTrainedTokenizerBase TensorType TextInput "
        "TextInputPair TruncationStrategy",
        _BASE,
        f"{_UTILS} {_UTILS_FAST}",
    ),
    ("PreTrainedTokenizer", _PYTHON, _UTILS_FAST),
    ("convert_slow_tokenizer", _CONVERTERS, _UTILS_FAST),
    ("SpecialTokensMixin", "tokenizer_compat.v4.special_tokens_mixin", f"{_BASE} {_UTILS_FAST}"),
)

# What `from transformers import NAME` gave, besides the classes of BORROWED.
TOP_LEVEL = {
    "BasicTokenizer": "bert",
    "WordpieceTokenizer": "bert",
    "SpecialTokensMixin": _BASE,
    "MistralCommonTokenizer": "tokenization_mistral_common",
}

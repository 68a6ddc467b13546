"""As upstream: each library's tokenizer is built from the config's JSON and list of names, with the real libraries."""

import llguidance


class XGrammarMatcherFactory:
    def __init__(self, guided_decoding_config, vocab_size_padded, max_num_draft_tokens=0):
        from xgrammar import TokenizerInfo

        config = guided_decoding_config
        found = TokenizerInfo._detect_metadata_from_hf(config.tokenizer_str)
        self.built = TokenizerInfo(
            config.encoded_vocab, vocab_size=vocab_size_padded, stop_token_ids=config.stop_token_ids, **found
        )


class LLGuidanceMatcherFactory:
    def __init__(self, guided_decoding_config, vocab_size_padded):
        config = guided_decoding_config
        (end,) = config.stop_token_ids
        self.built = llguidance.LLTokenizer(config.tokenizer_str, n_vocab=vocab_size_padded, eos_token=end)

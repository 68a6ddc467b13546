"""A load with the fixes on, from top to bottom. Each step runs only if its fix is on."""

from tokenizers import Tokenizer

from ..encoding import seam as encoding_seam
from ..pipeline.changes import change
from ..upstream import clean_up, config_file, extra_tokens, flags, setters, source_files
from ..upstream.protocols import Arguments, FastTokenizer
from ..vocabulary import added_tokens
from . import announcements, evidence, from_file, from_sentencepiece, no_vocabulary, v4_defaults
from .load import Load, current


def run(load: Load) -> FastTokenizer:
    """Return the tokenizer, and note in `load` how it differs from stock's."""
    with current.set(load):
        _before_the_build(load)
        tokenizer = from_file.build(load) if "tokenizer_json" in load.fixes else load.build()
        if tokenizer is not False:  # type: ignore[comparison-overlap]  # how v4 reports some failures
            if isinstance(getattr(tokenizer, "_tokenizer", None), Tokenizer):
                _after_the_build(load, tokenizer)
            load.record_on(tokenizer)
    return tokenizer


def _before_the_build(load: Load) -> None:
    if "json_files" in load.fixes:
        load.caller_arguments = config_file.as_meant(load.caller_arguments, "from_pretrained")
        load.stock_arguments = dict(load.caller_arguments)
    if "v5_folders" in load.fixes:
        _read_v5s_extra_tokens(load)
    if "bos_eos" in load.fixes:
        setters.patch(load.fixes["bos_eos"], load.cls)
    if "vocabulary_sources" in load.fixes:
        no_vocabulary.refuse(load)
        load.sentencepiece = from_sentencepiece.read(load)
        from_sentencepiece.prepare(load)


def _after_the_build(load: Load, tokenizer: FastTokenizer) -> None:
    if load.sentencepiece:
        from_sentencepiece.settle(load, tokenizer, load.sentencepiece)
    if "load_defaults" in load.fixes:
        v4_defaults.settle(load, tokenizer)
    if "vocabulary_files" in load.fixes:
        source_files.remember(tokenizer, load.files, load.folder)
    if "bos_eos" in load.fixes:
        _keep_to_one_bos(load, tokenizer)
    if "clean_up" in load.fixes:
        _switch_off_inherited_clean_up(load, tokenizer)
    if "added_tokens" in load.fixes:
        _mend_added_tokens(load, tokenizer)
    if "tokenizer_json" in load.fixes:
        from_file.hand_to_other_library(tokenizer)
    if "fast_decode" in load.fixes:
        from ..decoding import table  # only there is the extension known to exist

        table.make(tokenizer._tokenizer, table.AFTER_A_LOAD)  # now, so that no decode has to


def _read_v5s_extra_tokens(load: Load) -> None:
    if isinstance(load.config.get("extra_special_tokens"), list) or load.config.get("model_specific_special_tokens"):
        as_v4: Arguments = {"extra_special_tokens": {}, **extra_tokens.read(load.config).for_v4()}
        load.stock_arguments = as_v4 | load.stock_arguments


def _keep_to_one_bos(load: Load, tokenizer: FastTokenizer) -> None:
    if tokenizer.init_kwargs.get(flags.NO_SECOND_BOS) and not load.left_to_stock:
        encoding_seam.keep_to_one_bos(tokenizer)
        if not any(each["component"] == "post_processor" for each in load.changes):
            example = f"{tokenizer.bos_token}Hello"
            doubled = change("second_bos", "post_processor", "a second BOS", "one BOS", example)
            load.changes.append(evidence.of_second_bos(doubled, tokenizer._tokenizer))


def _switch_off_inherited_clean_up(load: Load, tokenizer: FastTokenizer) -> None:
    given = load.caller_arguments
    is_asked_for = given.get(clean_up.FLAG) or (load.config | given).get(clean_up.BPE_FLAG)
    if not is_asked_for and clean_up.deletes_real_spaces(tokenizer):
        setattr(tokenizer, clean_up.FLAG, False)
        off = change("setting", clean_up.FLAG, "deletes spaces", "off", "if n != 0 : say 'more' .")
        load.changes.append(evidence.of_clean_up(off))


def _mend_added_tokens(load: Load, tokenizer: FastTokenizer) -> None:
    stocks_decoder = tokenizer._tokenizer.decoder
    mended = added_tokens.mend(tokenizer._tokenizer)
    if mended.example is not None:
        spelled = change("added_token_text", "decoder", "corrupts added tokens", "spells them out", mended.example)
        load.changes.append(evidence.of_added_token(spelled, tokenizer._tokenizer, stocks_decoder))
    if mended.shared:
        announcements.warn_once(load, added_tokens.shared_ids_message(mended.shared))

"""Which fault of compat_matrix.toml explains each difference between a process with the package and one without."""

from fnmatch import fnmatchcase

RESULTS = ("value", "arguments")  # of a step. Its arguments may hold what an earlier step returned.
ON_TEXT = "calls/* bad_calls/* results/* decoding/* chats/* copies/unpickled copies/shallow additions/* others/*"
REMOVED = "others/*encode_plus others/prepare_* others/*_sequences others/*_special_tokens others/as_* others/clean_*"

# A fault, the checkpoints and the steps on which it shows, and what of them may differ.
EXPLAINED = [
    ("pre_tokenizer_replaced", "smollm2", ON_TEXT, RESULTS),
    ("llama_2_spaces", "sentencepiece", ON_TEXT, RESULTS),
    ("normalizer_dropped", "t5", ON_TEXT, RESULTS),
    ("pair_template", "mpnet", ON_TEXT, RESULTS),
    ("config_bos_ignored", "deepseek-style", f"{ON_TEXT} attributes/max_len_* attributes/num_special_*", RESULTS),
    ("padding_side_drifts", "deepseek-style", "attributes/padding_side", ["value"]),
    ("padding_side_drifts", "sentencepiece", "attributes/padding_side *calls/* results/* chats/batch", RESULTS),
    ("spaces_lost", "deepseek-style", "calls/24", ["error"]),  # the right tokens are too many to truncate that way
    ("second_bos", "deepseek-style", "chats/rendered?and?encoded", ["value"]),
    ("default_changes_flags", "roberta", "attributes/added_tokens_decoder", ["value"]),
    ("clean_up_deletes_spaces", "whisper", "attributes/clean_up_* decoding/*clean-up?None", ["value"]),
    ("added_words_move_spaces", "t5*", "additions/text additions/text?decoded", ["value"]),
    ("special_token_gains_a_space", "sentencepiece*", "additions/text additions/text?decoded", ["value"]),
    ("count_includes_old_ids", "*", "others/sanitize_special_tokens", ["value"]),
    ("vocabulary_files_dropped", "*", "additions/files", ["value"]),
    ("assistant_mask_wrong", "*", "chats/assistant?mask", ["value"]),
    ("overflow_windows_lost", "*", "calls/[0-9]*", ["value", "error"]),
    ("methods_removed", "*", REMOVED, ["value", "error", "warnings"]),
    ("save_vocabulary_writes_another_file", "*", "additions/vocabulary", ["value", "error"]),
]


def faults_for(key, aspect):
    case, step = key.split("/", 1)
    return {
        fault
        for fault, cases, steps, aspects in EXPLAINED
        if aspect in aspects and fnmatchcase(case, cases) and any(fnmatchcase(step, each) for each in steps.split())
    }

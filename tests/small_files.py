"""Tiny tokenizers of each model type, with pipelines that no stock class builds."""

from functools import cache

from tokenizers import AddedToken, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

from .checkpoints import write

KINDS = ("BPE", "WordPiece", "Unigram")
_PIECES = [*"abcdefghijklmnopqrstuvwxyz0123456789.,:?", "he", "the", "in", "20", "23", "2023"]


def build(folder, kind, special, config=None):
    """`special` are in the vocabulary, at its start, after the four that the template and the model use."""
    special = list(dict.fromkeys(["<s>", "<pad>", "</s>", "<unk>", *special]))
    backend = Tokenizer.from_str(_pipeline(kind, tuple(special)))
    backend.add_special_tokens([AddedToken(token, normalized=False) for token in special])
    folder.mkdir(parents=True, exist_ok=True)
    backend.save(str(folder / "tokenizer.json"))
    write(folder / "tokenizer_config.json", config or {})
    return folder


@cache
def _pipeline(kind, special):
    digits = pre_tokenizers.Digits(individual_digits=True)
    if kind == "BPE":
        entries = [*special, *sorted(pre_tokenizers.ByteLevel.alphabet()), "he", "the", "20", "Ġthe"]
        merges = [("h", "e"), ("t", "he"), ("2", "0"), ("Ġ", "the")]
        backend = Tokenizer(models.BPE({entry: i for i, entry in enumerate(dict.fromkeys(entries))}, merges))
        backend.pre_tokenizer = pre_tokenizers.Sequence([digits, pre_tokenizers.ByteLevel(add_prefix_space=False)])
        backend.decoder = decoders.ByteLevel()
        backend.normalizer = normalizers.NFKD()
    elif kind == "WordPiece":
        entries = dict.fromkeys([*special, *_PIECES, *(f"##{piece}" for piece in _PIECES), "T", "Q"])
        backend = Tokenizer(models.WordPiece({entry: i for i, entry in enumerate(entries)}, unk_token="<unk>"))
        backend.normalizer = normalizers.BertNormalizer(lowercase=False, handle_chinese_chars=False)
        backend.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.Whitespace(), digits])
        backend.decoder = decoders.WordPiece()
    else:
        scored = [(token, 0.0) for token in special] + [
            (piece, -5.0) for piece in ["▁", "▁the", *_PIECES] if piece not in special
        ]
        backend = Tokenizer(models.Unigram(scored, unk_id=3))
        backend.normalizer = normalizers.NFKD()
        backend.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.Metaspace(), digits])
        backend.decoder = decoders.Metaspace()
    backend.post_processor = processors.TemplateProcessing(
        single="<s> $A </s>",
        pair="<s> $A </s> <pad>:1 $B:1 </s>:1",
        special_tokens=[("<s>", 0), ("<pad>", 1), ("</s>", 2)],
    )
    return backend.to_str()


def cut_down(spec):
    """Cut a real tokenizer.json to its first entries, which keeps a hundred copies of it quick."""
    model, special = spec["model"], [token["content"] for token in spec["added_tokens"]]
    if isinstance(model["vocab"], list):
        model["vocab"] = model["vocab"][:2000] + [[token, 0.0] for token in special[3:]]
        spec["added_tokens"][3:] = [token | {"id": 2000 + i} for i, token in enumerate(spec["added_tokens"][3:])]
        return
    early = sorted(model["vocab"], key=model["vocab"].get)[:2000]
    letters = [entry for entry in model["vocab"] if len(entry) == 1 and (entry < "\u0250" or entry == "▁")]
    model["vocab"] = {entry: i for i, entry in enumerate(dict.fromkeys(early + letters + special))}
    if "merges" in model:
        pairs = (merge.split(" ") if isinstance(merge, str) else merge for merge in model["merges"])
        model["merges"] = [pair for pair in pairs if all(part in model["vocab"] for part in (*pair, "".join(pair)))]
    spec["added_tokens"] = [token | {"id": model["vocab"][token["content"]]} for token in spec["added_tokens"][:5]]

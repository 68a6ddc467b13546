"""Real tokenizers as folders: from the Hub, or converted from the vocabularies that mistral-common carries."""

import base64
import json
import shutil
import tempfile
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers, processors

CACHE = Path(__file__).parents[1] / "build" / "checkpoints"
HUB = {
    "gpt2": "openai-community/gpt2",
    "smollm2": "HuggingFaceTB/SmolLM2-135M-Instruct",
    "granite": "ibm-granite/granite-4.0-350m",
    "roberta": "FacebookAI/roberta-base",
    "bert": "google-bert/bert-base-uncased",
    "bert-cased": "google-bert/bert-base-cased",
    "mpnet": "sentence-transformers/all-mpnet-base-v2",
    "t5": "google-t5/t5-small",
    "flan-t5": "google/flan-t5-small",
    "xlm-roberta": "FacebookAI/xlm-roberta-base",
    "whisper": "openai/whisper-tiny",
}
HUB_FILES = (
    "config.json tokenizer.json tokenizer_config.json special_tokens_map.json added_tokens.json vocab.json merges.txt "
    "vocab.txt spiece.model sentencepiece.bpe.model normalizer.json chat_template.jinja"
).split()
DROP = object()
_PRINTABLE = [*range(33, 127), *range(161, 173), *range(174, 256)]
_SHIFTED = [byte for byte in range(256) if byte not in _PRINTABLE]
ALPHABET = "".join(chr(byte if byte in _PRINTABLE else 256 + _SHIFTED.index(byte)) for byte in range(256))


def read(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))


def write(path, value):
    Path(path).write_text(json.dumps(value, ensure_ascii=False), encoding="utf-8")


@cache
def folder(name):
    """Built once and shared, so never to be changed: see `variant`."""
    target = CACHE / name
    if not target.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            staged = Path(scratch, name)
            staged.mkdir()
            _download(HUB[name], staged) if name in HUB else BUILT[name](staged)
            try:
                staged.rename(target)
            except OSError:  # another worker got there first
                assert target.exists()
    return target


def variant(target, name, *, model_type=None, config=None, edit=None, remove=()):
    """A copy of one checkpoint, with other config keys (DROP removes one) or an edited tokenizer.json."""
    target = Path(target)
    shutil.copytree(folder(name), target, ignore=lambda *_: remove, dirs_exist_ok=True)
    if model_type:
        write(target / "config.json", {"model_type": model_type})
    if config:
        path = target / "tokenizer_config.json"
        merged = (read(path) if path.exists() else {}) | config
        write(path, {key: value for key, value in merged.items() if value is not DROP})
    if edit:
        spec = read(target / "tokenizer.json")
        edit(spec)
        write(target / "tokenizer.json", spec)
    return target


def mistral_data(name):
    return Path(find_spec("mistral_common").origin).parent / "data" / name


def _download(repo, target):
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    for name in HUB_FILES:
        try:
            shutil.copyfile(hf_hub_download(repo, name), target / name)
        except EntryNotFoundError:
            if name == "tokenizer.json":
                raise


def _as_llama(backend, target, specials, **config):
    backend.add_special_tokens([AddedToken(token, normalized=False) for token in specials])
    backend.post_processor = processors.TemplateProcessing(
        single="<s> $A", pair="<s> $A <s>:1 $B:1", special_tokens=[("<s>", 1)]
    )
    backend.save(str(target / "tokenizer.json"))
    names = {"unk_token": "<unk>", "bos_token": "<s>", "eos_token": "</s>"}
    write(target / "tokenizer_config.json", names | {"add_bos_token": True, "legacy": True} | config)


def _tekken(target, size=None):
    """A byte-level vocabulary with ignore_merges under the name of Llama's class, as FLUX.2 has it."""
    tekken = read(mistral_data("tekken_240911.json"))
    reserved = tekken["config"]["default_num_special_tokens"]
    count = (size or tekken["config"]["default_vocab_size"]) - reserved
    entries = [
        "".join(ALPHABET[byte] for byte in base64.b64decode(row["token_bytes"])) for row in tekken["vocab"][:count]
    ]
    specials = ["<unk>", "<s>", "</s>", *(f"<reserved_{i}>" for i in range(3, reserved))]
    vocab = {token: i for i, token in enumerate(specials + entries)}
    backend = Tokenizer(models.BPE(vocab, _merges(entries), ignore_merges=True))
    backend.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(tekken["config"]["pattern"]), "isolated"),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    backend.decoder = decoders.ByteLevel()
    _as_llama(backend, target, specials, tokenizer_class="LlamaTokenizerFast")


def _sentencepiece(target):
    """Mistral 7B's model, in the pipeline that it and Llama 2 were published with."""
    from sentencepiece import SentencePieceProcessor

    shutil.copyfile(mistral_data("tokenizer.model.v1"), target / "tokenizer.model")
    model = SentencePieceProcessor(model_file=str(target / "tokenizer.model"))
    vocab = {model.id_to_piece(i): i for i in range(len(model))}
    by_score = sorted(list(vocab)[259:], key=lambda piece: -model.get_score(vocab[piece]))
    backend = Tokenizer(models.BPE(vocab, _merges(by_score), unk_token="<unk>", fuse_unk=True, byte_fallback=True))
    backend.normalizer = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
    backend.decoder = decoders.Sequence(
        [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse(), decoders.Strip(" ", 1, 0)]
    )
    _as_llama(backend, target, ["<unk>", "<s>", "</s>"], tokenizer_class="LlamaTokenizer")
    write(target / "config.json", {"model_type": "llama"})


def _merges(entries):
    """Every way to make each entry of two others, in the entries' order."""
    known = set(entries)
    cuts = ((entry[:i], entry[i:]) for entry in entries for i in range(1, len(entry)))
    return [cut for cut in cuts if known.issuperset(cut)]


def _qwen_style(target):
    """Qwen's pipeline, NFC included, over GPT-2's vocabulary."""
    pattern = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}"
    pattern += r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
    variant(target, "gpt2", model_type="qwen3", config={"tokenizer_class": "Qwen2Tokenizer"})
    backend = Tokenizer.from_file(str(target / "tokenizer.json"))
    backend.normalizer = normalizers.NFC()
    backend.pre_tokenizer = pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(pattern), "isolated"),
            pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    backend.save(str(target / "tokenizer.json"))


def _gemma_style(target):
    def edit(spec):
        spec["normalizer"] = spec["normalizer"]["normalizers"][1]
        spec["decoder"]["decoders"].pop()

    config = {"tokenizer_class": "GemmaTokenizer", "legacy": DROP, "pad_token": "<unk>", "mask_token": "<unk>"}
    variant(target, "sentencepiece", model_type="gemma", config=config, edit=edit, remove=["tokenizer.model"])


def _deepseek_style(target):
    """A BOS that only the config asks for, and a chat template that writes its own."""
    template = "{{ bos_token }}{% for message in messages %}{{ message.content }}{% endfor %}"
    variant(
        target, "tekken-small", config={"chat_template": template}, edit=lambda spec: spec.update(post_processor=None)
    )


BUILT = {
    "tekken": _tekken,
    "tekken-small": lambda target: _tekken(target, 12_000),
    "sentencepiece": _sentencepiece,
    "qwen-style": _qwen_style,
    "gemma-style": _gemma_style,
    "deepseek-style": _deepseek_style,
}

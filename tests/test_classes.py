"""Every tokenizers-backed class in the installed release follows the file, and keeps its own behaviour."""

import importlib
import inspect
from pathlib import Path

import pytest
import transformers
from tokenizers import AddedToken

import tokenizer_compat
from tokenizer_compat.pipeline import components, recognition
from tokenizer_compat.upstream import classes, edge_tokens, stock_shapes

from . import small_files
from .checkpoints import read, variant
from .support import ON_V5, fast_class, from_file, load, outputs, stock, tokens

# Those whose __init__ and methods have been read. For a new one, see docs/contributing.md.
REVIEWED = """
Albert Bart Barthez Bert BigBird Blenderbot BlenderbotSmall Bloom CLIP Camembert CodeGen CodeLlama Cohere ConvBert Cpm
DPRContextEncoder DPRQuestionEncoder DPRReader Deberta DebertaV2 DistilBert Electra Ergo Esmc FNet Funnel GPT2 GPTNeoX
Gemma Herbert LED Lasr LayoutLM LayoutLMv2 LayoutLMv3 LayoutXLM Llama Longformer Luke Lxmert MBart MBart50 MLuke MPNet
MT5 MarkupLM MobileBert Mvp Nllb Nougat OpenAIGPT Parakeet Pegasus Qwen2 Qwen3_5 Realm Reformer RemBert RetriBert
RoFormer Roberta SeamlessM4T Siglip2 Splinter SqueezeBert T5 Tipsv2 Udop VideoPrism Whisper XGLM XLMRoberta XLNet
""".split()
NEEDED = {"MarkupLM": {"tags_dict": {"html": 0}}}
SAVING = {"BlenderbotSmall": {"legacy_format": False}}  # it cannot write the older files


def discover():
    root = Path(transformers.__file__).parent
    found = set()
    for path in sorted(set(root.glob("models/**/tokenization_*.py")) - set(root.glob("models/**/*_tf.py"))):
        source = path.read_text("utf-8")
        if (
            "Fast" in source
            or "TokenizersBackend" in source
            or "import BertTokenizer" in source
            or "AlbertTokenizer" in source
        ):
            module = importlib.import_module(".".join(path.relative_to(root.parent).with_suffix("").parts))
            found |= {
                cls
                for cls in vars(module).values()
                if inspect.isclass(cls) and issubclass(cls, transformers.PreTrainedTokenizerFast)
            }
    return sorted(found - {transformers.PreTrainedTokenizerFast}, key=lambda cls: cls.__name__)


def short(cls):
    return classes.plain_name(cls.__name__).removesuffix("Tokenizer")


ALL = discover()
FIXED = [cls for cls in ALL if not classes.traits(cls).left_to_stock]


def small(folder, cls, kind, **config):
    special = [
        str(value)
        for key, value in classes.defaults(cls).items()
        if key.endswith("_token") and isinstance(value, str | AddedToken)
    ]
    return small_files.build(
        folder, kind, special, {"tokenizer_class": cls.__name__} | NEEDED.get(short(cls), {}) | config
    )


def loadable(tmp_path, cls):
    """Each small file that stock can load, use, save and reload with this class, and what it makes of it."""
    found = []
    for kind in small_files.KINDS if short(cls) != "CLIP" else ["BPE"]:  # it reads a flag that only BPE has
        source = small(tmp_path / kind, cls, kind)
        try:
            original = stock(source, cls)
            outputs(original)
            with tokenizer_compat.disabled():
                original.save_pretrained(source / "by stock", **SAVING.get(short(cls), {}))
            stock(source / "by stock", cls)
            found.append((source, original))
        except BaseException:  # Rust's panics too
            continue
    return found or [(small(tmp_path / "any", cls, getattr(getattr(cls, "model", 0), "__name__", "BPE")), None)]


def test_no_class_is_new():
    assert len(ALL) > 50
    assert not {short(cls) for cls in ALL} - set(REVIEWED)


@pytest.mark.parametrize("cls", FIXED, ids=lambda cls: cls.__name__)
def test_it_follows_the_file_and_survives_saving(cls, tmp_path, said):
    traits = classes.traits(cls)
    for source, original in loadable(tmp_path, cls):
        tokenizer, file = load(source, cls), from_file(source)
        assert type(tokenizer) is cls
        assert tokenizer_compat.explain(tokenizer).left_to_stock is None
        if not traits.own_defaults:
            if traits.owns_post_processor:
                file.post_processor = tokenizer.backend_tokenizer.post_processor
                file.add_tokens([token for _, token in sorted(tokenizer.added_tokens_decoder.items())])
            assert outputs(tokenizer.backend_tokenizer) == outputs(file)
            assert len(tokenizer) == file.get_vocab_size()
        if original is not None:
            differs = outputs(original.backend_tokenizer) != outputs(tokenizer.backend_tokenizer) or len(
                original
            ) != len(tokenizer)
            assert len(said()) == differs

        saved = source / "saved"
        said()
        tokenizer.save_pretrained(saved, **SAVING.get(short(cls), {}))
        warned = said()
        reloaded = load(saved, cls)
        assert outputs(reloaded) == outputs(tokenizer)
        assert reloaded.get_vocab() == tokenizer.get_vocab()
        assert set(reloaded.all_special_tokens) == set(tokenizer.all_special_tokens)
        if not warned:
            assert outputs(stock(saved)) == outputs(tokenizer)
        said()


@pytest.mark.parametrize("cls", [cls for cls in FIXED if short(cls) != "LayoutLMv3"], ids=lambda cls: cls.__name__)
def test_what_stock_saved_keeps_its_ids(cls, tmp_path):
    for source, original in loadable(tmp_path, cls):
        if original is not None and (expected := [output.ids for output in outputs(original.backend_tokenizer)])[0]:
            damaged = recognition.destroys_text(components.read(original.backend_tokenizer), original.backend_tokenizer)
            # v5's DPR aliases save under the name of a class that stock itself reloads differently.
            if not damaged and not (ON_V5 and cls.__name__.endswith("Fast")):
                assert [output.ids for output in outputs(load(source / "by stock", cls).backend_tokenizer)] == expected


@pytest.mark.parametrize("cls", [cls for cls in ALL if cls not in FIXED], ids=lambda cls: cls.__name__)
def test_the_rest_are_left_to_stock_for_a_reason(cls):
    assert classes.named(cls.__name__).left_to_stock


@pytest.mark.tokenizer_compat(only=">=5")
def test_one_that_is_left_to_stock_says_so(tmp_path):
    source = small(tmp_path, transformers.MLukeTokenizer, "Unigram")
    tokenizer = load(source, transformers.MLukeTokenizer)
    assert outputs(tokenizer.backend_tokenizer) == outputs(stock(source, transformers.MLukeTokenizer).backend_tokenizer)
    assert "offset" in tokenizer_compat.explain(tokenizer).left_to_stock


@pytest.mark.tokenizer_compat(only=">=5")
def test_only_the_known_classes_read_their_vocabulary_after_init():
    def reads(cls):
        methods = (value for name, value in vars(cls).items() if name != "__init__" and inspect.isfunction(value))
        return any({"_vocab", "_merges", "_vocab_scores"}.intersection(method.__code__.co_names) for method in methods)

    unused = {"LayoutXLMTokenizer"}  # in a private method that nothing calls
    assert {cls.__name__ for cls in FIXED if reads(cls) and not classes.traits(cls).keeps_its_vocabulary} <= unused


@pytest.mark.parametrize(
    ("name", "source"),
    [
        *((name, "gpt2") for name in ("GPT2", "CodeGen")),
        ("Whisper", "whisper"),
        *((name, "roberta") for name in ("Roberta", "Bart")),
        *((name, "bert") for name in ("Bert", "DistilBert", "LayoutLMv2")),
        ("LayoutLMv3", "roberta"),
        ("Qwen2", "qwen-style"),
        ("Gemma", "gemma-style"),
    ],
)
def test_a_shape_that_is_said_to_survive_does(name, source, tmp_path):
    tokenizer = load(source, fast_class(f"{name}Tokenizer"))
    current = components.read(tokenizer.backend_tokenizer)
    assert stock_shapes.survives(classes.named(name).shape, current, edge_tokens.names(tokenizer))
    tokenizer.save_pretrained(tmp_path)
    assert read(tmp_path / "tokenizer_config.json")["tokenizer_class"] != "PreTrainedTokenizerFast"
    assert outputs(stock(tmp_path)) == outputs(tokenizer)


class TestOwnBehaviour:
    def test_whispers_prefix_and_vocabulary_files(self, tmp_path):
        tokenizer = load("whisper", language="german", task="transcribe")
        assert tokens(tokenizer, "ja")[:3] == ["<|startoftranscript|>", "<|de|>", "<|transcribe|>"]
        tokenizer.set_prefix_tokens(language="french")
        assert tokens(tokenizer, "oui")[1] == "<|fr|>"
        tokenizer.save_vocabulary(str(tmp_path))
        assert len(read(tmp_path / "vocab.json")) == tokenizer.vocab_size
        assert len((tmp_path / "merges.txt").read_text("utf-8").splitlines()) > 49_000

    def test_nllbs_languages(self, tmp_path):
        cls = fast_class("NllbTokenizer")
        tokenizer = load(small(tmp_path, cls, "BPE"), cls, src_lang="fra_Latn", tgt_lang="deu_Latn")
        encoded = tokenizer("20", text_target="the")
        assert tokenizer.convert_ids_to_tokens(encoded["input_ids"]) == ["fra_Latn", "2", "0", "</s>"]
        assert tokenizer.convert_ids_to_tokens(encoded["labels"]) == ["deu_Latn", "the", "</s>"]

    def test_code_llamas_infilling(self, tmp_path):
        marks = ["▁<PRE>", "▁<MID>", "▁<SUF>", "▁<EOT>"]
        config = {"tokenizer_class": "CodeLlamaTokenizer", "additional_special_tokens": marks}
        source = variant(tmp_path, "sentencepiece", config=config, remove=["config.json"])
        tokenizer = load(source, fast_class("CodeLlamaTokenizer"))
        assert tokens(tokenizer, "def<FILL_ME>return") == ["<s>", "▁<PRE>", "▁def", "▁<SUF>", "return", "▁<MID>"]
        assert tokenizer.encode(" def f") == from_file(source).encode(" def f").ids
        assert len(tokenizer) == 32004

    def test_layout_lms_boxes_and_its_own_default(self):
        encoded = load("roberta", fast_class("LayoutLMv3Tokenizer"))(["red", "fox"], boxes=[[1] * 4, [2] * 4])
        assert encoded.tokens() == ["<s>", "Ġred", "Ġfox", "</s>"]
        assert encoded["bbox"][1:3] == [[1] * 4, [2] * 4]

    def test_berts_type_ids(self):
        assert load("bert")("a", "b")["token_type_ids"] == [0, 0, 0, 1, 1]

    def test_t5s_sentinels(self):
        assert set(range(32000, 32100)) < set(load("flan-t5").all_special_ids)

    @pytest.mark.skipif(not hasattr(transformers, "Siglip2Tokenizer"), reason="the class is newer")
    def test_siglip2_lowercases_once(self, tmp_path):
        load("gemma-style", transformers.Siglip2Tokenizer).save_pretrained(tmp_path)
        tokenizer = load(tmp_path, transformers.Siglip2Tokenizer)
        assert tokenizer.tokenize("The") == ["the"]
        assert (
            str(read(tmp_path / "tokenizer.json")["normalizer"]).count("Lowercase")
            == 1
            == repr(tokenizer.backend_tokenizer.normalizer).count("Lowercase")
        )

    def test_train_new_from_iterator_keeps_the_files_pipeline(self):
        trained = load("smollm2").train_new_from_iterator(["add 4242 and 4242"] * 20, 300)
        assert trained.tokenize("4242") == ["4", "2", "4", "2"]

    def test_a_default_that_v5_saved_against_its_file_is_ignored_but_an_edit_counts(self, tmp_path):
        cls = fast_class("DPRQuestionEncoderTokenizer")
        saved = {"tokenizer_class": "DPRQuestionEncoderTokenizer", "backend": "tokenizers"}
        assert load(variant(tmp_path / "a", "bert", config=saved | {"do_lower_case": False}), cls).tokenize("The") == [
            "the"
        ]
        assert load(variant(tmp_path / "b", "bert-cased", config=saved | {"do_lower_case": True}), cls).tokenize(
            "The"
        ) == ["the"]

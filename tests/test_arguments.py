"""What outranks the file: the arguments of the call, then the config."""

import copy
import pickle

import pytest
import transformers

import tokenizer_compat
from tokenizer_compat.pipeline import edits

from .checkpoints import variant
from .support import LINES, from_file, ids, load, round_trip, run_python, tokens

GENERIC = {"tokenizer_class": "PreTrainedTokenizerFast"}


@pytest.mark.parametrize("name", ["gpt2", "roberta", "smollm2", "tekken-small", "qwen-style"])
def test_add_prefix_space_adds_one_space_and_no_more(name):
    tokenizer, file = load(name, add_prefix_space=True), from_file(name)
    assert tokenizer.add_prefix_space
    for line in filter(None, LINES):
        assert ids(tokenizer, line) == ids(file, line if line.startswith(" ") else " " + line)
    split = tokenizer(["the", "man"], is_split_into_words=True, add_special_tokens=False, return_offsets_mapping=True)
    assert split.tokens() == ["Ġthe", "Ġman"]
    assert split["offset_mapping"] == [(0, 3), (0, 3)]


@pytest.mark.parametrize(
    ("name", "on", "expected"),
    [
        ("sentencepiece", False, ["the", "▁man"]),
        ("t5", False, ["the", "▁man"]),
        ("gemma-style", True, ["▁the", "▁man"]),
    ],
)
def test_add_prefix_space_on_sentencepiece_style_files(name, on, expected):
    tokenizer = load(name, add_prefix_space=on)
    assert tokenizer.tokenize("the man") == expected
    assert round_trip(tokenizer, "the man") == "the man"


def test_the_config_sets_the_prefix_of_a_top_level_byte_level_only(tmp_path):
    assert load(variant(tmp_path / "top", "gpt2", config={"add_prefix_space": True})).tokenize("the") == ["Ġthe"]
    assert load(variant(tmp_path / "in", "smollm2", config={"add_prefix_space": True})).tokenize("the") == ["the"]
    assert load(tmp_path / "top", add_prefix_space=False).tokenize("the") == ["the"]


@pytest.mark.parametrize("name", ["sentencepiece", "t5"])
def test_legacy_false_changes_only_the_text_after_a_special_token(name):
    tokenizer = load(name, legacy=False)
    assert tokenizer.tokenize("the</s>the </s> the")[:3] == ["▁the", "</s>", "the"]
    assert [ids(tokenizer, line) for line in LINES[:3]] == [ids(from_file(name), line) for line in LINES[:3]]
    assert load(name, legacy=True).tokenize("the</s>the") == ["▁the", "</s>", "▁the"]


def test_bert_flags_come_from_the_call_then_the_config_then_the_file(tmp_path):
    assert load("bert", do_lower_case=False).tokenize("Fox fox") == ["[UNK]", "fox"]
    assert load("bert", strip_accents=False).tokenize("café") != load("bert").tokenize("café")
    edited = variant(tmp_path / "edited", "bert-cased", config={"do_lower_case": True})
    assert load(edited).tokenize("The") == ["the"]
    assert load(edited, do_lower_case=False).tokenize("The") == ["The"]
    unconfigured = load(variant(tmp_path / "bare", "bert-cased", remove=["tokenizer_config.json"]))
    assert (unconfigured.tokenize("The"), unconfigured.do_lower_case) == (["The"], False)


def test_arguments_apply_whatever_the_class():
    assert load("gpt2", do_lower_case=True).tokenize("The") == ["the"]
    assert load("t5", keep_accents=False).tokenize("café") == load("t5").tokenize("cafe")
    assert load("roberta", trim_offsets=False)("a b", return_offsets_mapping=True)["offset_mapping"][2] == (1, 3)


@pytest.mark.parametrize("config", [{}, GENERIC])
@pytest.mark.parametrize("bos", [None, False, True])
@pytest.mark.parametrize("eos", [None, True])
def test_bos_and_eos_are_independent_by_argument_and_by_setter(config, bos, eos, tmp_path):
    source = variant(tmp_path, "tekken-small", config=config)
    given = {key: value for key, value in {"add_bos_token": bos, "add_eos_token": eos}.items() if value is not None}
    by_setter = load(source)
    for key, value in given.items():
        setattr(by_setter, key, value)
    for tokenizer in (load(source, **given), by_setter):
        before, after = ["<s>"] * (bos is not False), ["</s>"] * bool(eos)
        assert tokens(tokenizer, "a", "b") == [*before, "a", *after, *before, "b", *after]
        assert (tokenizer.add_bos_token, tokenizer.add_eos_token) == (bool(before), bool(after))


def test_edges_of_other_templates():
    assert tokens(load("bert", add_bos_token=False), "a") == ["[CLS]", "a", "[SEP]"]
    assert tokens(load("gpt2", add_bos_token=True), "a") == ["<|endoftext|>", "a"]
    roberta = load("roberta", add_bos_token=False)
    assert tokens(roberta, "a", "b") == ["a", "</s>", "</s>", "b", "</s>"]
    assert roberta("a b", return_offsets_mapping=True)["offset_mapping"] == [(0, 1), (2, 3), (0, 0)]


def test_the_configs_flags_count_only_for_the_classes_that_v4_applied_them_to(tmp_path):
    flags = {"add_bos_token": False, "add_eos_token": True}
    assert tokens(load(variant(tmp_path / "llama", "tekken-small", config=flags)), "a") == ["a", "</s>"]
    assert tokens(load(variant(tmp_path / "other", "tekken-small", config=flags | GENERIC)), "a") == ["<s>", "a"]


def test_a_special_token_given_as_an_argument_takes_its_place_in_the_template():
    assert tokens(load("bert", cls_token="[unused1]"), "a", "b") == ["[unused1]", "a", "[SEP]", "b", "[SEP]"]
    assert tokens(load("sentencepiece", bos_token="<new>"), "a") == ["<new>", "▁a"]
    assert tokens(load("roberta", bos_token="<new>"), "a") == ["<s>", "a", "</s>"]  # it is still the cls_token


def test_fix_mistral_regex_gives_a_mistral_file_tekkens_pattern(tmp_path):
    def wrong_pattern(spec):
        assert spec["pre_tokenizer"]["pretokenizers"][0]["pattern"]["Regex"] == edits.TEKKEN_PATTERN
        spec["pre_tokenizer"]["pretokenizers"][0]["pattern"]["Regex"] = r"\s?\S+|\s+"

    source = variant(tmp_path, "tekken", model_type="mistral", config=GENERIC, edit=wrong_pattern)
    tokenizer, right = load(source, fix_mistral_regex=True), from_file("tekken")
    assert [ids(tokenizer, line) for line in LINES] == [ids(right, line) for line in LINES]


class TestBosFromTheConfig:
    @pytest.fixture
    def tokenizer(self):
        return load("deepseek-style", pad_token="<unk>")

    def test_a_rendered_chat_gets_no_second_one(self, tokenizer):
        chat = tokenizer.apply_chat_template([{"role": "user", "content": "a"}], tokenize=False)
        for each in (tokenizer, copy.deepcopy(tokenizer), pickle.loads(pickle.dumps(tokenizer))):
            assert tokens(each, chat) == tokens(each, "a") == ["<s>", "a"]
        assert tokenizer(chat, return_offsets_mapping=True)["offset_mapping"] == [(0, 3), (3, 4)]
        assert ids(tokenizer, chat) == tokenizer.encode("a")

    def test_in_a_mixed_batch_with_padding_and_truncation(self, tokenizer):
        options = {"padding": True, "truncation": True, "max_length": 4}
        batch = ["a", "<s>a b c d e", "a b", "<s>a"]
        assert (
            tokenizer(batch, **options).data == tokenizer([text.removeprefix("<s>") for text in batch], **options).data
        )

    def test_with_eos_and_in_pairs(self, tokenizer):
        tokenizer.add_eos_token = True
        assert tokens(tokenizer, "<s>a") == ["<s>", "a", "</s>"]
        assert tokens(tokenizer, "<s>a", "b") == tokens(tokenizer, "a", "b")

    def test_in_a_worker_that_only_unpickles_it(self, tokenizer, tmp_path):
        (tmp_path / "pickle").write_bytes(pickle.dumps(tokenizer))
        script = "import pickle, sys; print(pickle.load(open(sys.argv[1], 'rb')).encode('<s>a').count(1))"
        assert run_python(script, tmp_path / "pickle", TOKENIZER_COMPAT="1").stdout.strip() == "1"

    def test_after_uninstall(self, tokenizer):
        tokenizer_compat.uninstall()
        try:
            assert tokens(tokenizer, "<s>a") == tokens(tokenizer, "a") == ["<s>", "a"]
        finally:
            tokenizer_compat.install()

    def test_a_bos_that_the_file_adds_is_added_as_on_stock(self):
        assert tokens(load("tekken-small"), "<s>a") == ["<s>", "<s>", "a"]


class TestCleanUp:
    TEXT = "if n != 0 : say 'more' ."

    def test_an_explicit_argument_behaves_as_on_stock(self):
        tokenizer = load("gpt2", clean_up_tokenization_spaces=True)
        with tokenizer_compat.disabled():
            original = transformers.AutoTokenizer.from_pretrained(
                tokenizer.name_or_path, clean_up_tokenization_spaces=True
            )
        assert round_trip(tokenizer, self.TEXT) == type(original).decode.__wrapped__(original, ids(original, self.TEXT))

    def test_wordpiece_keeps_it(self, tmp_path):
        tokenizer = load(variant(tmp_path, "bert", config={"clean_up_tokenization_spaces": True}))
        assert round_trip(tokenizer, "it's") == "it's"

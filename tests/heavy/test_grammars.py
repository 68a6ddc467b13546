"""xgrammar and llguidance on tokenizers with added words: directly, and as each engine sets them up."""

import json
from importlib import import_module
from types import SimpleNamespace

import llguidance.hf
import llguidance.numpy
import numpy
import pytest
import xgrammar
from tokenizers import AddedToken

import tokenizer_compat

from .. import stand_ins
from ..checkpoints import variant
from ..support import added_token, ids, load, stock
from . import engines  # noqa: F401  (keeps vLLM from reporting)

pytestmark = pytest.mark.heavy

WORDS = ["kuća", "Zürich", "đ", "ĠkuÄĩa", " čaša", "東京", "plain", AddedToken("šuma", normalized=False)]
SCHEMA = json.dumps({"type": "object", "properties": {"w": {"enum": ["kuća", "Zürich"]}}, "required": ["w"]})
REGEX = "[a-zćčšđü]+"


def expanded(name="gpt2"):
    tokenizer = load(name)
    tokenizer.add_tokens(WORDS)
    return tokenizer


def allowed(bitmask):
    return set(numpy.flatnonzero(numpy.unpackbits(numpy.asarray(bitmask).view("u1"), bitorder="little")).tolist())


class XGrammar:
    def __init__(self, built):
        self.built = built

    @classmethod
    def of(cls, tokenizer, width=None):
        return cls(xgrammar.TokenizerInfo.from_huggingface(tokenizer, vocab_size=width))

    def all_bytes(self):
        return self.built.decoded_vocab

    def accepts(self, row):
        matcher = xgrammar.GrammarMatcher(xgrammar.GrammarCompiler(self.built).compile_json_schema(SCHEMA))
        return all(map(matcher.accept_token, row))

    def first_tokens(self, regex):
        bitmask = xgrammar.allocate_token_bitmask(1, self.built.vocab_size)
        xgrammar.GrammarMatcher(xgrammar.GrammarCompiler(self.built).compile_regex(regex)).fill_next_token_bitmask(
            bitmask
        )
        return allowed(bitmask)


class Guidance(XGrammar):
    @classmethod
    def of(cls, tokenizer, width=None):
        return cls(llguidance.hf.from_tokenizer(tokenizer, width))

    def all_bytes(self):
        return [self.built.decode_bytes([i]) for i in range(self.built.vocab_size)]

    def accepts(self, row):
        matcher = llguidance.LLMatcher(self.built, llguidance.LLMatcher.grammar_from_json_schema(SCHEMA))
        return matcher.try_consume_tokens(row) == len(row)

    def first_tokens(self, regex):
        """On the executor's threads, which must be able to call back into Python."""
        matchers = [llguidance.LLMatcher(self.built, llguidance.LLMatcher.grammar_from_regex(regex)) for _ in range(4)]
        bitmask = llguidance.numpy.allocate_token_bitmask(len(matchers), self.built.vocab_size)
        rows = [(matcher, row) for row, matcher in enumerate(matchers)]
        llguidance.numpy.fill_next_token_bitmask_par(llguidance.LLExecutor(2), rows, bitmask)
        return allowed(bitmask[0])


each_library = pytest.mark.parametrize("library", [XGrammar, Guidance])


def answer(tokenizer):
    return ids(tokenizer, '{"w":"kuća"}')


@each_library
@pytest.mark.parametrize("name", ["gpt2", "qwen-style", "gemma-style"])
def test_a_grammar_accepts_exactly_the_added_words_whose_text_fits(library, name):
    tokenizer = expanded(name)
    built, added = library.of(tokenizer), {str(word): ids(tokenizer, str(word))[0] for word in WORDS}
    assert [built.all_bytes()[i] for i in added.values()] == [word.encode() for word in added]
    assert built.accepts(answer(tokenizer))
    first = built.first_tokens(REGEX)
    assert [word for word, i in added.items() if i in first] == ["kuća", "đ", "plain", "šuma"]
    assert added["kuća"] not in built.first_tokens(r"ku[\x01-\x08]a|.")
    assert added["kuća"] in built.first_tokens("kuća je")  # where llguidance forces the usual token


@each_library
def test_without_the_fix_the_schema_refuses_the_added_word(library):
    tokenizer = expanded()
    with tokenizer_compat.disabled():
        try:
            assert not library.of(tokenizer).accepts(answer(tokenizer))
        except ValueError as error:  # older llguidance
            assert "can't determine decoder type" in str(error)


@each_library
def test_all_else_is_as_on_stock(library):
    plain, tokenizer, width = load("gpt2"), expanded(), 50304
    with tokenizer_compat.disabled():
        expected = library.of(plain, width)
    built, known = library.of(tokenizer, width), set(range(len(plain)))
    for each in (built, library.of(plain, width)):
        assert each.all_bytes()[: len(plain)] == expected.all_bytes()[: len(plain)]
        assert each.all_bytes()[len(tokenizer) :] == expected.all_bytes()[len(tokenizer) :]
        for regex in (REGEX, ".*", "The answer is [0-9]"):
            assert each.first_tokens(regex) - set(range(len(plain), len(tokenizer))) == expected.first_tokens(regex)
    assert expected.first_tokens(".*") <= known


@each_library
def test_a_folder_that_stock_loads_has_the_true_bytes_too(library, tmp_path):
    expanded().save_pretrained(tmp_path)
    assert library.of(stock(tmp_path)).accepts(answer(load(tmp_path)))


@each_library
def test_an_added_word_that_took_the_space_before_it_has_that_space(library, tmp_path):
    variant(tmp_path, "sentencepiece", edit=lambda spec: spec["added_tokens"].append(added_token(32000, "kuća")))
    tokenizer = load(tmp_path)
    word = len(tokenizer) - 1
    assert tokenizer.decode([*ids(tokenizer, "a"), word]) == "a kuća"
    built = library.of(tokenizer)
    assert word in built.first_tokens(" kuća je")
    assert word not in built.first_tokens("kuća je") != set()


def test_llguidance_keeps_its_special_tokens():
    tokenizer = expanded("smollm2")
    built = llguidance.hf.from_tokenizer(tokenizer)
    start = tokenizer.convert_tokens_to_ids("<|im_start|>")
    assert (built.eos_token, built.is_special_token(start)) == (tokenizer.eos_token_id, True)
    matcher = llguidance.LLMatcher(built, llguidance.LLMatcher.grammar_from_lark('start: <|im_start|> "kuća"'))
    assert matcher.consume_tokens([start, *ids(tokenizer, "kuća"), tokenizer.eos_token_id])


@pytest.mark.parametrize("backend", ["xgrammar.XgrammarBackend", "guidance.GuidanceBackend"])
def test_vllm_takes_the_added_word_in_a_json_schema(backend):
    tokenizer, (module, name) = expanded(), backend.split(".")
    options = SimpleNamespace(disable_any_whitespace=False, disable_additional_properties=False)
    config = SimpleNamespace(
        structured_outputs_config=options, speculative_config=None, model_config=None, num_speculative_tokens=0
    )
    cls = getattr(import_module(f"vllm.v1.structured_output.backend_{module}"), name)
    kind = import_module("vllm.v1.structured_output.backend_types").StructuredOutputOptions.JSON
    grammar = cls(config, tokenizer=tokenizer, vocab_size=50304).compile_grammar(kind, SCHEMA)
    assert grammar.accept_tokens("request", answer(tokenizer))


@pytest.mark.parametrize(("library", "factory"), [(XGrammar, "XGrammar"), (Guidance, "LLGuidance")])
def test_tensorrt_llm_takes_the_added_word_in_a_json_schema(library, factory, tmp_path):
    tokenizer = expanded()
    xgrammar.TokenizerInfo.from_huggingface(load("gpt2"))  # so that no earlier test's tokenizer is remembered
    names = sorted(vocabulary := tokenizer.get_vocab(), key=vocabulary.get)
    serialized = tokenizer.backend_tokenizer.to_str()
    config = SimpleNamespace(encoded_vocab=names, tokenizer_str=serialized, stop_token_ids=[tokenizer.eos_token_id])
    with stand_ins.installed(tmp_path, "tensorrt_llm"):
        module = import_module("tensorrt_llm._torch.pyexecutor.grammar_matcher")
        assert library(getattr(module, f"{factory}MatcherFactory")(config, 50304).built).accepts(answer(tokenizer))
        assert tokenizer_compat.status()["tensorrt_llm_grammars"].state == "active"

"""The rows that `extend_vocabulary` gives a model."""

import copy
import re

import pytest
import torch
import transformers

from tokenizer_compat import extend_embeddings, extend_vocabulary

from ..extension_cases import TEXTS
from ..support import ROOT, run_python
from ..test_extending import small, state

pytestmark = pytest.mark.heavy

SIZES = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
SEQ2SEQ = {"d_model": 16, "encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 16, "decoder_ffn_dim": 16}
MODELS = {
    "tied": ("AutoModelForCausalLM", "gpt2", {"n_embd": 16, "n_layer": 1, "n_head": 2}),
    "untied": ("AutoModelForCausalLM", "llama", SIZES | {"tie_word_embeddings": False}),
    "untied, with a bias": ("AutoModelForCausalLM", "phi", SIZES),
    "tied, with a bias": ("AutoModelForMaskedLM", "roberta", SIZES),
    "scaled": ("AutoModelForCausalLM", "gemma", SIZES | {"num_key_value_heads": 2, "head_dim": 8}),
    "with a decoder": ("AutoModelForSeq2SeqLM", "bart", SEQ2SEQ),
    "no output layer": ("AutoModel", "llama", SIZES),
}


def build(kind, rows):
    auto, model_type, sizes = MODELS[kind]
    config = transformers.AutoConfig.for_model(model_type, vocab_size=rows, bos_token_id=0, eos_token_id=2, **sizes)
    torch.manual_seed(0)
    model = getattr(transformers, auto).from_config(config).eval()
    for parameter in model.parameters():  # biases start at zero, which any mean would match
        torch.nn.init.normal_(parameter)
    return model


def weights(model):
    return copy.deepcopy(model.state_dict())


def same(one, other):
    return one.keys() == other.keys() and all(torch.equal(one[name], other[name]) for name in one)


def is_tied(model):
    output = model.get_output_embeddings()
    return output is not None and output.weight is model.get_input_embeddings().weight


@pytest.mark.parametrize("spare", [0, 20, 100])
@pytest.mark.parametrize("kind", MODELS)
def test_each_new_row_is_the_mean_of_its_pieces(kind, spare, tmp_path):
    tokenizer = small()
    length = len(tokenizer)
    model, old_text = build(kind, length + spare), torch.tensor([[5, 6, 7]])
    before, was_tied, old_output = weights(model), is_tied(model), model(old_text)[0]
    random_state = torch.get_rng_state()
    result = extend_vocabulary(tokenizer, TEXTS, 50, model=model)

    assert torch.equal(torch.get_rng_state(), random_state)
    assert (model.config.vocab_size, is_tied(model)) == (length + max(spare, 50), was_tied)
    for name, new in weights(model).items():
        old, new = before[name].squeeze(0), new.squeeze(0)
        if old.shape[:1] != (length + spare,):
            assert torch.equal(new, old), name
            continue
        assert torch.equal(new[:length], old[:length]) and torch.equal(new[length + 50 :], old[length + 50 :]), name
        means = torch.stack([old[list(token.old_ids)].mean(0) for token in result.new_tokens])
        torch.testing.assert_close(new[length : length + 50], means)
    torch.testing.assert_close(model(old_text)[0][..., :length], old_output[..., :length])

    model.save_pretrained(tmp_path)
    new_text = torch.tensor([[token.id for token in result.new_tokens]])
    torch.testing.assert_close(type(model).from_pretrained(tmp_path)(new_text)[0], model(new_text)[0])
    if kind != "no output layer":
        model(new_text, labels=new_text).loss.backward()


def test_half_precision_and_frozen_layers_stay_so():
    tokenizer = small()
    model = build("untied", len(tokenizer)).to(torch.bfloat16).requires_grad_(False)
    token = extend_vocabulary(tokenizer, TEXTS, 50, model=model).new_tokens[-1]
    assert {(each.dtype, each.requires_grad) for each in model.parameters()} == {(torch.bfloat16, False)}
    head = model.lm_head.weight
    assert torch.equal(head[token.id], head[list(token.old_ids)].float().mean(0).bfloat16())


def test_an_output_layer_that_was_trained_apart_is_not_tied_again():
    tokenizer = small()
    model = build("tied", len(tokenizer))
    model.lm_head.weight = torch.nn.Parameter(head := torch.randn_like(model.lm_head.weight))
    extend_vocabulary(tokenizer, TEXTS, 50, model=model)
    assert torch.equal(model.lm_head.weight[: len(head)], head)
    assert len(model.lm_head.weight) == len(tokenizer)


def test_an_added_token_that_had_no_row_starts_at_the_mean_of_all():
    tokenizer = small()
    model = build("untied", len(tokenizer))
    mean = model.lm_head.weight.mean(0)
    tokenizer.add_tokens(["<tool>"])
    extend_vocabulary(tokenizer, TEXTS, 5, model=model)
    torch.testing.assert_close(model.lm_head.weight[tokenizer.convert_tokens_to_ids("<tool>")], mean)


@pytest.mark.parametrize("name", ["tekken-small", "sentencepiece"])
def test_extend_embeddings_gives_the_same_rows_afterwards(name):
    base, extended = small(name), small(name)
    at_once, afterwards = build("untied", len(base)), build("untied", len(base))
    extend_vocabulary(extended, TEXTS, 80, model=at_once)
    with pytest.raises(ValueError, match="extend_embeddings"):
        extend_vocabulary(extended, TEXTS, 1, model=afterwards)
    with pytest.raises(ValueError, match="not an extension"):
        extend_embeddings(afterwards, extended, base)
    extend_embeddings(afterwards, base, extended)
    assert same(weights(afterwards), weights(at_once))


def test_a_resize_that_fails_half_way_changes_nothing(monkeypatch):
    def run_out_of_memory(*arguments, **options):
        raise MemoryError

    tokenizer = small()
    model = build("untied", len(tokenizer))
    before = weights(model), state(tokenizer), repr(model), model.config.to_dict()
    monkeypatch.setattr(type(model), "tie_weights", run_out_of_memory)  # the last step of a resize
    with pytest.raises(MemoryError):
        extend_vocabulary(tokenizer, TEXTS, 50, model=model)
    assert same(weights(model), before[0])
    assert (state(tokenizer), repr(model), model.config.to_dict()) == before[1:]


def test_a_model_that_cannot_take_rows_is_refused_before_the_text_is_read():
    tokenizer, texts = small(), iter(TEXTS)
    wrapped = build("untied", len(tokenizer))
    wrapped.lm_head = torch.nn.Sequential(wrapped.lm_head)
    for model, cause in ((wrapped, "adapters"), (build("untied", len(tokenizer)).to("meta"), "offloaded")):
        with pytest.raises(ValueError, match=cause):
            extend_vocabulary(tokenizer, texts, 5, model=model)
    assert list(texts) == TEXTS


def test_the_recipe_in_the_docs(tmp_path):
    from benchmarks.extend import translations

    page = (ROOT / "docs" / "extending.md").read_text("utf-8")
    train, serve = re.findall(r"```python\n(# (?:train|serve)\.py\n.*?)```", page, re.S)
    (tmp_path / "croatian.txt").write_text("\n".join(translations("hr")[:200]), encoding="utf-8")
    reports = re.findall(r"(\d+) tokens, ([\d.]+) bits", run_python(train, cwd=tmp_path).stdout)
    (base_tokens, base_bits), *_, (tokens, bits) = [tuple(map(float, report)) for report in reports]
    assert tokens < 0.9 * base_tokens
    assert bits < base_bits
    served = run_python(serve + "\nimport sys; assert 'tokenizer_compat' not in sys.modules", cwd=tmp_path).stdout
    assert re.fullmatch(r"Unesite ispravnu.+", served.strip(), re.S)

"""The programs. Each takes a tokenizer, `step(name, function, *arguments)`, a seeded generator and a scratch path."""

import copy
import functools
import inspect
import os
import pickle
import weakref
from importlib.util import find_spec

import numpy
from tokenizers import AddedToken

from ..lines import LINES
from ..support import load
from .recorder import packages_in_pickle

TEXT, OTHER = "The ferry is late, again.", "Where is it?"
LONG = " ".join(LINES[:3] * 3)
RETURNED = ("token_type_ids", "attention_mask", "special_tokens_mask", "offsets_mapping", "length")
CHAT = [
    {"role": "user", "content": "Is it late?"},
    {"role": "assistant", "content": "Yes 🛳"},
    {"role": "user", "content": "Oh"},
]
# Public methods that no program calls, with the reason. Any other that a release has must be named in this file.
NOT_CALLED = {
    **dict.fromkeys(("push_to_hub", "register_for_auto_class"), "it acts beyond the tokenizer"),
    **dict.fromkeys(("from_pretrained", "convert_added_tokens", "convert_to_native_format"), "a load calls it"),
    **dict.fromkeys(("save_chat_templates",), "a save calls it"),
    **dict.fromkeys(("parse_response", "get_response_parser"), "it reads text, and no token"),
}


def attributes(tokenizer, step, rng, scratch):
    names = "added_tokens_decoder added_tokens_encoder all_special_ids can_save_slow_tokenizer chat_template "
    names += "clean_up_tokenization_spaces is_fast max_len_sentences_pair max_len_single_sentence model_input_names "
    names += "model_max_length pad_token_type_id padding_side split_special_tokens truncation_side vocab vocab_size"
    edges = [f"{name}_token{end}" for name in ("bos", "eos", "unk", "sep", "pad", "cls", "mask") for end in ("", "_id")]
    for name in [*names.split(), *edges, "special_tokens_map", "all_special_tokens", "no_such_thing"]:
        step(name, functools.partial(getattr, tokenizer, name))
    step("which are special", lambda: sorted(tokenizer.all_special_tokens))
    step("len", len, tokenizer)
    step("get_vocab", tokenizer.get_vocab)
    step("get_added_vocab", tokenizer.get_added_vocab)
    for pair in (False, True):
        step(f"num_special_tokens_to_add {pair}", tokenizer.num_special_tokens_to_add, pair)


def calls(tokenizer, step, rng, scratch):
    """Every key of the result, under each combination of padding, truncation, pairs and overflow."""
    tensors = [None, None, "np"] + ["pt"] * bool(find_spec("torch") and not os.environ.get("WITHOUT_TORCH"))
    for number in range(90):
        size = rng.choice([None, 1, 3])
        texts = [[rng.choice([*LINES, LONG]) for _ in range(size or 1)] for _ in range(rng.choice([1, 1, 2]))]
        options = {f"return_{key}": rng.choice([True, True, False]) for key in RETURNED if rng.random() < 0.25}
        options |= rng.choice([{}, {"padding": True}, {"padding": "max_length", "max_length": 48}])
        options |= rng.choice(
            [{}, {}, {"truncation": rng.choice([True, "only_first"]), "max_length": rng.choice([16, 48])}]
        )
        if "truncation" in options and rng.random() < 0.4:
            options |= {"return_overflowing_tokens": True, "stride": 2}
        for key, values in {"add_special_tokens": [False], "padding_side": ["left"], "pad_to_multiple_of": [8]}.items():
            options |= {key: rng.choice(values)} if rng.random() < 0.15 else {}
        options |= {"return_tensors": kind} if (kind := tensors[int(rng.random() * len(tensors))]) else {}
        tokenizer.truncation_side = rng.choice(["right", "right", "left"])
        step(str(number), tokenizer, *(texts if size else [row[0] for row in texts]), **options)
    tokenizer.truncation_side = "right"
    step("words", tokenizer, ["The", "ferry's", "late"], is_split_into_words=True)
    step("target", tokenizer, TEXT, text_target=OTHER)
    step("split special tokens", tokenizer, f"a{tokenizer.pad_token}b", split_special_tokens=True)
    step("special token", tokenizer, f"a {tokenizer.pad_token} b")
    step("too long", lambda: len(tokenizer(LONG * 30)["input_ids"]))
    step("encode", tokenizer.encode, TEXT, OTHER, truncation=True, max_length=9)
    step("encode as an array", tokenizer.encode, TEXT, return_tensors="np")
    step("tokenize", tokenizer.tokenize, TEXT, add_special_tokens=True)
    step("pad", tokenizer.pad, [{"input_ids": [5, 6]}, {"input_ids": [7]}], return_tensors="np")


def bad_calls(tokenizer, step, rng, scratch):
    texts = [None, 3, b"a", [], [[]], [TEXT, None], [TEXT, 3], "\ud800", (TEXT,), [(TEXT, OTHER)], numpy.array([TEXT])]
    for number, text in enumerate(texts):
        step(f"text {number}", tokenizer, text)
        step(f"encode {number}", tokenizer.encode, text)
    options = [
        *({key: value} for key in ("padding", "truncation", "return_tensors") for value in ("unheard", 1)),
        *({"truncation": True, "max_length": length} for length in (0, 1, -1, 2.5, "4")),
        {"truncation": "only_second", "max_length": 4},
        {"padding": True, "max_length": 4},
        {"padding": True, "truncation": True, "max_length": 10, "pad_to_multiple_of": 8},
        {"padding": True, "padding_side": "middle"},
        {"max_length": 4},
        {"return_tensors": "np"},
        {"text_pair": OTHER},
        {"unheard_of": 1},
    ]
    for number, given in enumerate(options):
        step(f"options {number}", tokenizer, [TEXT, OTHER], **given)
    step("afterwards", tokenizer, TEXT)


def results(tokenizer, step, rng, scratch):
    """What a program does with the result of a call."""
    uses = {
        "words": lambda result: [result.word_ids(), result.tokens(1), result.sequence_ids(), result.is_fast],
        "positions": lambda result: [
            result.char_to_token(0, 5),
            result.token_to_word(1, 1),
            result.token_to_chars(0, 1),
        ],
        "indexed": lambda result: [result[0], result[:1], list(result), len(result), result.input_ids, repr(result)],
        "copied": lambda result: [copy.copy(result), copy.deepcopy(result), result.copy(), result | {"a": 1}],
        "pickled": lambda result: [packages_in_pickle(result), pickle.loads(pickle.dumps(result))],
        "converted": lambda result: result.convert_to_tensors("np"),
        "changed": lambda result: [result["input_ids"][0].append(1), result["attention_mask"][0].append(0), result],
        "attributes": lambda result: [sorted(vars(result)), hasattr(result, "labels"), type(result).__module__],
    }
    for name, use in uses.items():
        step(name, lambda use=use: use(tokenizer([TEXT, OTHER], padding=True)))
    texts = [TEXT]
    result = tokenizer(texts)
    texts[0] = OTHER
    step("after its input has changed", lambda: result)


def decoding(tokenizer, step, rng, scratch):
    rows = [tokenizer.encode(line) for line in LINES]
    rows += [rng.choices(range(len(tokenizer)), k=9) for _ in range(10)]
    for skip in (False, True):
        for clean_up in (None, False, True):
            options = {"skip_special_tokens": skip, "clean_up_tokenization_spaces": clean_up}
            step(
                f"rows, skip {skip}, clean-up {clean_up}",
                lambda o=options: [tokenizer.decode(row, **o) for row in rows],
            )
            step(f"batch, skip {skip}, clean-up {clean_up}", tokenizer.batch_decode, rows, **options)
        step(f"to tokens {skip}", tokenizer.convert_ids_to_tokens, rows[0], skip)
    step("no spaces between", tokenizer.decode, rows[0], spaces_between_special_tokens=False)
    given = [
        7,
        numpy.int64(7),
        [],
        [[7, 8]],
        [10**7],
        [-100],
        [None],
        "a",
        numpy.array([7, 8]),
        numpy.array([[7], [8]]),
    ]
    if find_spec("torch") and not os.environ.get("WITHOUT_TORCH"):
        import torch

        given += [torch.tensor(7), torch.tensor([7, 8]), torch.arange(200), torch.arange(200).view(2, -1)]
    for number, ids in enumerate(given):
        for method in ("decode", "batch_decode", "convert_ids_to_tokens"):
            step(f"shape {number}, {method}", getattr(tokenizer, method), ids)
    pieces = [tokenizer.tokenize(line) for line in LINES]
    step("to text", lambda: list(map(tokenizer.convert_tokens_to_string, pieces)))
    for number, tokens in enumerate([[], ["no such token"], (pieces[0][0],), pieces[0][0], [None], [3]]):
        step(f"odd tokens {number} to text", tokenizer.convert_tokens_to_string, tokens)
        step(f"odd tokens {number} to ids", tokenizer.convert_tokens_to_ids, tokens)
    step("mask", tokenizer.get_special_tokens_mask, rows[0], already_has_special_tokens=True)


def chats(tokenizer, step, rng, scratch):
    apply = tokenizer.apply_chat_template
    step("template", tokenizer.get_chat_template)
    rendered = step("rendered", apply, CHAT, tokenize=False)
    step("rendered and encoded", tokenizer, rendered)
    step("by default", apply, CHAT)
    step("ids", apply, CHAT, return_dict=False, add_generation_prompt=True)
    step("batch", apply, [CHAT, CHAT[:1]], return_dict=True, padding=True, return_tensors="np")
    step("truncated", apply, CHAT, return_dict=True, truncation=True, max_length=7)
    step("assistant mask", apply, CHAT, return_dict=True, return_assistant_tokens_mask=True)


def copies(tokenizer, step, rng, scratch):
    step("pickle", packages_in_pickle, tokenizer)
    step("unpickled", lambda: pickle.loads(pickle.dumps(tokenizer))(TEXT, truncation=True, max_length=5))
    step("shallow", lambda: copy.copy(tokenizer)(TEXT))
    step(
        "state of the backend",
        lambda: [packages_in_pickle(vars(tokenizer._tokenizer)), copy.deepcopy(vars(tokenizer._tokenizer))][0],
    )
    names = "__call__ __len__ encode decode batch_decode add_tokens add_special_tokens save_pretrained from_pretrained "
    names += "apply_chat_template convert_ids_to_tokens convert_tokens_to_string train_new_from_iterator"
    methods = {name: getattr(tokenizer, name) for name in names.split()}
    methods |= {f"backend.{name}": getattr(tokenizer._tokenizer, name) for name in ("add_tokens", "train", "decode")}
    for name, method in methods.items():
        step(f"{name} copied", lambda m=method: callable(copy.copy(functools.partial(m))) and copy.copy(m).__name__)
        if "." not in name:
            step(f"{name} by class, pickled", packages_in_pickle, getattr(type(tokenizer), name))
            step(
                f"{name} described",
                lambda m=method: [str(inspect.signature(m)), m.__doc__, m.__qualname__, inspect.ismethod(m)],
            )
            step(f"{name} weakly referenced", lambda m=method: weakref.WeakMethod(m)() == m)
    step("all pickled", lambda: [callable(method) for method in pickle.loads(pickle.dumps(list(methods.values())))])


def additions(tokenizer, step, rng, scratch):
    tokenizer, token = copy.deepcopy(tokenizer), AddedToken("<tide>", lstrip=True)
    step("words", tokenizer.add_tokens, ["Zorblat", token, "Zorblat", ""])
    step("again", tokenizer.add_tokens, "Zorblat")
    step("special", tokenizer.add_tokens, [AddedToken("<quay>")], special_tokens=True)
    step("named", tokenizer.add_special_tokens, {"pad_token": "<filler>", "additional_special_tokens": ["<dock>"]})
    for number, bad in enumerate([[3], [None], None]):
        step(f"bad {number}", tokenizer.add_tokens, bad)
    step("state", lambda: [len(tokenizer), tokenizer.pad_token_id, tokenizer.get_added_vocab()])
    row = step("text", tokenizer.encode, "a Zorblat's <tide> b<quay>c <dock> d")
    step("text decoded", lambda: [tokenizer.decode(row, skip_special_tokens=skip) for skip in (False, True)])
    step("other text", tokenizer, TEXT, return_offsets_mapping=True)
    step("save", lambda: bool(tokenizer.save_pretrained(scratch)))
    step("files", lambda: sorted(os.listdir(scratch)))
    step("reloaded", lambda: (lambda t: [len(t), t.pad_token_id, t(TEXT, OTHER).input_ids])(load(scratch)))
    step("vocabulary", lambda: [os.path.basename(path) for path in tokenizer.save_vocabulary(str(scratch))])
    step("retrained", lambda: len(tokenizer.train_new_from_iterator([TEXT], 2000, show_progress=False)) > 0)


def others(tokenizer, step, rng, scratch):
    """The methods that only some releases have, and those that are for transformers' own use."""
    one, two = [5, 6, 7], [8, 9]
    calls = {
        "encode_plus": (TEXT, OTHER),
        "batch_encode_plus": ([TEXT],),
        "prepare_for_model": (one, two),
        "prepare_seq2seq_batch": ([TEXT], [OTHER]),
        "build_inputs_with_special_tokens": (one, two),
        "create_token_type_ids_from_sequences": (one, two),
        "truncate_sequences": (one, two, 1),
        "clean_up_tokenization": ("a . b",),
        "encode_message_with_chat_template": (CHAT[1], CHAT[:1]),
        "prepare_for_tokenization": (TEXT,),
        "as_target_tokenizer": (),
        "sanitize_special_tokens": (),
        "update_post_processor": (),
    }
    tokenizer = copy.deepcopy(tokenizer)
    for name, arguments in calls.items():
        step(name, lambda name=name, arguments=arguments: getattr(tokenizer, name)(*arguments))
    strategies = tokenizer._get_padding_truncation_strategies(False, True, 5)
    step("set_truncation_and_padding", lambda: tokenizer.set_truncation_and_padding(*strategies[:3], 0, None, None))
    step("which is meant to last", lambda: tokenizer.backend_tokenizer.truncation)


ALL = (attributes, calls, bad_calls, results, decoding, chats, copies, additions, others)

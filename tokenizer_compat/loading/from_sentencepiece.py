"""Gives a tokenizer that has only a SentencePiece model to be built from that model's ids."""

import json
from importlib import import_module
from pathlib import Path

from tokenizers import Tokenizer

from ..patching import matrix
from ..pipeline import components, probes
from ..pipeline.changes import change, describe
from ..upstream import classes, edge_tokens, flags
from ..upstream.protocols import FastTokenizer
from ..vocabulary import sentencepiece_model, spacing
from ..vocabulary.sentencepiece_model import Proto
from . import evidence
from .load import Load


def read(load: Load) -> Proto | None:
    """Return the SentencePiece model, if that is all that the load has to build from."""
    path = load.files.get("vocab_file") or ""
    if load.files.get("tokenizer_file") or not path.endswith(".model") or load.other_source:
        return None
    if not load.is_all_stock or load.traits.left_to_stock or load.caller_arguments.get("tokenizer_file"):
        return None
    try:
        protobuf = import_module("transformers.convert_slow_tokenizer").import_protobuf()
        proto: Proto = protobuf.ModelProto.FromString(Path(path).read_bytes())
    except Exception:  # a tiktoken file under that name, or no protobuf: stock knows what to do or to say
        return None
    return proto if proto.pieces else None


def prepare(load: Load) -> None:
    """Hand the generic class a backend, where it cannot convert the model itself."""
    is_generic = load.cls is classes.generic_base(load.cls)
    if load.sentencepiece and is_generic and not matrix.stock_does("converts_sentencepiece_in_any_class"):
        load.stock_arguments["tokenizer_object"] = sentencepiece_model.backend(load.sentencepiece)


def settle(load: Load, tokenizer: FastTokenizer, proto: Proto) -> None:
    """Give the tokenizer the model's own merges and pipeline, unless stock's conversion gives the same."""
    backend, given = tokenizer._tokenizer, load.config | load.caller_arguments
    symbols = sentencepiece_model.symbols(proto)
    lines = [*probes.LINES, *(f"a{token}b {token} c" for token in filter(None, [tokenizer.eos_token, *symbols[-1:]]))]
    converted, on_stock = components.read(backend), _outputs(backend, lines)
    load.left_to_stock = None

    backend.model = sentencepiece_model.model(proto, backend.model)
    spec = json.loads(backend.to_str())
    spec["added_tokens"] = [token for token in spec["added_tokens"] if token["content"] not in symbols]
    candidate = Tokenizer.from_str(json.dumps(spec))
    pipeline = sentencepiece_model.pipeline(
        proto,
        converted,
        adds_prefix=given.get("add_prefix_space") is not False,
        prefixes_every_part=given.get("legacy") is not False,
    )
    components.write(candidate, pipeline)
    candidate.add_tokens(spacing.guarded(candidate, symbols, special=False))
    right = _outputs(candidate, lines)
    if _outputs(backend, lines) != right:
        candidate.encode_special_tokens = backend.encode_special_tokens
        tokenizer._tokenizer = backend = candidate
    own_way = change("pipeline", "model", "converts it its own way", "as SentencePiece does")
    load.changes += evidence.of_lines(own_way, lines, on_stock, right, backend)
    if "add_bos_token" in load.traits.config_keys and given.get("add_bos_token") is None:  # true in each of v4's
        _add_bos(load, tokenizer)
    flags.follow_pipeline(tokenizer, components.read(backend))


def _outputs(backend: Tokenizer, lines: list[str]) -> list[tuple[list[int], str]]:
    rows = [backend.encode(line, add_special_tokens=False).ids for line in lines]
    return [(row, backend.decode(row, False)) for row in rows]


def _add_bos(load: Load, tokenizer: FastTokenizer) -> None:
    before = components.read_component(tokenizer._tokenizer, "post_processor")
    if (after := edge_tokens.switched(tokenizer, before, "bos", True)) != before:
        components.write_component(tokenizer._tokenizer, "post_processor", after)
        load.changes.append(change("pipeline", "post_processor", describe(before), describe(after), probes.LINES[0]))

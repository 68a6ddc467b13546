"""What decides a pipeline: the arguments of the call, then the config keys that v4 applied, then tokenizer.json."""

from tokenizers import Tokenizer

from ..patching import matrix
from ..pipeline import components, edits, files, recognition, template
from ..pipeline.schema import Pipeline
from ..upstream import classes, edge_tokens, flags
from ..upstream.protocols import Arguments, FastTokenizer
from . import announcements
from .load import Load


def trusted_pipeline(load: Load, path: str, backend: Tokenizer, in_file: Pipeline, on_stock: Pipeline) -> Pipeline:
    """Return the file's pipeline, except where the file is known to be bad."""
    if recognition.destroys_text(in_file, backend):
        if components.find(on_stock, "pre_tokenizer", "ByteLevel") and components.find(
            on_stock, "decoder", "ByteLevel"
        ):
            return components.with_parts(on_stock, in_file, "model", "post_processor")
        raise files.BrokenFile(
            f"{path} loses every space: it has a SentencePiece pipeline over a byte-level vocabulary, as "
            "some transformers 5 releases saved it. Restore the pipeline from the model that it was based on: "
            f"tokenizer-compat repair {load.location} --base BASE_MODEL --output DIR"
        )
    split = components.find(in_file, "pre_tokenizer", "Split")
    regex = split["pattern"].get("Regex", "") if split else ""
    for bad in classes.bad_regexes():
        if bad.has in regex and bad.lacks not in regex:
            if bad in (load.traits.bad_regex, classes.named(classes.forced_for(load.model_type)).bad_regex):
                return edits.with_regex(in_file, bad.right)
            if load.unreachable and regex == bad.usually:
                announcements.warn_once(load, f"its regex is wrong if it is a Qwen3.5, and {load.unreachable}")
    return in_file


def resolve(load: Load, tokenizer: FastTokenizer, trusted: Pipeline, chosen: Arguments) -> Pipeline:
    """Return the pipeline that the load should give. `chosen` are the arguments of the call."""
    configured = from_config(load.config, _declared_traits(load), trusted)
    supplies_bos = configured.get("add_bos_token") and not edge_tokens.adds(tokenizer, trusted["post_processor"], "bos")
    if supplies_bos and "bos_eos" not in load.fixes and matrix.stock_does("ignores_bos_and_eos_in_the_config"):
        del configured["add_bos_token"]  # nothing would keep it from doubling the BOS of a rendered chat

    ranked = {key: value for key, value in load.traits.own_defaults.items() if load.config.get(key) in (None, value)}
    ranked |= configured
    ranked |= {key: value for key, value in chosen.items() if value is not None or key == "strip_accents"}
    if ranked.get("fix_mistral_regex"):
        ranked["fix_mistral_regex"] = recognition.is_mistral(tokenizer._tokenizer, load.model_type)

    pipeline = edits.edited(trusted, ranked)
    post_processor = edge_tokens.renamed(tokenizer, pipeline["post_processor"], _former_names(load, chosen))
    for edge in template.EDGES:
        if (on := ranked.get(f"add_{edge}_token")) is not None:
            post_processor = edge_tokens.switched(tokenizer, post_processor, edge, on)
    if supplies_bos and edge_tokens.adds(tokenizer, post_processor, "bos"):
        tokenizer.init_kwargs[flags.NO_SECOND_BOS] = True
    return pipeline | {"post_processor": post_processor}


def from_config(config: Arguments, traits: classes.Traits, pipeline: Pipeline) -> Arguments:
    """Return the keys of a config that count as arguments, under a class with these traits."""
    keys = ["fix_mistral_regex", *traits.config_keys]
    splitter, normalizer = pipeline["pre_tokenizer"], pipeline["normalizer"]
    if splitter and splitter["type"] == "ByteLevel" and config.get("add_prefix_space") != splitter["add_prefix_space"]:
        keys.append("add_prefix_space")
    if not normalizer or normalizer["type"] != "BertNormalizer":
        keys = [key for key in keys if key not in edits.BERT_FLAGS]
    unapplied = traits.unapplied_defaults if config.get("backend") == "tokenizers" else {}  # only v5 writes this
    return {key: config[key] for key in keys if key in config and (key, config[key]) not in unapplied.items()}


def _declared_traits(load: Load) -> classes.Traits:
    """Return the traits of the class that the config names, which is the one that v4 would have built."""
    lineage = classes.lineage(load.cls)
    return classes.named(
        load.config.get("tokenizer_class") or lineage[0], *([] if classes.is_stock(load.cls) else lineage)
    )


def _former_names(load: Load, chosen: Arguments) -> dict[str, str]:
    """Return the former value of each special token that the call renames."""
    keys = [key for pair in edge_tokens.KEYS.values() for key in pair if chosen.get(key)]
    former = classes.defaults(load.cls) | load.config | load.special_tokens_map if keys else {}
    values = {key: former.get(key) for key in keys}
    return {key: value["content"] if isinstance(value, dict) else str(value) for key, value in values.items() if value}

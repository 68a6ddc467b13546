"""Builds one tokenizer of transformers' own class around the backend that tokenizer.json describes.

The class's `__init__` runs as usual, but on v5 with next to no vocabulary, so that what it builds costs nothing and
shows what stock would have done. The base class is then handed the file's backend, and once the class has finished,
the pipeline is set to what the precedence rule asks for.
"""

import base64
import inspect
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from tokenizers import AddedToken, Tokenizer, models

from ..core import comparison, edits, files, pipeline, precedence, tokenizer_file
from ..core.pipeline import Pipeline
from . import classes, flags, matrix
from .initial_tokens import InitialTokens
from .loads import Load
from .patcher import Args, Kwargs

_SOURCES = ("tokenizer_file", "tokenizer_object", "vocab", "merges", "from_slow")


class _Handover:
    """The base class deep-copies its `tokenizer_object`, which for a backend is a second full build."""

    def __init__(self, backend: Tokenizer) -> None:
        self._backend = backend

    def __deepcopy__(self, memo: object) -> Tokenizer:
        return self._backend


class Assembly:
    def __init__(self, load: Load, fast_class: type, path: str) -> None:
        self.load, self.path = load, path
        self.lineage = classes.lineage(load.cls)
        self.on_v5 = matrix.stock_does("rebuilds_the_pipeline")
        if self.on_v5 and classes.KEEP_THEIR_VOCABULARY.intersection(self.lineage):
            self.backend, self.vocabulary = tokenizer_file.read_with_vocabulary(path)
        else:
            self.backend, self.vocabulary = tokenizer_file.read(path), {}
        self.file = pipeline.read(self.backend)
        self.limits = self.backend.truncation, self.backend.padding

        with_init = [base for base in load.cls.__mro__[:-1] if "__init__" in vars(base)]
        self.stock_class = next(filter(classes.is_stock, with_init))
        self.has_foreign_init = with_init[0] is not self.stock_class
        self.stock_rebuilds = self.on_v5 and load.cls is not fast_class and "__init__" in vars(load.cls)

        self.arguments = dict(load.arguments)
        self.given = load.config | load.passed  # what the outermost __init__ receives
        self.tokens = InitialTokens(self.backend, bool(classes.STATEFUL.intersection(self.lineage)))
        for source in (load.config, self._special_tokens_map, load.passed):
            self.tokens.declare(source)
        self.scaffold: dict[str, Any] = {}
        self.tokenizer: Any = None
        self.open = True

    def class_arguments(self, kwargs: Kwargs) -> Kwargs:
        """In place of v5's `convert_to_native_format`, which parses the whole file in Python."""
        kwargs = {key: value for key, value in kwargs.items() if key not in (*_SOURCES, "trust_remote_code")}
        if self.stock_rebuilds:
            class_model = getattr(self.load.cls, "model", None)
            if (class_model.__name__ if class_model else self.file["model"]["type"]) == "Unigram":
                kwargs["vocab"] = self._few_pieces(kwargs)
            charsmap = pipeline.find(self.file, "normalizer", "Precompiled")
            if charsmap and matrix.stock_does("passes_on_the_charsmap"):
                kwargs["_spm_precompiled_charsmap"] = base64.b64decode(charsmap["precompiled_charsmap"])
        return kwargs

    def heed_subclass(self, tokenizer: Any, args: Args, kwargs: Kwargs) -> None:
        """What a third party's `__init__` hands to the stock class is on purpose, and counts as arguments."""
        signature = inspect.signature(vars(self.stock_class)["__init__"])
        passed = dict(zip(list(signature.parameters)[1:], args, strict=False)) | kwargs
        own = {key: value for key, value in passed.items() if value is not self.given.get(key) and value is not None}
        own = {key: value for key, value in own.items() if key in _SOURCES or value != self.given.get(key)}
        vocab = passed.get("vocab")
        resized = isinstance(vocab, dict | list) and len(vocab) != self.backend.get_vocab_size(with_added_tokens=False)
        if resized or any(own.get(key) for key in _SOURCES) or vars(tokenizer).get("_tokenizer") is not None:
            self.load.left_to_stock = f"{self.load.cls.__name__} builds its own backend"
            self.open = False
            return
        heeded = {*signature.parameters, *(("add_bos_token", "add_eos_token") if self.on_v5 else ())}
        self.arguments |= precedence.from_config(own, (), self.file)
        self.arguments |= {key: value for key, value in own.items() if key in heeded}
        self.tokens.declare(own)

    def base_arguments(self, tokenizer: Any, kwargs: Kwargs) -> Kwargs:
        """Called as the base class's `__init__` starts."""
        self.tokenizer = tokenizer
        if self.stock_rebuilds:
            built = vars(tokenizer).get("_tokenizer") or Tokenizer(models.BPE(fuse_unk=True))
            self.scaffold = pipeline.read(built)
            if self.file["post_processor"] is None:
                self.backend.post_processor = built.post_processor
        elif kwargs.get("from_slow"):  # v4's Llama and T5 convert the SentencePiece model to apply add_prefix_space
            self.scaffold = edits.edited(self.file, {key: kwargs.get(key) for key in ("add_prefix_space", "legacy")})
        dropped = (*_SOURCES, "_spm_precompiled_charsmap", "fix_mistral_regex")  # the last crashes 5.0 to 5.4
        kwargs = {key: value for key, value in kwargs.items() if key not in dropped}
        return self.tokens.supervise(tokenizer, kwargs) | {"tokenizer_object": _Handover(self.backend)}

    def finish(self) -> None:
        """Called once the stock class's `__init__` has returned."""
        if not self.open or self.tokenizer is None:
            return
        self.open = False
        tokenizer, backend = self.tokenizer, self.backend
        if tokenizer._tokenizer is not backend:
            raise RuntimeError("the class replaced its backend")
        self.tokens.release(tokenizer)

        left = pipeline.read(backend)
        untouched = [name for name in self.scaffold if name != "post_processor" and left[name] == self.file[name]]
        stock = left | {name: self.scaffold[name] for name in untouched}
        special = flags.special_tokens(tokenizer)
        base = self._trusted(stock)
        arguments = self._ranked_arguments(base)
        wanted = precedence.resolve(base, arguments, special, self._renamed())
        if classes.STATEFUL.intersection(self.lineage):
            if "WhisperTokenizer" in self.lineage and not self.on_v5 and backend.token_to_id("<|startoftranscript|>"):
                tokenizer.set_prefix_tokens()  # v4 takes a language and a task, and leaves them out of the prefix
            wanted["post_processor"] = left["post_processor"] = pipeline.read_component(backend, "post_processor")
        pipeline.write(backend, wanted, left)

        self.load.changes += comparison.changes(stock, wanted, backend)
        self.load.changes += self.tokens.changes(self.stock_rebuilds)
        flags.read_from(tokenizer, wanted)
        supplied = self._config_arguments(base).get("add_bos_token") and not special.has_edge(base, "bos")
        if supplied and special.has_edge(wanted, "bos"):
            tokenizer.init_kwargs[flags.NO_SECOND_BOS] = True
        self._tidy(tokenizer)

    def _ranked_arguments(self, base: Pipeline) -> Kwargs:
        needed = {key: value for name in self.lineage for key, value in classes.OWN_DEFAULTS.get(name, {}).items()}
        ranked = {key: value for key, value in needed.items() if self.load.config.get(key) in (None, value)}
        ranked |= self._config_arguments(base)
        ranked |= {key: value for key, value in self.arguments.items() if value is not None or key == "strip_accents"}
        if ranked.get("fix_mistral_regex"):
            ranked["fix_mistral_regex"] = precedence.is_mistral(self.backend, files.model_type(self.load.folder))
        return ranked

    def _config_arguments(self, base: Pipeline) -> Kwargs:
        declared = [classes.plain_name(self.load.config.get("tokenizer_class") or self.lineage[0])]
        declared += [] if classes.is_stock(self.load.cls) else self.lineage
        return precedence.from_config(self.load.config, declared, base)

    def _trusted(self, stock: Pipeline) -> Pipeline:
        """The file's pipeline, except where the file is known to be bad."""
        if precedence.destroys_text(self.file, self.backend):
            if not all(pipeline.find(stock, name, "ByteLevel") for name in ("pre_tokenizer", "decoder")):
                raise files.BrokenFile(
                    f"{self.path} loses every space: it has a SentencePiece pipeline over a byte-level vocabulary, as "
                    "some transformers 5 releases saved it. Restore the pipeline from the model that it was based on: "
                    f"tokenizer-compat repair {self.load.name} --base BASE_MODEL --output DIR"
                )
            return stock | {"model": self.file["model"], "post_processor": self.file["post_processor"]}
        regex = (pipeline.find(self.file, "pre_tokenizer", "Split") or {}).get("pattern", {}).get("Regex", "")
        for row in matrix.read()["known_bad"]:
            if row["has"] not in regex or row["lacks"] in regex:
                continue
            if row["class"] in self.lineage or files.model_type(self.load.folder) in row["model_types"]:
                return edits.with_regex(self.file, row["regex"])
        return self.file

    def _renamed(self) -> dict[str, str]:
        keys = [key for pair in precedence.EDGE_KEYS.values() for key in pair if self.arguments.get(key)]
        former = classes.defaults(self.load.cls) | self.load.config | self._special_tokens_map if keys else {}
        values = {key: former.get(key) for key in keys}
        return {
            key: value["content"] if isinstance(value, dict) else str(value) for key, value in values.items() if value
        }

    @cached_property
    def _special_tokens_map(self) -> dict[str, Any]:
        path = self.load.files.get("special_tokens_map_file")
        return files.read_json(path) if path and "added_tokens_decoder" not in self.load.config else {}

    def _few_pieces(self, kwargs: Kwargs) -> list[tuple[str, float]]:
        """Unigram classes look for their special tokens in the vocabulary, at ids as high as 105."""
        named = (classes.defaults(self.load.cls) | kwargs).items()
        special: Iterator[str] = (
            str(value) for key, value in named if key.endswith("_token") and isinstance(value, str | AddedToken)
        )
        first = filter(None, map(self.backend.id_to_token, range(128)))
        return [(piece, 0.0) for piece in dict.fromkeys([*first, *special])]

    def _tidy(self, tokenizer: Any) -> None:
        backend = self.backend
        truncation, padding = self.limits  # Nougat sets its own
        backend.enable_truncation(**truncation) if truncation else backend.no_truncation()
        backend.enable_padding(**padding) if padding else backend.no_padding()
        tokenizer.init_kwargs.pop("vocab", None)  # Udop would save the few pieces in its config
        if (asked := self.given.get("fix_mistral_regex")) is not None:
            tokenizer.init_kwargs["fix_mistral_regex"] = asked
        if not self.file["model"].get("end_of_word_suffix"):
            vars(backend).pop("decode", None)  # CLIP's, which turns that suffix into a space
        vars(tokenizer).update({f"_{key}": value for key, value in self.vocabulary.items()})

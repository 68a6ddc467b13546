"""Builds one tokenizer of transformers' own class around the backend that tokenizer.json describes.

The class's `__init__` runs as usual, but on v5 with next to no vocabulary, so that what it builds costs nothing and
shows what stock would have done. The generic class is then handed the file's backend, and once the class has
finished, the pipeline is set to what the precedence rule asks for. `hooks` calls the methods, in their order here.
"""

import base64
import inspect
from typing import Any

from tokenizers import AddedToken, Tokenizer, models

from ..patching import matrix
from ..pipeline import comparison, components, edits, template, tokenizer_file
from ..pipeline.schema import Pipeline, Step
from ..upstream import classes, flags, model_text
from ..upstream.protocols import Arguments, FastTokenizer
from . import precedence, v4_defaults
from .initial_tokens import InitialTokens
from .load import Load

_SOURCES = ("tokenizer_file", "tokenizer_object", "vocab", "merges", "from_slow")


class _Handover:
    """Passes a backend through the deep copy that stock makes of `tokenizer_object`, which is a second full build."""

    def __init__(self, backend: Tokenizer) -> None:
        self._backend = backend

    def __deepcopy__(self, memo: object) -> Tokenizer:
        return self._backend


class Assembly:
    """One tokenizer, from the reading of its file until its pipeline is settled."""

    def __init__(self, load: Load, path: str) -> None:
        self.load, self.path = load, path
        rebuilds = matrix.stock_does("rebuilds_the_pipeline")
        if rebuilds and load.traits.keeps_its_vocabulary:
            self.backend, self._vocabulary = tokenizer_file.read_with_vocabulary(path)
        else:
            self.backend, self._vocabulary = tokenizer_file.read(path), {}
        self._file_pipeline = components.read(self.backend)
        self._file_limits = self.backend.truncation, self.backend.padding
        self._class_pipeline: Pipeline | None = None  # what the class builds for itself, if it builds one

        with_init = [base for base in load.cls.__mro__[:-1] if "__init__" in vars(base)]
        self.stock_class = next(filter(classes.is_stock, with_init))
        self.has_foreign_init = with_init[0] is not self.stock_class
        self.stock_rebuilds = rebuilds and load.cls is not classes.generic_base(load.cls) and with_init[0] is load.cls

        self.init_arguments = load.config | load.stock_arguments  # what the outermost `__init__` receives
        self._chosen_arguments = dict(load.caller_arguments)  # by the caller, or by a third party's subclass
        self.tokens = InitialTokens(self.backend, class_may_add=load.traits.owns_post_processor)
        for source in (load.config, load.special_tokens_map, load.stock_arguments):
            self.tokens.declare(source)
        self.tokenizer: FastTokenizer | None = None
        self.has_heeded_subclass = False
        self.is_open = True

    def arguments_for_class(self, arguments: Arguments) -> Arguments:
        """Return what v5's `convert_to_native_format` would, without parsing the whole file in Python."""
        arguments = {key: value for key, value in arguments.items() if key not in (*_SOURCES, "trust_remote_code")}
        if self.stock_rebuilds:
            class_model = getattr(self.load.cls, "model", None)
            if (class_model.__name__ if class_model else self._file_pipeline["model"]["type"]) == "Unigram":
                arguments["vocab"] = self._few_pieces(arguments)
            charsmap = components.find(self._file_pipeline, "normalizer", "Precompiled")
            if charsmap and matrix.stock_does("passes_on_the_charsmap"):
                arguments["_spm_precompiled_charsmap"] = base64.b64decode(charsmap["precompiled_charsmap"])
        return arguments

    def heed_subclass(self, tokenizer: FastTokenizer, args: tuple[Any, ...], kwargs: Arguments) -> None:
        """Count what a third party's `__init__` hands to the stock class as chosen, since it is on purpose."""
        self.has_heeded_subclass = True
        parameters = inspect.signature(vars(self.stock_class)["__init__"]).parameters
        handed = dict(zip(list(parameters)[1:], args, strict=False)) | kwargs
        received = self.init_arguments
        own = {key: value for key, value in handed.items() if value is not received.get(key) and value is not None}
        own = {key: value for key, value in own.items() if key in _SOURCES or value != received.get(key)}
        vocab = handed.get("vocab")
        resized = isinstance(vocab, dict | list) and len(vocab) != self.backend.get_vocab_size(with_added_tokens=False)
        if resized or any(own.get(key) for key in _SOURCES) or vars(tokenizer).get("_tokenizer") is not None:
            self.load.left_to_stock = f"{self.load.cls.__name__} builds its own backend"
            self.is_open = False
            return
        heeded = set(parameters)
        if matrix.stock_does("takes_bos_and_eos_arguments_in_any_class"):
            heeded |= {"add_bos_token", "add_eos_token"}
        self._chosen_arguments |= precedence.from_config(own, classes.Traits(), self._file_pipeline)
        self._chosen_arguments |= {key: value for key, value in own.items() if key in heeded}
        self.tokens.declare(own)

    def arguments_for_generic_class(self, tokenizer: FastTokenizer, arguments: Arguments) -> Arguments:
        """Note what the class has built, and return arguments that hand the file's backend to the generic class."""
        self.tokenizer = tokenizer
        if self.stock_rebuilds:
            built = vars(tokenizer).get("_tokenizer") or Tokenizer(models.BPE(fuse_unk=True))
            self._class_pipeline = components.read(built)
            if self._file_pipeline["post_processor"] is None:
                self.backend.post_processor = built.post_processor
        elif arguments.get("from_slow"):  # v4's Llama and T5 convert the SentencePiece model to apply these
            converted_with = {key: arguments.get(key) for key in ("add_prefix_space", "legacy")}
            self._class_pipeline = edits.edited(self._file_pipeline, converted_with)
        dropped = (*_SOURCES, "_spm_precompiled_charsmap", "fix_mistral_regex")  # the last crashes some releases
        arguments = {key: value for key, value in arguments.items() if key not in dropped}
        if "load_defaults" in self.load.fixes:
            arguments = v4_defaults.special_tokens(self.load, self.backend, arguments)
        return self.tokens.supervise(tokenizer, arguments) | {"tokenizer_object": _Handover(self.backend)}

    def finish(self) -> None:
        """Settle the pipeline, once the stock class's `__init__` has returned, and note how it differs from stock's."""
        if not self.is_open or self.tokenizer is None:
            return
        self.is_open = False
        load, tokenizer, backend = self.load, self.tokenizer, self.backend
        if tokenizer._tokenizer is not backend:
            raise RuntimeError("the class replaced its backend")
        self.tokens.release(tokenizer)

        after_init = components.read(backend)
        stocks = self._pipeline_on_stock(after_init)
        trusted = precedence.trusted_pipeline(load, self.path, backend, self._file_pipeline, stocks)
        right = precedence.resolve(load, tokenizer, trusted, self._chosen_arguments)
        if load.traits.owns_post_processor:
            right["post_processor"] = after_init["post_processor"] = self._own_post_processor(tokenizer)
        elif right["post_processor"] is None and template.adds_nothing(after_init["post_processor"]):
            right["post_processor"] = after_init["post_processor"]  # v5's, which keeps padding out of `sequence_ids`
        components.write(backend, right, after_init)

        load.changes += comparison.changes(stocks, right, backend)
        load.changes += self.tokens.changes(self.stock_rebuilds)
        flags.follow_pipeline(tokenizer, right)
        model_text.remember(backend, self.path)
        self._tidy(tokenizer)

    def _pipeline_on_stock(self, after_init: Pipeline) -> Pipeline:
        """Return the parts that the class built for itself, with those that `__init__` then set on the backend."""
        if self._class_pipeline is None:
            return after_init.copy()
        untouched = (name for name in components.PARTS if after_init[name] == self._file_pipeline[name])
        kept = [name for name in untouched if name != "post_processor"]  # stock does take the file's
        return components.with_parts(after_init, self._class_pipeline, *kept)

    def _own_post_processor(self, tokenizer: FastTokenizer) -> Step | None:
        if (builder := self.load.traits.prefix_builder) and matrix.stock_does("leaves_the_prefix_unbuilt"):
            method, needed_token = builder
            if self.backend.token_to_id(needed_token):
                getattr(tokenizer, method)()
        return components.read_component(self.backend, "post_processor")

    def _few_pieces(self, arguments: Arguments) -> list[tuple[str, float]]:
        """Return a vocabulary in which a Unigram class finds its special tokens, at ids as high as 105."""
        named = (classes.defaults(self.load.cls) | arguments).items()
        special = (str(value) for key, value in named if key.endswith("_token") and isinstance(value, str | AddedToken))
        first = filter(None, map(self.backend.id_to_token, range(128)))
        return [(piece, 0.0) for piece in dict.fromkeys([*first, *special])]

    def _tidy(self, tokenizer: FastTokenizer) -> None:
        """Undo what the class did on the strength of the pipeline that it built for itself."""
        backend = self.backend
        truncation, padding = self._file_limits  # Nougat sets its own
        backend.enable_truncation(**truncation) if truncation else backend.no_truncation()
        backend.enable_padding(**padding) if padding else backend.no_padding()
        tokenizer.init_kwargs.pop("vocab", None)  # Udop would save the few pieces in its config
        if (asked := self.init_arguments.get("fix_mistral_regex")) is not None:
            tokenizer.init_kwargs["fix_mistral_regex"] = asked
        if not self._file_pipeline["model"].get("end_of_word_suffix"):
            vars(backend).pop("decode", None)  # CLIP's, which turns that suffix into a space
        vars(tokenizer).update({f"_{key}": value for key, value in self._vocabulary.items()})

"""Encodes so that a text which already starts with BOS, as a rendered chat does, gets no second one."""

from typing import Any

from tokenizers import Encoding, Tokenizer

from . import pipeline, template


class Backend:
    """Stands in for a backend during one call."""

    def __init__(self, backend: Tokenizer, bos: str | None) -> None:
        self.__dict__.update(_backend=backend, _bos=bos)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._backend, name)

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(self._backend, name, value)

    def encode_batch(self, inputs: list[Any], **options: bool) -> list[Encoding]:
        return encode_batch(self._backend, self._bos, inputs, **options)


def encode_batch(
    backend: Tokenizer,
    bos: str | None,
    input: list[Any],
    is_pretokenized: bool = False,
    add_special_tokens: bool = True,
) -> list[Encoding]:
    def encode(encoder: Tokenizer, items: list[Any], special: bool) -> list[Encoding]:
        return list(type(encoder).encode_batch(encoder, items, is_pretokenized, special))

    if not bos or not add_special_tokens or backend.encode_special_tokens:
        return encode(backend, input, add_special_tokens)
    has_bos = [_starts_with(item, bos) for item in input]
    if not any(has_bos):
        return encode(backend, input, True)
    post_processor = pipeline.read_component(backend, "post_processor")
    if bos not in template.edge_tokens(post_processor, "bos"):
        return encode(backend, input, True)

    own = [item for item, flag in zip(input, has_bos, strict=True) if flag]
    if backend.num_special_tokens_to_add(False) == 1 and all(isinstance(item, str) for item in own):
        with_own = encode(backend, own, False)
    else:
        with_own = encode(_without_first_bos(backend, post_processor, bos), own, True)
    groups = {
        True: iter(with_own),
        False: iter(encode(backend, [i for i, f in zip(input, has_bos, strict=True) if not f], True)),
    }
    encodings = [next(groups[flag]) for flag in has_bos]
    if (padding := backend.padding) and padding["length"] is None:
        longest = max(map(len, encodings))
        for encoding in encodings:
            encoding.pad(longest, **{key: padding[key] for key in ("direction", "pad_id", "pad_type_id", "pad_token")})
    return encodings


def may_start_with(texts: Any, bos: str) -> bool:
    """False only for a text, or a batch, in which none does."""
    if isinstance(texts, str):
        return texts.startswith(bos)
    return not isinstance(texts, list | tuple) or any(_starts_with(item, bos) for item in texts)


def _starts_with(item: Any, bos: str) -> bool:
    while isinstance(item, list | tuple) and item:
        item = item[0]
    return isinstance(item, str) and item.startswith(bos)


def _without_first_bos(backend: Tokenizer, post_processor: pipeline.Step | None, bos: str) -> Tokenizer:
    """A backend on the same model, since other threads may be encoding with this one."""
    others, special = template.as_template(post_processor)
    for form in ("single", "pair"):
        pieces = special[form]
        special[form] = pieces[1:] if pieces[0].get("SpecialToken", {}).get("id") == bos else pieces
    twin = Tokenizer(backend.model)
    twin.normalizer, twin.pre_tokenizer = backend.normalizer, backend.pre_tokenizer
    pipeline.write(twin, {"post_processor": pipeline.join("post_processor", [*others, special])})
    twin.add_tokens([token for _, token in sorted(backend.get_added_tokens_decoder().items())])
    if backend.truncation:
        twin.enable_truncation(**backend.truncation)
    if backend.padding:
        twin.enable_padding(**backend.padding)
    return twin

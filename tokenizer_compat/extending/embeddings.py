"""Gives a PyTorch model a row for each new id, in its embeddings and its output layer.

This module imports torch only once it is given a model.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import accumulate, chain
from typing import TYPE_CHECKING, Any, Protocol

from tokenizers import Tokenizer

if TYPE_CHECKING:
    from torch import Tensor, nn


class LanguageModel(Protocol):
    """A `PreTrainedModel`, or a wrapper that passes these on to one."""

    config: Any

    def get_input_embeddings(self) -> "nn.Module": ...
    def get_output_embeddings(self) -> "nn.Module | None": ...
    def resize_token_embeddings(self, new_num_tokens: int, *, mean_resizing: bool) -> object: ...
    def modules(self) -> Iterator["nn.Module"]: ...
    def state_dict(self, *, keep_vars: bool) -> dict[str, "Tensor"]: ...


class Embeddings:
    """The layers of one model that have a row for each id."""

    def __init__(self, model: LanguageModel, backend: Tokenizer) -> None:
        """Raise at once if the model cannot take new rows, or is not the backend's."""
        if not hasattr(model, "resize_token_embeddings") or not hasattr(model, "state_dict"):
            raise TypeError(f"`model` must be a PyTorch model of transformers, not {type(model).__name__}")
        self._model = model
        for layer in self._layers():
            _require_plain(layer)
        added = backend.get_added_tokens_decoder()
        needed = 1 + max(i for i in backend.get_vocab(with_added_tokens=False).values() if i not in added)
        if self._rows() < needed:
            raise ValueError(
                f"the model has {self._rows():,} rows, and the tokenizer's vocabulary needs {needed:,} already. If it "
                f"was extended without the model, call extend_embeddings(model, base_tokenizer, tokenizer) first."
            )

    def extend(self, old_ids: Mapping[int, Sequence[int]]) -> None:
        """Start the row of each new id at the mean of its old ids' rows. A row with none gets the mean of all rows.

        The model never shrinks, so spare rows are used first. If this fails, the model is as it was.
        """
        import torch

        old_rows, rows = self._rows(), max(old_ids) + 1
        sources = {new: old for new, old in old_ids.items() if old}
        others = sorted({*old_ids, *range(old_rows, rows)}.difference(sources))
        with torch.no_grad(), _restored_on_failure(self._model):
            grown = self._grow(rows) if rows > old_rows else []
            own = [tensor for layer in self._layers() for tensor in layer.parameters(recurse=False)]
            # A tied tensor is there twice, and gets the same values both times.
            tables = [tensor.view(len(tensor), -1) for tensor in [*own, *grown]]
            means = [_means(table[:old_rows], list(sources.values()), len(others)) for table in tables]
            for table, values in zip(tables, means, strict=True):
                table[[*sources, *others]] = values

    def _layers(self) -> list["nn.Module"]:
        layers = self._model.get_input_embeddings(), self._model.get_output_embeddings()
        return [layer for layer in layers if layer is not None]

    def _rows(self) -> int:
        sizes = {len(layer.weight) for layer in self._layers()}
        if len(sizes) > 1:
            raise ValueError(f"the model's embeddings and output layer differ in their rows: {sorted(sizes)}")
        return sizes.pop()

    def _grow(self, rows: int) -> list["Tensor"]:
        """Resize the model, and return every tensor that grew, with its rows first. Some models have more than two."""
        import torch

        model, layers = self._model, self._layers()
        shapes = {name: tensor.shape for name, tensor in model.state_dict(keep_vars=True).items()}
        # Resizing ties whatever the config calls tied, and would overwrite an output layer that has been trained apart.
        is_apart = len(layers) == 2 and not torch.equal(layers[0].weight, layers[1].weight.to(layers[0].weight))
        tied = [config for config in _configs(model) if is_apart and getattr(config, "tie_word_embeddings", False)]
        for config in tied:
            config.tie_word_embeddings = False
        with torch.random.fork_rng(devices=[]):
            model.resize_token_embeddings(rows, mean_resizing=False)
        for config in tied:
            config.tie_word_embeddings = True
        grown = [each for name, each in model.state_dict(keep_vars=True).items() if each.shape != shapes.get(name)]
        for tensor in grown:
            _forget_old_shape(tensor)
        return [tensor.movedim(tensor.shape.index(rows), 0) for tensor in grown if rows in tensor.shape]


def _require_plain(layer: "nn.Module") -> None:
    from torch import nn

    if not isinstance(layer, nn.Embedding | nn.Linear) or not layer.weight.is_floating_point():
        raise ValueError(
            f"cannot add rows to the model's {type(layer).__module__}.{type(layer).__name__}. "
            "Extend the model before it is quantized or given adapters."
        )
    if layer.weight.is_meta:
        raise ValueError("cannot add rows to a model whose embeddings are offloaded or not loaded. Load it on the CPU.")


def _forget_old_shape(tensor: "Tensor") -> None:
    """Let `backward` take a resized tensor. It expects the old shape for as long as any earlier output is alive."""
    import torch

    data, tensor.grad = tensor.data, None
    tensor.data = torch.empty(0, dtype=torch.complex64)  # a change of type is what makes autograd look again
    tensor.data = data


def _means(table: "Tensor", groups: list[Sequence[int]], others: int) -> "Tensor":
    """Return the mean of each group of rows, and then the mean of all rows `others` times."""
    import torch

    precise = torch.promote_types(table.dtype, torch.float32)
    used, places = torch.tensor(list(chain(*groups)), dtype=torch.long, device=table.device).unique(return_inverse=True)
    offsets = torch.tensor([0, *accumulate(map(len, groups))][:-1], dtype=torch.long, device=table.device)
    means = torch.nn.functional.embedding_bag(places, table[used].to(precise), offsets, mode="mean")
    rest = [table.mean(0, dtype=precise).expand(others, -1)] if others else []
    return torch.cat([means, *rest]).to(table.dtype)


def _configs(model: LanguageModel) -> list[Any]:
    found = [model.config, model.config.get_text_config(), *(vars(each).get("config") for each in model.modules())]
    return list({id(config): config for config in found if hasattr(config, "__dict__")}.values())


@contextmanager
def _restored_on_failure(model: LanguageModel) -> Iterator[None]:
    """Undo a resize that fails half-way, as it does when memory runs out. It replaces tensors, so none is copied."""
    modules = list(model.modules())
    holders = [vars(each) for each in [*modules, *_configs(model)]]
    holders += [vars(module)[name] for module in modules for name in ("_parameters", "_buffers", "_modules")]
    contents = [dict(holder) for holder in holders]
    data = [(parameter, parameter.data) for module in modules for parameter in module.parameters(recurse=False)]
    try:
        yield
    except BaseException:
        for holder, content in zip(holders, contents, strict=True):
            holder.clear()
            holder.update(content)
        for parameter, tensor in data:
            parameter.data = tensor
        raise

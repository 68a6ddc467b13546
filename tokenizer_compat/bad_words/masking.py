"""Writes the bans of a batch into its logits, with one copy to the device and one kernel."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy

from .index import Ids

if TYPE_CHECKING:
    from torch import Tensor


def mask(logits: "Tensor", banned: Mapping[int, list[Ids]]) -> None:
    """Set the banned ids of each row to minus infinity, in place. Ids past the width of the logits are left out."""
    import torch

    parts = [(row, part) for row, own in banned.items() for part in own if len(part)]
    if not parts:
        return
    (height, width), (row_step, id_step) = logits.shape, logits.stride()
    ids = numpy.concatenate([part for _, part in parts], dtype=numpy.int64)
    row_starts = numpy.array([row * row_step for row, _ in parts]).repeat([len(part) for _, part in parts])
    positions = torch.from_numpy((row_starts + (ids if id_step == 1 else ids * id_step))[ids < width])
    flat = logits.as_strided([(height - 1) * row_step + (width - 1) * id_step + 1], [1])  # engines pad their rows
    flat.index_fill_(0, positions.to(logits.device, non_blocking=logits.is_cuda), -math.inf)

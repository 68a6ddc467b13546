"""The exact ban in vLLM. Load it with `--logits-processors tokenizer_compat.engines.vllm:BadWordsLogitsProcessor`.

Each of vLLM's two model runners has an interface of its own. Some releases have both, and choose between them only
after the class has been named, so that the one class serves whichever the release has.
"""

import logging
from collections.abc import Sequence
from importlib import import_module
from typing import TYPE_CHECKING, Any, NamedTuple

import torch
from vllm import envs
from vllm.platforms import current_platform

from ..bad_words import masking
from ..bad_words.ban import Ban, Recent
from ..patching import matrix
from . import requests
from .requests import Refusal

if TYPE_CHECKING:
    from vllm import SamplingParams
    from vllm.config import VllmConfig

logger = logging.getLogger("tokenizer_compat")

_HAS_V1 = matrix.stock_does("has_processors_for_the_v1_runner", "vllm")
_HAS_V2 = matrix.stock_does("has_processors_for_the_v2_runner", "vllm")
if not _HAS_V1 and not _HAS_V2:
    raise ImportError(f"the exact ban needs a newer vLLM than {matrix.installed_version('vllm')}")
_V1: Any = _HAS_V1 and import_module("vllm.v1.sample.logits_processor")
_V2: Any = _HAS_V2 and import_module("vllm.v1.worker.gpu.sample.logits_processor")
_BASES = [interface.LogitsProcessor for interface in (_V1, _V2) if interface]

_WINDOW = 96  # ids of each row that are copied from the device at every step. Any more are fetched on demand.


class _Row(NamedTuple):
    ban: Ban | Refusal
    recent: Recent


class BadWordsLogitsProcessor(*_BASES):  # type: ignore[misc]
    """Bans the `ban_words` of each request's `extra_args`, with `ban_whole_word` and `ban_ignore_case` as options."""

    def __init__(self, vllm_config: "VllmConfig", *runner: Any) -> None:
        """`runner` is V2's request states, or V1's device and whether it pins memory."""
        from vllm.tokenizers import cached_tokenizer_from_config

        model = vllm_config.model_config
        if model.skip_tokenizer_init:
            raise ValueError("the exact ban needs the tokenizer, so it does not work with skip_tokenizer_init")
        if getattr(model, "is_diffusion", False):
            raise ValueError("the exact ban needs text that grows at its end, so it does not work with diffusion")
        tokenizer = cached_tokenizer_from_config(model)
        self._lexicon = requests.lexicon_of(tokenizer)
        for ignore_case in (False, True):  # now, so that no request waits for it
            self._lexicon.index(ignore_case)
        self._refusal = Refusal(model.get_vocab_size(), tokenizer.eos_token_id)
        self._states = runner[0]
        self._rows: dict[int, _Row] = {}  # V1's, which it tells of whenever they change
        self._by_slot: dict[int, Ban | Refusal] = {}  # V2's, whose rows change at every step

    @classmethod
    def validate_params(cls, sampling_params: "SamplingParams") -> None:
        """Refuse a request whose ban is faulty, or would not be applied."""
        if requests.read(sampling_params.extra_args) is None:
            return
        if not _HAS_V2 and envs.VLLM_USE_V2_MODEL_RUNNER:
            raise ValueError("this vLLM's V2 runner ignores logits processors: set VLLM_USE_V2_MODEL_RUNNER=0")
        if getattr(type(current_platform), "uses_standalone_cpu_model_runner", bool)():
            raise ValueError("vLLM's standalone CPU runner ignores logits processors: install Triton for the CPU")

    def apply(self, logits: torch.Tensor, ctx: Any = None) -> torch.Tensor:
        if rows := self._rows if ctx is None else self._rows_on_the_device(ctx):
            masking.mask(logits, {row: ban.after(recent) for row, (ban, recent) in rows.items()})
        return logits

    def _ban_of(self, params: "SamplingParams") -> Ban | Refusal | None:
        try:
            request = requests.read(params.extra_args)
        except ValueError as error:  # not every frontend calls validate_params
            logger.error("tokenizer_compat: a request is ended without output: %s", error)
            return self._refusal
        return requests.ban_for(self._lexicon, request) if request else None

    # The V1 runner, which itself refuses to start with both a processor and speculative decoding.

    def is_argmax_invariant(self) -> bool:
        return False

    def update_state(self, batch_update: Any) -> None:
        def start(params: "SamplingParams", prompt: Sequence[int] | None, output: list[int]) -> _Row | None:
            ban = self._ban_of(params)
            return _Row(ban, requests.recent_in(prompt or (), output)) if ban else None  # vLLM appends to `output`

        _V1.process_dict_updates(self._rows, batch_update, start)

    # The V2 runner.

    def add_request(self, req_idx: int, sampling_params: "SamplingParams") -> bool:
        self._by_slot.pop(req_idx, None)
        if ban := self._ban_of(sampling_params):
            self._by_slot[req_idx] = ban
        return ban is not None

    def _rows_on_the_device(self, ctx: Any) -> dict[int, _Row]:
        """Return the rows that have a ban. With speculative decoding, a request has a further row for each draft."""
        if self._by_slot.keys().isdisjoint(ctx.idx_mapping_np.tolist()):
            return {}
        history, slots = self._states.all_token_ids.gpu, ctx.expanded_idx_mapping.long()
        lengths = self._states.total_len.gpu[slots].long()
        positions = (lengths[:, None] + torch.arange(-_WINDOW, 0, device=slots.device)).clamp(0, history.shape[1] - 1)
        columns = torch.stack([slots, lengths, ctx.expanded_local_pos.long(), ctx.input_ids.long()], dim=1)
        table = torch.cat([columns, history[slots[:, None], positions].long()], dim=1).cpu().numpy()  # the one wait
        inputs = table[:, 3].tolist()

        def reader(row: int, slot: int, length: int, drafts: list[int]) -> Recent:
            def recent(count: int) -> list[int]:
                wanted = min(count, length)
                if wanted <= _WINDOW:
                    committed = table[row, table.shape[1] - wanted :]
                else:
                    committed = history[slot, length - wanted : length]
                return [*committed.tolist(), *drafts][-count:]

            return recent

        # A request's first row has its last committed token as its input, and each further row has a draft.
        return {
            row: _Row(self._by_slot[slot], reader(row, slot, length, inputs[row - drafted + 1 : row + 1]))
            for row, (slot, length, drafted) in enumerate(table[:, :3].tolist())
            if slot in self._by_slot
        }

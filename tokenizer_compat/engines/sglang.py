"""The exact ban in SGLang. A request gives `BadWordsLogitsProcessor.to_str()` as its `custom_logit_processor`."""

from collections.abc import Mapping, Sequence
from http import HTTPStatus
from importlib import import_module
from typing import TYPE_CHECKING, Any

from sglang.srt.sampling import custom_logit_processor

from ..bad_words import masking
from ..bad_words.ban import Ban
from ..patching import matrix
from . import requests
from .requests import Refusal

if TYPE_CHECKING:
    from torch import Tensor

_BAN = "_tokenizer_compat_ban"  # on SGLang's request, so that its words are read once, and go when it does
# Where a row has the ids that are not in its request yet: under the overlap scheduler the last, and any drafts.
_UNCOMMITTED = getattr(custom_logit_processor, "UNCOMMITTED_OUTPUT_IDS_KEY", None)


class BadWordsLogitsProcessor(custom_logit_processor.CustomLogitProcessor):  # type: ignore[misc]
    """Bans the `ban_words` of a request's `custom_params`, with `ban_whole_word` and `ban_ignore_case` as options."""

    supports_uncommitted_output_ids = True

    def __call__(
        self, logits: "Tensor", custom_param_list: Sequence[Mapping[str, Any] | None] | None = None
    ) -> "Tensor":
        banned = {}
        for row, params in enumerate(custom_param_list or ()):
            if params and params.get(requests.WORDS) is not None:
                req = params["__req__"]
                if not hasattr(req, _BAN):
                    setattr(req, _BAN, _ban_of(req, params, logits.shape[-1]))
                if ban := getattr(req, _BAN):
                    uncommitted = _UNCOMMITTED and params.get(_UNCOMMITTED)
                    banned[row] = ban.after(requests.recent_in(req.origin_input_ids, req.output_ids, uncommitted or ()))
        masking.mask(logits, banned)
        return logits


def _ban_of(req: Any, params: Mapping[str, object], width: int) -> Ban | Refusal | None:
    """Return the request's ban. A faulty request is aborted with the reason, since an error would stop the server."""
    try:
        if (request := requests.read(params)) is None:
            return None
        if not _UNCOMMITTED:
            raise ValueError(
                f"the exact ban needs a newer SGLang than {matrix.installed_version('sglang')}, whose overlap "
                "scheduler and speculative decoding hide the latest tokens from a logit processor"
            )
        if req.tokenizer is None:
            raise ValueError("the exact ban needs the tokenizer, so it does not work with --skip-tokenizer-init")
        return requests.ban_for(requests.lexicon_of(req.tokenizer), request)
    except (TypeError, ValueError) as error:
        abort = import_module(req.__class__.__module__).FINISH_ABORT  # releases keep the two together
        req.to_finish = abort(str(error), HTTPStatus.BAD_REQUEST, "BadRequestError")
        return Refusal(width, getattr(req.tokenizer, "eos_token_id", None))

"""Makes the setters of `add_bos_token` and `add_eos_token` change one token each, and gives a rendered chat one BOS."""

from types import ModuleType

from ..encoding import seam as encoding_seam
from ..loading import seam
from ..patching.patcher import Patcher
from ..upstream import load_report, setters, unpickling
from ..upstream.protocols import FastTokenizer


def attach(patcher: Patcher, module: ModuleType) -> None:
    def on_copy(tokenizer: FastTokenizer) -> None:
        if load_report.is_fixed(tokenizer):
            setters.patch(patcher, type(tokenizer))
            if encoding_seam.has_one_bos(tokenizer):
                encoding_seam.keep_to_one_bos(tokenizer)

    fast_class = module.PreTrainedTokenizerFast
    encoding_seam.join(patcher, fast_class)
    setters.patch(patcher, fast_class)
    unpickling.listen(patcher, fast_class, on_copy)
    patcher.on_detach(encoding_seam.keep_to_one_bos_unpatched)
    seam.join(patcher, module)

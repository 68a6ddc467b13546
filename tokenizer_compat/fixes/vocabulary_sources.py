"""Makes a folder without tokenizer.json give its SentencePiece model's ids, and one without any vocabulary an error.

Stock rebuilds the first with other handling of spaces, and v5 makes an empty tokenizer of the second.
"""

from types import ModuleType
from typing import Any

from ..loading import no_vocabulary, seam
from ..patching import matrix
from ..patching.patcher import Function, Patcher


def attach(patcher: Patcher, module: ModuleType) -> None:
    if hasattr(module, "AutoTokenizer"):
        patcher.wrap(module.AutoTokenizer, "from_pretrained", _from_pretrained)
    else:
        seam.join(patcher, module)
        if matrix.stock_does("gives_up_on_a_bare_folder"):
            patcher.wrap(module.PreTrainedTokenizerFast, "from_pretrained", _from_pretrained)


def _from_pretrained(
    stock: Function, cls: type, /, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any
) -> Any:
    try:
        return stock(cls, pretrained_model_name_or_path, *args, **kwargs)
    except (OSError, ValueError) as error:  # it may give up before the load's own steps run
        no_vocabulary.refuse_adapter(str(pretrained_model_name_or_path), kwargs, error)
        if hasattr(cls, "backend_tokenizer"):
            no_vocabulary.refuse_bare_folder(cls, str(pretrained_model_name_or_path), kwargs, error)
        raise

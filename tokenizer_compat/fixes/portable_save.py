"""Saves a config under which stock v4 and v5 both load the folder as it is.

Stock saves a class that rebuilds another pipeline on the next load, and v5 writes keys on which v4 crashes.
"""

from types import ModuleType

from ..patching.patcher import Patcher
from ..saving import seam


def attach(patcher: Patcher, module: ModuleType) -> None:
    seam.make_config_portable(patcher, module.PreTrainedTokenizerFast)

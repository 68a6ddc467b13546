"""Lets tokenizer modules, helpers and classes be imported from where v4 had them."""

from types import ModuleType

from ..patching.patcher import Patcher
from ..v4 import imports


def attach(patcher: Patcher, module: ModuleType) -> None:
    imports.attach(patcher, module)

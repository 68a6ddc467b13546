"""Says at start-up where SGLang is set up so that no fix can reach."""

from functools import partial
from importlib import import_module
from types import ModuleType
from typing import Any

from ..engines import notices, seams
from ..patching.patcher import Function, Patcher


def attach(patcher: Patcher, module: ModuleType) -> None:
    seams.require(module, "prepare_server_args")
    patcher.wrap(module, "prepare_server_args", partial(_prepare_server_args, patcher))


def _prepare_server_args(patcher: Patcher, stock: Function, /, *args: Any, **kwargs: Any) -> Any:
    """Of a server's processes, only the one that reads the command line comes here."""
    settings = stock(*args, **kwargs)
    with seams.or_fail(patcher):
        if import_module("sglang.srt.environ").envs.SGLANG_RUST_SERVER.get():
            notices.say_it_tokenizes_in_rust("SGLang's Rust server", "SGLANG_RUST_SERVER")
    return settings

"""On and off. This is all that runs at start-up: the registry is loaded with the first package that has a fix."""

import os
import sys

import _tokenizer_compat_startup

from . import import_hook, state

# The packages of compat_matrix.toml, repeated because parsing it would cost more than the rest of start-up.
PACKAGES = ("transformers", "vllm", "sglang", "tensorrt_llm", "xgrammar", "llguidance")


def install() -> None:
    """Switch the fixes on, as far as TOKENIZER_COMPAT and TOKENIZER_COMPAT_DISABLE allow. Idempotent."""
    if state.mode in ("on", "audit"):
        return
    state.mode = _tokenizer_compat_startup.mode() or "on"
    state.disabled_fixes = listed_in("TOKENIZER_COMPAT_DISABLE")
    if state.mode != "off":
        for package in PACKAGES:
            _watch(package)


def uninstall() -> None:
    """Restore every patched attribute. Tokenizers that are already fixed stay fixed. Idempotent."""
    state.mode = "uninstalled"
    import_hook.clear()
    if f"{__package__}.registry" in sys.modules:
        from . import registry

        registry.detach_all()


def listed_in(variable: str) -> list[str]:
    """Return the comma-separated entries of an environment variable."""
    return [entry.strip() for entry in os.environ.get(variable, "").split(",") if entry.strip()]


def _watch(package: str) -> None:
    def activate() -> None:
        from . import registry

        registry.activate(package)

    import_hook.after_import(package, activate)

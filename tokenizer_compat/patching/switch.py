"""On and off. This is all that runs at start-up: the registry is loaded with the first package that has a fix."""

import os
import sys

import _tokenizer_compat_startup

from . import import_hook

# The packages of compat_matrix.toml, repeated because parsing it would cost more than the rest of start-up.
PACKAGES = ("transformers", "vllm", "tensorrt_llm")

mode = "uninstalled"  # or "on", "off" or "audit"
switched_off: list[str] = []


def install() -> None:
    """Switch the fixes on, as far as TOKENIZER_COMPAT and TOKENIZER_COMPAT_DISABLE allow. Idempotent."""
    global mode, switched_off
    if mode in ("on", "audit"):
        return
    asked = _tokenizer_compat_startup.mode()
    mode = "on" if asked == "import" else asked
    switched_off = listed_in("TOKENIZER_COMPAT_DISABLE")
    if mode != "off":
        for package in PACKAGES:
            _watch(package)


def uninstall() -> None:
    """Restore every patched attribute. Tokenizers that are already fixed stay fixed. Idempotent."""
    global mode
    mode = "uninstalled"
    import_hook.clear()
    if f"{__package__}.registry" in sys.modules:
        from . import registry

        registry.detach_all()


def listed_in(variable: str) -> list[str]:
    return [entry.strip() for entry in os.environ.get(variable, "").split(",") if entry.strip()]


def _watch(package: str) -> None:
    def activate() -> None:
        from . import registry

        registry.activate(package)

    import_hook.after_import(package, activate)

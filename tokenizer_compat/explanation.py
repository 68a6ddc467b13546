"""`explain`: what the shim changed for one tokenizer."""

from dataclasses import dataclass
from typing import Any

from .core import comparison, guards
from .core.comparison import Change
from .patching import loads


@dataclass(frozen=True)
class Explanation:
    checkpoint: str
    left_to_stock: str | None  # the reason, if it was
    changes: list[Change]  # each has "component", "stock", "fixed" and "example"

    def __str__(self) -> str:
        if self.left_to_stock:
            lines = [f"{self.checkpoint}: left to stock: {self.left_to_stock}"]
        else:
            lines = [f"{self.checkpoint}: " + ("differs from stock" if self.changes else "the same as stock")]
        for change in self.changes:
            lines += [f"  {change['component']}", f"    stock: {change['stock']}", f"    fixed: {change['fixed']}"]
            lines += [f"    shows on: {change['example']!r}"] if change["example"] is not None else []
        return "\n".join(lines)


def explain(tokenizer: Any) -> Explanation:
    """The components in which this tokenizer's output differs from stock's, and how. Print it, or read its fields."""
    if not hasattr(tokenizer, "name_or_path"):
        raise TypeError(f"explain takes a transformers tokenizer, not {type(tokenizer).__name__}")
    name = str(tokenizer.name_or_path) or type(tokenizer).__name__
    if reason := without_backend(tokenizer):
        return Explanation(name, reason, [])
    report = loads.report_of(tokenizer)
    changes = list(report["changes"]) if report else []
    for guard in (guards.LITERAL, guards.NO_PREFIX):
        words = guards.words(tokenizer.backend_tokenizer, guard)
        if words and not any(change["component"] == guard.component for change in changes):
            changes.append(
                comparison.change(guard.component, "misreads added tokens", f"guards {len(words)}", words[0])
            )
    return Explanation(name, report["left_to_stock"] if report else "it was not loaded with the fixes on", changes)


def without_backend(tokenizer: Any) -> str | None:
    if not hasattr(tokenizer, "backend_tokenizer"):
        return f"{type(tokenizer).__name__} is not built on the tokenizers library"
    return None

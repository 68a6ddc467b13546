"""`explain`: what the shim changed for one tokenizer."""

from dataclasses import dataclass

from ..patching import registry
from ..pipeline import backends
from ..pipeline.changes import Change, change
from ..upstream import load_report, wrappers
from ..upstream.protocols import FastTokenizer
from ..vocabulary import guards


@dataclass(frozen=True)
class Explanation:
    checkpoint: str
    left_to_stock: str | None  # the reason, if it was
    changes: list[Change]  # each has "kind", "component", "stock", "fixed" and "example"
    encodes_with: str = "stock"  # the path that its calls take, and why

    def __str__(self) -> str:
        if self.left_to_stock:
            lines = [f"{self.checkpoint}: left to stock: {self.left_to_stock}"]
        else:
            lines = [f"{self.checkpoint}: " + ("differs from stock" if self.changes else "the same as stock")]
        for each in self.changes:
            lines += [f"  {each['component']}", f"    stock: {each['stock']}", f"    fixed: {each['fixed']}"]
            lines += [f"    shows on: {each['example']!r}"] if each["example"] is not None else []
        return "\n".join([*lines, f"  encodes with {self.encodes_with}"])


def explain(tokenizer: object) -> Explanation:
    """Return the components in which this tokenizer's output differs from stock's. Print it, or read its fields."""
    tokenizer = wrappers.unwrapped(tokenizer)
    if not hasattr(tokenizer, "name_or_path"):
        raise TypeError(f"explain takes a transformers tokenizer, not {type(tokenizer).__name__}")
    name = str(tokenizer.name_or_path) or type(tokenizer).__name__
    if not wrappers.is_fast(tokenizer):
        return Explanation(name, wrappers.why_not_fast(tokenizer), [])
    report = load_report.of(tokenizer)
    changes = list(report["changes"]) if report else []
    backend = backends.readable(tokenizer.backend_tokenizer)
    for guard in (guards.LITERAL, *guards.SPACING):
        words = guards.words(backend, guard)
        if words and not any(each["component"] == guard.component for each in changes):
            changes.append(
                change("added_token_text", guard.component, "misreads added tokens", f"guards {len(words)}", words[0])
            )
    path = _encoding_path(tokenizer)
    if report is None:
        return Explanation(name, "it was not loaded with the fixes on", changes, path)
    return Explanation(report["checkpoint"], report["left_to_stock"], changes, path)


def _encoding_path(tokenizer: FastTokenizer) -> str:
    if (fix := registry.status()["fast_encode"]).state != "active":
        return f"stock, since fast_encode is {fix}"
    from ..encoding import lane  # which needs the extension

    return lane.describe(tokenizer)

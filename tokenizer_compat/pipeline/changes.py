"""One way in which a tokenizer differs from stock's, as the warning, `explain` and `check` report it."""

import json
from typing import Any, Literal, TypedDict

from . import examples
from .components import SEQUENCE_KEYS
from .differences import Aspect, Count
from .examples import Example
from .probes import Probe, as_text
from .schema import Model, Piece, Step

Kind = Literal[
    "pipeline",  # a component, or the model's flags
    "vocabulary",  # which file the entries come from, or which tokens are added
    "added_token_text",  # what an added token matches or decodes to
    "second_bos",
    "setting",  # an attribute of the transformers tokenizer, such as its clean-up flag
]


class Evidence(TypedDict):
    """What a change's example gives on stock and with the fix, ready to print."""

    aspect: Aspect
    stock: str
    fixed: str
    count: str | None  # on how many probe lines the whole load differs, where that was counted


class _Change(TypedDict):
    kind: Kind
    component: str
    stock: str
    fixed: str
    example: str | None


class Change(_Change, total=False):
    """Plain data, since it is kept on the tokenizer and travels in its pickle."""

    evidence: Evidence


def change(kind: Kind, component: str, stock: str, fixed: str, example: Probe | None = None) -> Change:
    shown = None if example is None else as_text(example)
    return Change(kind=kind, component=component, stock=stock, fixed=fixed, example=shown)


def evidenced(change: Change, shown: Example, count: Count | None = None) -> Change:
    """Return the change with this example, whose first row is stock's."""
    rows = examples.excerpts(shown, length=6)
    stock, fixed = (row[0] if shown.aspect == "text" else f"[{'|'.join(row)}]" for row in rows)
    evidence = Evidence(aspect=shown.aspect, stock=stock, fixed=fixed, count=str(count) if count else None)
    return change | {"example": shown.text, "evidence": evidence}


def showing(change: Change, aspect: Aspect, stock: list[str], fixed: list[str]) -> Change:
    """Return the change with what its own example gives: each side's tokens, or its decoded text as one item."""
    return evidenced(change, Example(change["example"] or "", {"stock": stock, "fixed": fixed}, aspect))


def describe(part: Step | Model | None) -> str:
    """Return a component or a model in one short line."""
    fields: dict[str, Any] = dict(part or {})
    kind = fields.pop("type", None)
    if kind is None:
        return "none"
    if kind == "Sequence":
        return " + ".join(describe(step) for key in SEQUENCE_KEYS.values() for step in fields.get(key, ())) or "none"
    if kind == "TemplateProcessing":
        return f"Template({_form(fields['single'])}; {_form(fields['pair'])})"
    if isinstance(pattern := fields.get("pattern"), dict):
        fields["pattern"] = next(iter(pattern.values()))
    flags = (f"{key}={_clip(json.dumps(value, ensure_ascii=False))}" for key, value in fields.items())
    return f"{kind}({', '.join(flags)})"


def _form(pieces: list[Piece]) -> str:
    slots = (("$" if key == "Sequence" else "", slot) for piece in pieces for key, slot in piece.items())
    return " ".join(f"{mark}{slot['id']}:{slot['type_id']}" for mark, slot in slots)


def _clip(text: str) -> str:
    return text if len(text) <= 48 else text[:45] + "..."

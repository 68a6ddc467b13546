"""What `check` reports about a model. The fields are those of its JSON, from which none may ever be taken."""

from dataclasses import dataclass, field
from typing import Literal

from ..pipeline.changes import Change
from ..pipeline.differences import Count, Tally, best
from ..pipeline.examples import Example, example
from .observation import Observer

# Models with the same files share their findings, so an advice has $model and $base in the place of their names.
REPAIR = "tokenizer-compat repair $model --output DIR"
RESTORE = (
    "Restore the pipeline from the model that it was based on: tokenizer-compat repair $model --base $base --output DIR"
)
LEARNED = "A model that was tuned with this file has learned its splits, so evaluate before you switch. "


@dataclass
class Finding:
    kind: str
    summary: str
    advice: str
    components: list[Change] = field(default_factory=list)
    affected: int | None = None  # the lines that differ in any way: of the user's text, or else of the probes
    lines: int | None = None
    example: Example | None = None
    counts: list[Count] = field(default_factory=list)  # for the user's text, if any, and for the probes

    def measure(self, probes: Tally, text: Tally | None, sides: dict[str, Observer]) -> "Finding":
        """Fill in the counts and the best example, and return the finding. `sides` are the two compared, by label."""
        self.affected, self.lines = (text or probes).affected, (text or probes).lines
        self.counts = [text.count("lines of your text"), probes.count()] if text else [probes.count()]
        if shown := best([*(text.examples if text else ()), *probes.examples]):
            own = [each for each in (text.examples if text else ()) if each.aspect == shown[0].aspect]
            self.example = example((own or shown)[0], {label: side.token for label, side in sides.items()})
        return self


@dataclass
class Result:
    model: str
    subfolder: str | None
    revision: str | None
    status: Literal["clean", "findings", "error"] = "clean"
    tokenizer_class: str | None = None
    findings: list[Finding] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    error: str | None = None
    base: str | None = None  # the model that it was compared with
    needs_base: bool = False  # it may have been rebuilt, and could not be compared
    same_files_as: str | None = None  # an earlier model of the report

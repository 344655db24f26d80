"""What a person or a program can ask of a tree, as plain data.

A step says what was asked, such as "continue" or "pick where.database". Its events say what came of
that on one particular tree. `planning.py` turns the first into the second.
"""

from dataclasses import dataclass
from typing import Any, Literal

from . import events as ev


@dataclass(frozen=True, slots=True, kw_only=True)
class Write(ev.Record):
    """A thought. It edits the one with the same `name` or `cell`, if there is one."""

    type: Literal["write"] = "write"
    text: str
    action: ev.Action | None = None
    proposals: tuple[str, ...] = ()
    count: int | None = None
    done_reason: ev.DoneReason | None = None
    pick: str | None = None
    branch: str | None = None  # "" asks for a new line with a generated id
    origin: str | None = None
    strategy: ev.Strategy | None = None
    merge: tuple[str, ...] | None = None  # () merges every open line
    revise: str | None = None
    name: str | None = None
    layer: int | None = None
    confidence: float | None = None
    source: str | None = None  # the text as typed, where `--format` has since filled it in
    plan: ev.Plan | None = None  # hands the thought to a model, so it needs no proposals
    evidence: tuple[ev.Evidence, ...] = ()
    claim: ev.Claim | None = None
    supports: tuple[str, ...] = ()
    refutes: tuple[str, ...] = ()
    seen: ev.StoredSight | None = None  # by its pick

    @property
    def asked(self) -> str:
        merge = None if self.merge is None else " ".join(self.merge)
        parts = (self.pick, self.branch, self.origin, merge, self.revise)
        named = zip(("pick", "branch", "from", "merge", "revise"), parts, strict=True)
        return " ".join(f"{key}={value}" for key, value in named if value is not None)


@dataclass(frozen=True, slots=True, kw_only=True)
class Pick(ev.Record):
    type: Literal["pick"] = "pick"
    refs: tuple[str, ...]
    none: bool = False  # then its one reference is to the question
    reason: str = ""
    seen: ev.StoredSight | None = None  # by default, the scores as they stand


@dataclass(frozen=True, slots=True, kw_only=True)
class Confirm(ev.Record):
    """Says that a stale thought, or an outdated pick, still holds."""

    type: Literal["confirm"] = "confirm"
    ref: str
    seen: ev.StoredSight | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Add(ev.Record):
    """One more option under a question."""

    type: Literal["add"] = "add"
    ref: str
    text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Score(ev.Record):
    """Each mark names its proposal by text, so it stays with it when the list is reordered."""

    type: Literal["score"] = "score"
    ref: str | None = None  # by default, the latest question
    marks: tuple[ev.Mark, ...] = ()
    lower: bool = False
    by: str = ""
    criteria: tuple[ev.Criterion, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Hand(ev.Record):
    """Changes the plan by which a model works on a thought."""

    type: Literal["hand"] = "hand"
    ref: str
    plan: ev.Plan


@dataclass(frozen=True, slots=True, kw_only=True)
class Try(ev.Record):
    """What came of running a model's test. It reaches only the very code that was run."""

    type: Literal["try"] = "try"
    ref: str | None = None  # by default, the first untried test with that code, in this run:
    topic: str = ""
    saw: str  # `runs.code.code_digest`
    result: ev.TestResult
    output: str = ""


Spot = tuple[int, int]
"""An option of a search: its thought, counted from the search's first as 0, and its place there."""


@dataclass(frozen=True, slots=True)
class Sprout(ev.Record):
    """A state that a search has expanded. With no `under`, it carries on a list that was full."""

    index: int
    under: Spot | None
    text: str
    proposals: tuple[str, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Grow(ev.Record):
    """What a search has found since its last such step. `ref` is the thought that it began at."""

    type: Literal["grow"] = "grow"
    ref: str
    sprouts: tuple[Sprout, ...] = ()
    marks: tuple[tuple[int, int, float | None, int, str], ...] = ()  # a spot, value, visits, note
    best: Spot | None = None  # the path to it gets picked
    ending: str = ""
    reason: ev.DoneReason = "complete"


@dataclass(frozen=True, slots=True, kw_only=True)
class Call(ev.Record):
    """A call of the tool."""

    type: Literal["call"] = "call"
    arguments: dict[str, Any]


@dataclass(frozen=True, slots=True, kw_only=True)
class Append(ev.Record):
    """An event, just as it is. With `back`, its thought 1 is the one so many before the newest."""

    type: Literal["append"] = "append"
    event: ev.Event
    back: int | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Undo(ev.Record):
    """Takes back the person's last step."""

    type: Literal["undo"] = "undo"


Step = Write | Pick | Confirm | Add | Score | Hand | Try | Grow | Call | Append | Undo

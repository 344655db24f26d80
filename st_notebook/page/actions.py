"""What a person can do in the workbench, and what that comes to. Both are plain data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from ..engine.events import Plan
from ..engine.runs.plans import Act
from .records import Basis, CellMemory, CellRecord, Click

Sources = Mapping[str, str]
"""The companion's view of the page: each code cell's text by its id, in order."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Action:
    """The live page fills these in."""

    session: str = ""
    sources: Sources | None = None  # None where no cell can be written
    turn: int = 0  # its place among all of the person's acts
    new_id: str = ""  # for a cell that it writes


@dataclass(frozen=True, slots=True, kw_only=True)
class PickOptions(Action):
    question: int
    options: tuple[str, ...] = ()  # their refs
    own: str | None = None  # an option of the person's own, to add and pick
    reason: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class KeepOption(Action):
    """Says that an option which has gone is the one that now stands in its place."""

    question: int


@dataclass(frozen=True, slots=True, kw_only=True)
class ConfirmThought(Action):
    thought: int


@dataclass(frozen=True, slots=True, kw_only=True)
class AskModel(Action):
    ref: str
    act: Act | Literal["again"]
    hint: str = ""
    basis: Basis = field(default=Basis())
    plan: Plan | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class TryTest(Action):
    ref: str
    saw: str  # the digest of the code that was on show


@dataclass(frozen=True, slots=True, kw_only=True)
class UndoLast(Action):
    before: int | None = None  # the turn of an act that Undo has already had to leave alone
    rearranged: int = 0  # the turn at which a cell was last moved or deleted


@dataclass(frozen=True, slots=True)
class Edit:
    """For the companion: make this cell read `source`, and run it. No source deletes it."""

    cell: str
    source: str | None
    was: str | None = None  # what it must read now; None for a new cell
    after: str | None = None  # where a new one goes
    run: bool = True
    memory: CellMemory | None = None  # that it is to have once it runs
    before: str | None = None  # in place of `after`


@dataclass(frozen=True, slots=True)
class Edits:
    cells: tuple[Edit, ...] = ()
    rewritten: tuple[CellRecord, ...] = ()  # as these are to be, with no run
    clicks: tuple[Click, ...] = ()  # for the journal
    message: str = ""
    offer: "tuple[str, Edits] | None" = None  # a button's label, and what it would do
    redo: "Edits | None" = None
    left_alone: int | None = None  # the turn of an act that Undo does not take back

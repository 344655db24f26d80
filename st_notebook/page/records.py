"""What `build` takes: cells, and the two things that no cell holds, clicks and a model's answers.

All but `CellRecord` are also a stored format: of saved outputs, answers files and the store.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from ..engine import events as ev
from ..engine.events import Sight, StoredSight
from ..engine.identity import digest
from ..engine.runs.moves import Answer
from ..engine.runs.plans import Act
from ..engine.steps import Append
from ..engine.verdict import Gap
from .steps import Begin, PageStep, text_of

NAMELESS = "~"  # starts the id of a cell that its host gave none
Sights = tuple[tuple[str, StoredSight], ...]  # for each of a cell's picks, by its question's digest


def is_lasting(key: str | None) -> bool:
    """Whether a cell's id, or a thought's key, is one that the notebook's file keeps."""
    return bool(key and re.match(r"[\w-]", key))


@dataclass(frozen=True, slots=True)
class RefTarget(ev.Record):
    """What a reference pointed to."""

    cell: str  # its thought's key
    about: str = ""  # that thought's opening words. A saved output holds nothing but the key
    option: str | None = None
    listed: tuple[str, ...] = ()  # digests of its label, and of its rivals'


@dataclass(frozen=True, slots=True)
class PickRead(ev.Record):
    """A pick as code got it."""

    name: str
    labels: tuple[str, ...]
    session: str = ""


@dataclass(frozen=True, slots=True)
class Basis(ev.Record):
    """What an answer depends on, beside its question. Each is None where it is not known."""

    model: str | None = None
    instructions: str | None = None  # a digest, as is the next
    data: str | None = None


@dataclass(frozen=True, slots=True)
class Ran(ev.Record):
    """When a cell ran, and with what. A time of day would change the saved file on every run."""

    day: str  # as in 2026-03-31
    versions: tuple[tuple[str, str], ...]
    code: str = ""  # `typed.digest_of_python` of the cells above that had run, if we could see them


@dataclass(frozen=True, slots=True, kw_only=True)
class PlacedStep(ev.Record):
    """A step, with what only the kernel that ran its cell could know."""

    step: PageStep
    via: ev.Via = "user"
    into: str | None = None  # its session, if that is not the one begun above it
    key: str = ""  # what its thought, or the session that it begins, is known by
    targets: tuple[tuple[str, RefTarget], ...] = ()  # by each reference as it is typed
    # Of a conclusion or its confirmation, as digests: its words, under no name, and then the picks.
    written_under: tuple[PickRead, ...] = ()
    topic: str = ""  # of a request, the key of its `Topic`
    basis: Basis = field(default=Basis())
    ran: Ran | None = None  # on a cell's first claim or conclusion


@dataclass(frozen=True, slots=True)
class Version(ev.Record):
    """A cell as it was. With no source, it did not exist. With no turn, it had not run."""

    source: str = ""
    turn: int = 0
    saw: Sights = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class CellMemory(ev.Record):
    """What holds of a cell from run to run, and across restarts, until its text is edited."""

    type: Literal["cell"] = "cell"
    key: str = ""
    digest: str  # of its text as it ran
    turn: int = 0  # when it came to read so, among all of the person's acts
    meant: tuple[tuple[str, RefTarget], ...] = ()
    follows: str = ""  # what its first thought hung from
    clicked: tuple[Version, ...] = ()  # what it was before each click that wrote to it
    told_agent: bool = False
    undone: bool = False  # a later step took back the thought that it is about
    saw: Sights = ()
    opened: int | None = None  # how long the stored session was when `open` first read it
    written_under: tuple[PickRead, ...] = ()


@dataclass(frozen=True, slots=True)
class CellRecord:
    """A cell, with the steps that it gave when it last ran."""

    id: str
    source: str = ""  # as it reads now
    steps: tuple[PlacedStep, ...] = ()
    memory: CellMemory = field(default=CellMemory(digest=""))
    under: tuple[PickRead, ...] = ()  # the picks that its kernel had read by then
    raised: bool = False
    is_listed: bool = False  # the companion says where it is, and can write to it
    edited_from: Version | None = None
    unread: tuple[Gap, ...] = ()  # why its steps may not be all that a run would give

    @property
    def has_run(self) -> bool:
        return bool(self.memory.digest)


def key_for(cell: str, step: PageStep, thoughts: int, sessions: int) -> str:
    """Given how many of each the cell has begun. Its first thought stays itself through an edit."""
    if isinstance(step, Begin):
        return f"{cell}/{sessions}/{step.id}"
    key = f"{cell}/{thoughts}" if thoughts else cell
    return f"{key}/{digest(text_of(step) or '')[:6]}" if cell.startswith(NAMELESS) else key


# The journal


@dataclass(frozen=True, slots=True, kw_only=True)
class Question(ev.Record):
    """The thought that a click was made on."""

    text: str
    digest: str = ""  # where `text` is only its start
    name: str | None = None
    cell: str | None = None
    led_by: tuple[str, ...] = ()  # see `answers.led_by`
    listed: tuple[str, ...] = ()  # digests of its options' labels
    follows: str = ""  # a digest of the text above it
    # Among questions with the very same text: what it follows, and how many such came before it.
    twin: tuple[str | None, int] | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Click(ev.Record):
    """Something done in the workbench, where no cell could be written for it.

    `after` holds the *marks* (`steps.mark_of`) of the steps between its question and itself. The
    second step with a mark is "mark-1", and so on. An `undo` takes back the step marked there.
    """

    type: Literal["action"] = "action"
    key: str
    act: Literal["pick", "add", "undo", "again"] | Act
    turn: int = 0  # its place among all of the person's acts
    question: Question | None = None
    options: tuple[str, ...] = ()  # their labels, or the text of one that is added
    text: str = ""  # the reason, or the hint
    author: str = ""
    via: ev.Via = "click"
    seen: StoredSight = Sight()
    after: tuple[str, ...] = ()
    topic: str = ""  # what a model's answer to it is kept under
    basis: Basis = field(default=Basis())
    plan: ev.Plan | None = None  # a test's flags
    undone: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Answered(ev.Record):
    """A model's answer. Its key is what was asked, and how often that had been asked before."""

    type: Literal["answer"] = "answer"
    key: str
    answer: Answer
    basis: Basis = field(default=Basis())


@dataclass(frozen=True, slots=True, kw_only=True)
class Topic(ev.Record):
    """Says whose a model's answers are. `build` never needs it: the step has its `topic`."""

    type: Literal["request"] = "request"
    key: str
    asked: str  # a digest of the question
    topic: str
    basis: Basis = field(default=Basis())
    name: str | None = None  # these three tell its cell
    cell: str = ""
    digest: str = ""
    plan: ev.Plan | None = None  # so that a run can be laid out with no model connected
    steps: tuple[Append, ...] = ()  # imported work, which its cell takes too


Entry = Click | Answered | Topic | CellMemory


def standing_clicks(entries: Iterable[Entry]) -> tuple[Click, ...]:
    """Those not undone, oldest first."""
    clicks = (entry for entry in entries if isinstance(entry, Click) and not entry.undone)
    return tuple(sorted(clicks, key=lambda click: (click.turn, click.act == "pick")))

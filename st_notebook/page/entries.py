"""What a journal holds. These classes are the format of the answers file, and of the store's rows.

A *mark* (see `steps.mark_of`) names a step by its content. The second step with the same mark is
"mark-1", and so on.
"""

from dataclasses import dataclass
from typing import Literal

from ..engine import events as ev
from ..engine.events import Sight, StoredSight
from ..engine.runs.moves import Answer

Sights = tuple[tuple[str, StoredSight], ...]  # for each of a cell's picks, by its question's digest


@dataclass(frozen=True, slots=True, kw_only=True)
class Question(ev.Record):
    """The question that a click was made for. Only its text can make a match."""

    text: str
    digest: str = ""  # of its text and options, where `text` is only their start
    name: str | None = None
    cell: str | None = None
    # Among questions with the very same text: what it follows, and how many such came before it.
    twin: tuple[str | None, int] | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Click(ev.Record):
    """Something done in the workbench, where no cell could be written for it.

    Most are the verbs of the same name, and `more` is retry. `undo` takes back the step marked in
    `after`, and `skip` makes a typed undo or retry do nothing, since its effect is already here.
    `work` holds a model's events from version 1, numbered as if its question were thought 1.
    """

    type: Literal["click"] = "click"
    key: str
    act: Literal["pick", "add", "more", "deepen", "challenge", "test", "undo", "skip", "work"]
    turn: int = 0  # its place among all of the person's acts
    question: Question | None = None
    options: tuple[str, ...] = ()
    text: str = ""  # the reason, the hint, or the verb to skip
    author: str = ""
    via: ev.Via = "click"
    seen: StoredSight = Sight()
    events: tuple[ev.Event, ...] = ()
    after: tuple[str, ...] = ()  # the marks of the steps between its question and itself
    last: str = ""  # the text of the last of those, to know it again if its spelling changes
    before: tuple[str, ...] = ()  # from version 1: marks that follow it, or "*" for any other
    undone: bool = False

    def __hash__(self) -> int:
        return hash(self.key)


@dataclass(frozen=True, slots=True, kw_only=True)
class Answered(ev.Record):
    """A model's answer. Its key is what was asked, and how often that had been asked before."""

    type: Literal["answer"] = "answer"
    key: str
    answer: Answer


@dataclass(frozen=True, slots=True, kw_only=True)
class Topic(ev.Record):
    """A question that went to a model, so that its run can be laid out with no model connected."""

    type: Literal["topic"] = "topic"
    key: str
    text: str
    plan: ev.Plan
    data: str = ""  # a digest of the variables that the model was shown


@dataclass(frozen=True, slots=True)
class Meant(ev.Record):
    """What a reference pointed to."""

    cell: str  # what its thought is known by
    about: str  # that thought's opening words
    option: str | None = None


@dataclass(frozen=True, slots=True)
class Version(ev.Record):
    """A cell before a click wrote to it. With no source, it did not exist."""

    source: str = ""
    turn: int = 0
    saw: Sights = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Seen(ev.Record):
    """A cell as it last ran."""

    type: Literal["cell"] = "cell"
    key: str
    digest: str  # of its source
    turn: int = 0
    meant: tuple[tuple[str, Meant], ...] = ()
    follows: str = ""  # what its first thought hung from
    clicked: tuple[Version, ...] = ()
    told_agent: bool = False
    undone: bool = False  # a later step took back the thought that it is about
    saw: Sights = ()
    opened: int | None = None  # how long the stored session was when `open` first read it


Entry = Click | Answered | Topic | Seen

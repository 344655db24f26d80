"""What can happen in a session.

Events are frozen and hold decisions already made (these parents, that line), so an old log gives
the same tree whatever becomes of the rules that made them. A reference such as "2b" means what it
meant when its event was written. These classes are the file format and the source of its schema.
"""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import cache
from string import ascii_lowercase
from typing import Annotated, Any, ClassVar, Literal

from .packed_sights import AlsoPacked

MAIN = "main"

Placement = Literal["continue", "branch", "merge"]
Action = Literal["explore", "delegate", "done"]
DoneReason = Literal["complete", "sufficient", "blocked", "delegate"]
Strategy = Literal["parallel", "sequential", "converge"]
Window = Literal["compact", "normal", "expanded"]
PlanName = Literal["layered", "propose", "free", "vote", "challenge", "test", "investigate"]
Caveat = Literal["other-pick", "old-pick", "old-answer", "asked-again", "old-results", "unbacked"]
Via = Literal["user", "click", "tool", "model", "search"]

PERSON: tuple[Via, ...] = ("user", "click")


class Record:
    """Plain data that pydantic can validate. Importing pydantic is left to those who read files."""

    __slots__ = ()
    __pydantic_config__: ClassVar[Any] = {"extra": "forbid", "allow_inf_nan": False}


@dataclass(frozen=True, slots=True)
class Breach(Record):
    """A rule that a step broke."""

    code: str
    message: str


@dataclass(frozen=True, slots=True)
class Mark(Record):
    """One proposal's score, or why it has none."""

    proposal: str
    score: int | float | None = None
    evidence: str = ""
    error: str = ""
    values: tuple[int | float | None, ...] = ()  # one for each of its event's criteria
    visits: int = 0  # by a search, whose score is then the mean over them


@dataclass(frozen=True, slots=True)
class Criterion(Record):
    """A column of a grid."""

    name: str
    lower: bool = False


@dataclass(frozen=True, slots=True)
class Sight(Record):
    """The scores and verdicts that a pick saw. The column "" is an option's one score."""

    numbers: tuple[tuple[str, str, float], ...] = ()  # an option's label, a column, the value
    verdicts: tuple[tuple[str, str], ...] = ()  # by label
    lower: tuple[str, ...] | None = ()  # where less is better; None for "as the scores say"
    digest: str = ""  # a cell's `--saw`, which stands for all of these


StoredSight = Annotated[Sight, AlsoPacked()]


@dataclass(frozen=True, slots=True, kw_only=True)
class Evidence(Record):
    """A snapshot: some text, a table's first rows, or a PNG in base64.

    A file holds each just once. Later events there have the kind `repeat`, and the first's `key`.
    """

    name: str
    kind: Literal["text", "table", "image", "repeat"]
    key: str = ""
    text: str = ""
    columns: tuple[str, ...] = ()
    rows: tuple[tuple[str, ...], ...] = ()
    shape: tuple[int, ...] = ()  # of the whole table
    floats: tuple[int, ...] = ()  # the columns that hold floats, which `rows` has unrounded


@dataclass(frozen=True, slots=True, kw_only=True)
class Claim(Record):
    """How a thought's test came out. `test` is there to be read, and is never run."""

    holds: bool
    test: str = ""
    values: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True, slots=True)
class TestResult(Record):
    """What came of the code in a model's thought. Its output is that thought's evidence."""

    status: Literal["untried", "unwritten", "ran", "error", "stopped", "refused"] = "untried"
    problem: str = ""
    holds: bool | None = None  # if it ran, and set that variable


@dataclass(frozen=True, slots=True)
class Plan(Record):
    """How a model is to work on a thought."""

    name: PlanName = "layered"
    rounds: int = 2
    keep: int = 1
    chooser: str = ""  # "model", a scoring function's name, or nothing for the person
    topic: str = ""  # what its answers are kept under
    variables: tuple[str, ...] = ()
    runs_tests: bool = False  # a person has approved them all beforehand
    sees_code: bool = False  # the notebook's


@dataclass(frozen=True, slots=True, kw_only=True)
class Act(Record):
    """Who did it, and through which door."""

    author: str
    via: Via = "user"
    remembered: bool = False  # only in version 1: it came from before a restart


@dataclass(frozen=True, slots=True, kw_only=True)
class Wording(Act):
    """A thought as written."""

    number: int
    text: str
    parents: tuple[str, ...] = ()
    line: str = MAIN
    placement: Placement = "continue"
    action: Action | None = None
    proposals: tuple[str, ...] = ()
    count: int | None = None
    stands_for: int | None = None  # the thought whose proposals a bare delegate hands on
    picks: bool = False  # it picks its first parent
    revises: int | None = None
    layer: int | None = None
    confidence: float | None = None
    done_reason: DoneReason | None = None
    strategy: Strategy | None = None
    name: str | None = None
    cell: str | None = None
    asked: str = ""  # the placement as typed, to tell an edit from a re-run
    run: int | None = None  # the thought that was handed to the model which wrote this one
    stated: int | None = None  # the caller's number for it, where that differs
    estimate: int | None = None
    needs_more: bool = False
    breaches: tuple[Breach, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    claim: Claim | None = None
    supports: tuple[str, ...] = ()
    refutes: tuple[str, ...] = ()
    seen: StoredSight | None = None  # by its pick, if not the tree as it stands
    test: TestResult | None = None  # if it is a model's test of its parent


@dataclass(frozen=True, slots=True, kw_only=True)
class Wrote(Wording):
    """A new thought."""

    type: Literal["thought"] = "thought"


@dataclass(frozen=True, slots=True, kw_only=True)
class Edited(Wording):
    """A thought's new wording or place."""

    type: Literal["edit"] = "edit"
    exact: bool = False  # before version 4, an option was also known by a label that was alike


@dataclass(frozen=True, slots=True, kw_only=True)
class Picked(Act):
    """A choice among one thought's proposals, with the scores and verdicts seen at the time."""

    type: Literal["pick"] = "pick"
    proposals: tuple[str, ...]
    reason: str = ""
    seen: StoredSight = Sight()
    none_of: int | None = None  # the thought, where the choice is to take none of its proposals
    moves: bool = False  # what waited for the pick before this one goes along


@dataclass(frozen=True, slots=True, kw_only=True)
class Offered(Act):
    """More proposals under a thought. With `picks`, the first of them is also picked."""

    type: Literal["offer"] = "offer"
    thought: int
    proposals: tuple[str, ...]
    picks: bool = False
    reason: str = ""
    seen: StoredSight | None = None  # by its pick, if not the tree as it stands


@dataclass(frozen=True, slots=True, kw_only=True)
class Scored(Act):
    """Scores for one thought's proposals, replacing any earlier ones."""

    type: Literal["score"] = "score"
    thought: int
    marks: tuple[Mark, ...]
    lower: bool = False
    by: str = ""  # the column that they came from
    criteria: tuple[Criterion, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class Confirmed(Act):
    """A thought, and so what is built on it, still holds after the revisions so far."""

    type: Literal["confirm"] = "confirm"
    thought: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Flagged(Act):
    """What a notebook's page knows against a thought. With no message, that is taken back.

    other-pick     its cell ran under another pick than the one that stands
    old-pick       a conclusion's words were written under one
    old-answer     the model, its instructions or its data have changed since it answered
    asked-again    a newer answer takes its place
    old-results    a model's conclusion was drawn from other results than its tests now give
    unbacked       it states a number that none of them holds
    """

    type: Literal["flag"] = "flag"
    thought: int
    caveat: Caveat
    message: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Noted(Act):
    """A person's note to the agent."""

    type: Literal["note"] = "note"
    text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Waived(Act):
    """A person hands a delegation back to the agent."""

    type: Literal["waive"] = "waive"
    thought: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Told(Act):
    """The agent has been given every note and pick so far."""

    type: Literal["told"] = "told"


@dataclass(frozen=True, slots=True, kw_only=True)
class Echoed(Act):
    """A remote server's reply to a thought."""

    type: Literal["echo"] = "echo"
    thought: int
    text: str


@dataclass(frozen=True, slots=True, kw_only=True)
class Spent(Act):
    """Tokens that one model request used, in the run that began at `thought`."""

    type: Literal["usage"] = "usage"
    thought: int
    prompt: int
    completion: int
    estimated: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Undid(Act):
    """Takes back earlier events, named by their position in the log (from 0)."""

    type: Literal["undo"] = "undo"
    events: tuple[int, ...]


@dataclass(frozen=True, slots=True, kw_only=True)
class Handed(Act):
    """A thought goes to a model. How far its run has come can be read from the tree."""

    type: Literal["handover"] = "handover"
    thought: int
    plan: Plan


@dataclass(frozen=True, slots=True, kw_only=True)
class Replaced(Act):
    """The next `count` events take the place of those that stand from `start` up to `stop`.

    Those two count the standing events only, from 0, and leave out usage and echoes.
    """

    type: Literal["replace"] = "replace"
    start: int
    stop: int
    count: int


Event = (
    Wrote
    | Edited
    | Picked
    | Offered
    | Scored
    | Confirmed
    | Flagged
    | Noted
    | Waived
    | Told
    | Echoed
    | Spent
    | Undid
    | Handed
    | Replaced
)


@cache
def _defaults(kind: type) -> tuple[tuple[str, object], ...]:
    ordered = sorted(fields(kind), key=lambda field: field.name != "type")
    return tuple((f.name, None if f.name == "type" else f.default) for f in ordered)


def as_data(record: Any) -> dict[str, Any]:
    """A record's fields, `type` first and defaults left out. Suits `json.dumps(default=)`."""
    return {
        name: value
        for name, default in _defaults(record.__class__)
        if (value := getattr(record, name)) != default
    }


def renumbered(event: Event, numbers: Mapping[int, int]) -> Event:
    """The same event about the same thoughts, under other numbers."""

    def ref(old: str) -> str:
        digits = old.rstrip(ascii_lowercase)
        return f"{numbers[int(digits)]}{old[len(digits) :]}"

    match event:
        case Wrote() | Edited():
            return replace(
                event,
                number=numbers[event.number],
                parents=tuple(map(ref, event.parents)),
                supports=tuple(map(ref, event.supports)),
                refutes=tuple(map(ref, event.refutes)),
                stands_for=numbers.get(event.stands_for or 0),
                revises=numbers.get(event.revises or 0),
                run=numbers.get(event.run or 0),
                stated=None,
            )
        case Picked():
            proposals = tuple(map(ref, event.proposals))
            return replace(event, proposals=proposals, none_of=numbers.get(event.none_of or 0))
        case Scored():
            marks = tuple(replace(mark, proposal=ref(mark.proposal)) for mark in event.marks)
            return replace(event, thought=numbers[event.thought], marks=marks)
        case Offered() | Waived() | Echoed() | Spent() | Handed() | Confirmed() | Flagged():
            return replace(event, thought=numbers[event.thought])
        case _:
            return event


def subject(event: Event) -> int | None:
    """The number of the thought that an event is about."""
    match event:
        case Wrote() | Edited():
            return event.number
        case Picked():
            return event.none_of or int(event.proposals[0].rstrip(ascii_lowercase))
        case Noted() | Told() | Undid() | Replaced():
            return None
        case _:
            return event.thought


def question_picked(event: Event) -> int | None:
    """The number of the thought whose options an event picks from, if it does."""
    if isinstance(event, Wording):
        return int(event.parents[0].rstrip(ascii_lowercase)) if event.picks else None
    is_a_pick = isinstance(event, Picked) or (isinstance(event, Offered) and event.picks)
    return subject(event) if is_a_pick else None

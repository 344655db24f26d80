"""In an analysis, the road that each learner took and the number that it gave."""

from collections import Counter
from dataclasses import dataclass, field
from math import isfinite

from ..engine.nodes import Thought
from ..engine.roads.words import number, told_apart
from ..engine.text import named, plural
from .hand_ins import HandIn
from .lineup import Topic


@dataclass(slots=True)
class Result:
    picks: tuple[tuple[str, str], ...]  # each question's name, and what was picked
    measure: str = ""
    value: float | None = None  # none, if nobody can vouch that this road gave it
    who: list[HandIn] = field(default_factory=list)

    @property
    def road(self) -> str:
        return "; ".join(f"{name}: {pick}" for name, pick in self.picks)

    @property
    def shown(self) -> str:
        return "needs a run" if self.value is None else number(self.value)


@dataclass(frozen=True, slots=True)
class Results:
    heading: str
    measure: str  # what most of them call their number
    rows: list[Result]  # from the lowest number up

    @property
    def values(self) -> list[float]:
        return [r.value for r in self.rows if r.value is not None and r.measure == self.measure]

    @property
    def sentence(self) -> str:
        roads = plural(len({row.picks for row in self.rows}), "road")
        said = f"{plural(sum(len(row.who) for row in self.rows), 'hand-in')} took {roads}."
        if not (values := self.values):
            return said
        low, high = told_apart(min(values), max(values))
        return f"{said} {self.measure} " + (
            f"is {low}." if low == high else f"runs from {low} to {high}."
        )

    def place(self, value: float | None) -> float | None:
        """From 0 to 1 along the scale, if it is on it."""
        low, high = min(values := self.values or [0]), max(values)
        is_on_it = value is not None and low <= value <= high and low < high
        return (
            (value / 2 - low / 2) / (high / 2 - low / 2) if is_on_it and value is not None else None
        )


def results_of(topic: Topic) -> Results | None:
    """A session file doesn't say which picks its code read, so the class's notebooks do."""
    books = [hand_in for hand_in in topic.hand_ins if hand_in.document.notebook]
    read = {question.name for hand_in in books for question in _read_in(hand_in)}
    rows: dict[object, Result] = {}
    for hand_in in topic.hand_ins:
        questions = _read_in(hand_in)
        if not hand_in.document.notebook:
            own = (t for t in hand_in.tree.thoughts.values() if t.name and t.choice)
            questions = [t for t in own if t.name in read or not books]
        if found := _result(hand_in, questions):
            key = found.picks, found.measure, found.value is not None and f"{found.value:.9g}"
            rows.setdefault(key, found).who.append(hand_in)
    if not rows:
        return None
    measures = Counter(row.measure for row in rows.values() for _ in row.who)
    measure = measures.most_common(1)[0][0]
    ordered = sorted(rows.values(), key=lambda r: (r.value is None, r.measure != measure, r.value))
    return Results(topic.heading, measure, ordered)


def _read_in(hand_in: HandIn) -> list[Thought]:
    found = map(hand_in.tree.thoughts.get, sorted(hand_in.document.origins.read))
    return [question for question in found if question and question.choice]


def _result(hand_in: HandIn, questions: list[Thought]) -> Result | None:
    """Its number is the first that the conclusion's claim saw, or else the last claim's."""
    if not questions:
        return None
    below = (t for t in hand_in.tree.thoughts.values() if t.number > questions[-1].number)
    claims = sorted(below, key=lambda thought: thought is hand_in.conclusion)
    seen = (
        (name, value)
        for thought in reversed(claims)
        if thought.claim and thought.state != "revised"
        for name, text in thought.claim.values
        if (value := _as_a_number(text)) is not None
    )
    if (first := next(seen, None)) is None:
        return None
    picks = tuple((q.name or q.ref, named(p.label for p in q.picks)) for q in questions)
    return Result(picks, first[0], None if hand_in.document.gaps else first[1])


def _as_a_number(text: str) -> float | None:
    try:
        return value if isfinite(value := float(text)) else None
    except ValueError:
        return None

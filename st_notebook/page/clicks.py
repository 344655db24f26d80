"""Which question each of the journal's clicks is for, and where it falls among the steps.

A click applies only to its own question, with the same text and under the same picks. It falls
after the last step on the page that came before it when it was made. So while Run All is under way
it applies as soon as its question is there, and sinks below each of those steps as it arrives. If
one of them never does, because its cell was deleted, nothing is lost.
"""

from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass

from ..engine import events as ev
from ..engine.errors import ThinkError
from ..engine.identity import digest, folded
from ..engine.likeness import slightly_edited, words_of
from ..engine.nodes import Proposal, Thought
from ..engine.text import cut, summary
from ..engine.tree import Tree
from .answers import led_by
from .built import BuiltSession
from .records import Click, PlacedStep, Question, is_lasting
from .references import listed_in, option_in
from .steps import Begin, Read, mark_of, text_of

_KEPT = 2000  # characters of a question


@dataclass(frozen=True, slots=True)
class Ahead:
    """All that a session's builder needs to know of the steps still to come."""

    author: str | None = None  # the first that is named
    marks: frozenset[str] = frozenset()
    read: frozenset[str] = frozenset()  # the names of the questions that code reads
    twins: frozenset[str] = frozenset()  # the texts that several thoughts have


def ahead_of(steps: Sequence[PlacedStep], clicks: Sequence[Click]) -> Ahead:
    authors = (placed.step.author for placed in steps if isinstance(placed.step, Begin))
    read = frozenset(placed.step.name for placed in steps if isinstance(placed.step, Read))
    marks = frozenset(marks_of(steps) if clicks else ())
    texts = Counter(folded(text_of(placed.step) or "") for placed in steps if clicks)
    twins = frozenset(text for text, count in texts.items() if count > 1)
    return Ahead(next(filter(None, authors), None), marks, read, twins)


def is_moved_by(placed: PlacedStep, clicks: Sequence[Click], is_a_twin: bool) -> bool:
    """Whether one more step could change `Ahead`, in a way that matters to these clicks."""
    if not clicks:
        return False
    mark, read = mark_of(placed.step), isinstance(placed.step, Read) and placed.step.name
    text = folded(text_of(placed.step) or "")
    return any(
        any(known.startswith(mark) for known in click.after)
        or (is_a_twin and click.question and folded(click.question.text) == text)
        or (read and click.question and click.question.name in (read, None))
        for click in clicks
    )


def marks_of(steps: Iterable[PlacedStep]) -> list[str]:
    counts: Counter[str] = Counter()
    return [_next_mark(counts, placed) for placed in steps]


def _next_mark(counts: Counter[str], placed: PlacedStep) -> str:
    counts[mark := mark_of(placed.step)] += 1
    return mark if counts[mark] == 1 else f"{mark}-{counts[mark] - 1}"


class DueClicks:
    def __init__(self, clicks: Sequence[Click], ahead: Ahead) -> None:
        self._read, self._twins = ahead.read, ahead.twins
        self._undos = {mark: c for c in clicks if c.act == "undo" for mark in c.after}
        self._waiting = [click for click in clicks if click.act != "undo" and click.question]
        self._awaited = {click.key: set(click.after) & ahead.marks for click in self._waiting}
        self._fitting: dict[str, list[int]] = {click.key: [] for click in self._waiting}
        self._counts: Counter[str] = Counter()
        self._is_stirred = False

    def arrive(self, placed: PlacedStep) -> Click | None:
        """Notes that a step is being taken. Gives the click that takes it back, if there is one."""
        if not (self._waiting or self._undos):
            return None
        mark = _next_mark(self._counts, placed)
        for marks in (marks for marks in self._awaited.values() if mark in marks):
            marks.remove(mark)
            self._is_stirred = True
        return self._undos.get(mark)

    def notice(self, tree: Tree, events: Sequence[ev.Event]) -> None:
        for event in events if self._waiting else ():
            self._is_stirred |= ev.question_picked(event) is not None or event.type == "offer"
            thought = tree.thoughts.get(event.number) if isinstance(event, ev.Wording) else None
            for click in self._waiting if thought else ():
                if (
                    thought
                    and click.question
                    and is_question(click.question, tree, thought, self._twins)
                ):
                    self._fitting[click.key].append(thought.number)
                    self._is_stirred = True

    def next_due(self, tree: Tree, overdue: int | None) -> tuple[Click, Thought] | None:
        """The oldest. Those on one question keep their order. `overdue` can wait no longer."""
        held: set[Thought] = set()
        for click in self._waiting if self._is_stirred or overdue else ():
            if (question := self._question_of(click, tree)) and question not in held:
                if self._awaited[click.key] and question.number != overdue:
                    held.add(question)
                    continue
                self._waiting.remove(click)
                return click, question
        self._is_stirred = False
        return None

    def _question_of(self, click: Click, tree: Tree) -> Thought | None:
        """A first pick that is made above it later changes none of those that led to it."""
        for thought in filter(None, map(tree.thoughts.get, self._fitting[click.key])):
            above = iter(led_by(thought))
            if click.question and all(pick in above for pick in click.question.led_by):
                return thought
        return None

    def check_pick(self, click: Click, question: Thought) -> None:
        if question.name in self._read and question.choice and question.choice.via == "user":
            raise ThinkError("A typed pick that code reads always wins.")
        later = [c for c in self._waiting if self._fitting[c.key][:1] == [question.number]]
        if later and all(other.act == "pick" for other in later):
            options_of(later[-1], question)  # if that is gone, this must not stand in for it


def options_of(click: Click, question: Thought) -> list[Proposal]:
    listed = click.question.listed if click.question else ()
    found = [option_in(question, text, listed) for text in click.options]
    if None in found:
        raise ThinkError("That option is no longer listed.")
    return list(filter(None, found))


def offered(session: BuiltSession, question: Thought) -> Click | None:
    """An earlier pick that may be for this open question. Only a person can say."""
    for click in reversed(session.clicks) if question.undecided else ():
        is_spare = click.act == "pick" and click.key not in session.applied
        if is_spare and (asked := click.question) and _resembles(asked, question):
            return click
    return None


# Questions


def question_of(tree: Tree, thought: Thought) -> Question:
    return Question(
        text=cut(thought.text, _KEPT),
        digest=digest(thought.text) if len(thought.text) > _KEPT else "",
        name=thought.name,
        cell=thought.wording.cell if is_lasting(thought.wording.cell) else None,
        led_by=led_by(thought),
        listed=listed_in(thought),
        follows=digest(_above(thought)),
        twin=_among_twins(tree, thought, _above(thought)) if _twins(tree, thought) else None,
    )


def has_the_text(asked: Question, thought: Thought) -> bool:
    text = thought.text
    if asked.digest and asked.digest in (digest(text), digest(text, *thought.wording.proposals)):
        return True
    return not (asked.digest and asked.text.endswith("…")) and folded(asked.text) == folded(text)


def is_question(asked: Question, tree: Tree, thought: Thought, twins: Container[str] = ()) -> bool:
    """It goes by its name, or else its cell, or, where no cell can be told, its text alone."""
    if not has_the_text(asked, thought):
        return False
    if asked.name and thought.name:
        return asked.name == thought.name
    if asked.cell and is_lasting(thought.wording.cell):
        return asked.cell == thought.wording.cell
    if asked.twin is None:  # so any twin has come since, and what they follow must tell them apart
        return folded(thought.text) not in twins or asked.follows in ("", digest(_above(thought)))
    above = asked.twin[0]
    return above in (None, _above(thought)) and _among_twins(tree, thought, above) == asked.twin


def _resembles(asked: Question, thought: Thought) -> bool:
    return (
        bool(asked.name and asked.name == thought.name)
        or bool(asked.cell and asked.cell == thought.wording.cell)
        or has_the_text(asked, thought)
        or slightly_edited(asked.text, thought.text)
        or sorted(words_of(asked.text)) == sorted(words_of(thought.text))
    )


def _twins(tree: Tree, thought: Thought) -> list[Thought]:
    same = (other for other in tree.thoughts.values() if other.text == thought.text)
    return [other for other in same if other is not thought]


def _among_twins(tree: Tree, thought: Thought, above: str | None) -> tuple[str | None, int]:
    earlier = (twin for twin in _twins(tree, thought) if twin.number < thought.number)
    return above, sum(above in (None, _above(twin)) for twin in earlier)


def _above(thought: Thought) -> str:
    """Its parent's text. A pick above it doesn't count, since that may be made later."""
    parent = thought.parents[0] if thought.parents else None
    if isinstance(parent, Proposal) and thought.wording.run:
        return parent.label
    return summary(parent.thought.text, 60) if parent else ""

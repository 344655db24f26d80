"""Writes down clicks and a model's work as they happen."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from ..engine import events as ev
from ..engine.nodes import Proposal, Thought
from ..ledger import Ledger
from ..storage.answers import Click, Option, Place
from .book import Book
from .runs import portable_run

Labels = tuple[str, ...]


class Recorder:
    def __init__(self, ledger: Ledger, book: Book) -> None:
        self._ledger, self._book = ledger, book
        self.clicked_late: set[str] = set()  # lines with no thought since such a click
        self._cell_picks: defaultdict[int, dict[object, Labels]] = defaultdict(dict)
        ledger.subscribers.append(self._observe)

    def cell_picks(self, question: Thought, labels: Labels, cell: str | None) -> None:
        """Counts each cell that picks here, even one that changes nothing, but only once."""
        self._cell_picks[question.number][(cell, labels) if cell else object()] = labels

    def _observe(self, events: Sequence[ev.Event]) -> None:
        for event in events:
            if isinstance(event, ev.Undid):
                for at in event.events:
                    self._record(self._ledger.log.events[at], undone=True)
            elif not event.remembered:
                self._record(event)

    def _record(self, event: ev.Event, undone: bool = False) -> None:
        thoughts = self._ledger.tree.thoughts
        thought = thoughts.get(ev.subject(event) or 0)
        if undone and isinstance(event, ev.Wrote):
            thought = thoughts.get(event.run or 0)
            answer = self._book.bound.get(event.number)
            if answer and answer.place and answer.place.after_click:
                self.clicked_late.add(event.line)  # the next thought is now the first after it
        if thought is None or isinstance(event, ev.Echoed):
            return
        root = thoughts.get(thought.wording.run or 0, thought)
        if event.via == "model" or root is not thought:
            self._book.update(root, run=portable_run(self._ledger.log, root))
        if isinstance(event, ev.Picked | ev.Offered) and event.via in ("click", "model"):
            if not thought.wording.run:
                self._record_choices(thought)
            if event.via == "click":
                self._pin_followers(thought)

    def _record_choices(self, thought: Thought) -> None:
        """Every pick up to the last that no cell holds, so that a changed pick is one again."""
        choices = thought.choices
        end = max((n for n, c in enumerate(choices, 1) if c.via in ("click", "model")), default=0)
        overruled = Counter(self._cell_picks[thought.number].values())
        if any(choice.remembered for choice in choices):
            overruled |= Counter(self._book.answer_of(thought).overruled)
        self._book.update(
            thought,
            options=tuple(Option(p.text, p.author, p.added) for p in thought.proposals if p.added),
            clicks=tuple(
                Click(tuple(p.text for p in c.proposals), c.author, c.reason, c.via, c.seen)
                for c in choices[:end]
            ),
            overruled=tuple(overruled.elements()) if end else (),
        )

    def _pin_followers(self, question: Thought) -> None:
        line = self._ledger.tree.lines[question.branch]
        later = [*takewhile(lambda t: t is not question, reversed(line.thoughts))][::-1]
        places = {thought: self._place_of(thought) for thought in later}
        self._book.update_all({t: {"place": place} for t, place in places.items() if place})
        if later:
            self.clicked_late.add(line.name)

    def wrote(self, thought: Thought) -> None:
        """Pins the first thought after a late click, which that click may have sent elsewhere."""
        if thought.branch in self.clicked_late and not thought.wording.remembered:
            self.clicked_late.remove(thought.branch)
            place = self._place_of(thought)
            self._book.update(thought, place=place and replace(place, after_click=True))

    def _place_of(self, thought: Thought) -> Place | None:
        """None where a model's run holds the place."""
        if thought.wording.run or not thought.parents:
            return None
        parent, place = thought.parents[0], Place()
        if isinstance(parent, Proposal):
            if parent.thought.wording.run:
                return None
            place = Place(self._book.saved_key(parent.thought), parent.text)
        if thought.stands_for:
            place = replace(place, stands_for=self._book.saved_key(thought.stands_for))
        return place

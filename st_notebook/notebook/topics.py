"""Says which of a model's answers a cell gets. They are kept under its *topic*.

A cell keeps its topic for as long as it asks the same question, whatever becomes of the model or
the data: then its answers stand, and are stale. Any other cell, or a notebook that can't be told
from another, gets those answers only if the model, its instructions and the data are equal too.
"""

from collections.abc import Container, Iterator
from dataclasses import astuple, replace
from itertools import count
from typing import Any

from ..engine.errors import ThinkError
from ..engine.identity import digest, folded
from ..engine.refs import find_node
from ..engine.steps import Write
from ..files.older import journal as older
from ..page import references
from ..page.answers import question_asked, request_of
from ..page.built import BuiltSession
from ..page.records import Basis, PlacedStep, Topic, is_lasting
from ..page.steps import Ask, More, target_of
from ..storage.journal import Journal
from .inside import Inside
from .live import LivePage

NO_MODEL = "No model is connected. Run %think model ollama/NAME, or see %think help."


class TopicFinder:
    """For one step. `is_known` if the journal is this notebook's alone, or shared on purpose.

    `given` has each topic's key with the id of a cell that got it in this kernel.
    """

    def __init__(
        self,
        page: LivePage[Any],
        journal: Journal,
        is_known: bool,
        given: Container[tuple[str, str]],
    ) -> None:
        self._run, self._order, self._journal = page.touch(), page.order, journal
        self._is_known, self._given = is_known, given

    def for_a_run(
        self, placed: PlacedStep, step: Write, here: BuiltSession
    ) -> tuple[PlacedStep, Topic]:
        asked, basis, named = (
            question_asked(step),
            placed.basis,
            here.tree.names.get(step.name or ""),
        )
        is_an_edit = named and named.plan and folded(named.text) == folded(step.text)
        taken = (
            here.topics - {named.plan.topic} if named and named.plan and is_an_edit else here.topics
        )
        topic = self._find(asked, step.name, basis, taken)
        entries = [*self._journal.older.values(), *self._journal.clicks]
        if not topic and (old := older.topic_of(step, entries)):
            topic = old if self._is_known or _agree(basis, old.basis, blank=True) else None
        plan = step.plan
        if basis.model is None:  # so the plan is the one that it was answered by
            if plan and topic and topic.plan:
                plan = replace(plan, keep=topic.plan.keep, chooser=topic.plan.chooser)
            elif not Inside.road:  # where it just stays unanswered
                raise ThinkError(NO_MODEL)
        topic = self._own(topic or self._new(asked, basis, taken), step.name)
        plan = plan and replace(plan, topic=topic.topic)
        return replace(placed, step=replace(step, plan=plan), topic=topic.key), replace(
            topic, plan=plan
        )

    def for_an_errand(
        self, placed: PlacedStep, step: More, here: BuiltSession
    ) -> tuple[PlacedStep, Topic]:
        """`retry` asks again for a model's thought. For options that aren't stale, it adds more."""
        spelt: Any = references.follow(here.tree, placed)[0]
        thought = find_node(here.tree, spelt.ref).thought
        if step.act == "more" and thought.wording.via == "model":
            again, more = (
                self._mine(request_of(thought, a, step.hint), None) for a in ("again", "more")
            )
            is_stale = "old-answer" in thought.caveats and not next(more, None)
            if is_stale or next(again, None) or not thought.question.proposals:
                step, spelt = replace(step, act="again"), replace(spelt, act="again")
        node = target_of(here.tree, spelt)
        asked = request_of(node, step.act, step.hint, step.plan)
        topic = self._find(asked, None, placed.basis, here.topics)
        if not topic and (old := older.topic_of_an_errand(step, node, self._journal.answers)):
            claimed = (t for its in self._journal.topics.values() for t in its.values())
            if all(other.topic != old or other.asked == asked for other in claimed):
                topic = Topic(key="", asked=asked, topic=old)
        topic = self._own(topic or self._new(asked, placed.basis, here.topics), None)
        step = replace(step, topic=topic.topic, asked=asked)
        return replace(placed, step=step, topic=topic.key), topic

    def for_a_review(
        self, placed: PlacedStep, step: Ask, here: BuiltSession
    ) -> tuple[PlacedStep, Topic]:
        topic = self._find(step.gist, None, placed.basis, here.topics)
        topic = self._own(topic or self._new(step.gist, placed.basis, here.topics), None)
        return replace(placed, step=Ask(gist=topic.topic), topic=topic.key), topic

    def _all(self, asked: str) -> list[Topic]:
        return [*reversed(self._journal.topics.get(asked, {}).values())]

    def _is_surely_mine(self, topic: Topic) -> bool:
        """An id that is not lasting may have been another cell's in the last kernel."""
        id = self._run.id
        return (topic.cell == id and is_lasting(id)) or (topic.key, id) in self._given

    def _mine(self, asked: str, name: str | None) -> Iterator[Topic]:
        run, newest_first = self._run, self._all(asked)
        yield from filter(self._is_surely_mine, newest_first)
        if not self._is_known:
            return
        yield from (topic for topic in newest_first if name and topic.name == name)
        for topic in reversed(newest_first):  # twins get theirs in the order that they asked
            can_be_told = (topic.name and name) or (is_lasting(topic.cell) and is_lasting(run.id))
            if topic.digest == run.cell.memory.digest and not can_be_told:
                yield topic

    def _find(
        self, asked: str, name: str | None, basis: Basis, taken: Container[str]
    ) -> Topic | None:
        mine = (
            t for t in self._mine(asked, name) if self._is_surely_mine(t) or t.topic not in taken
        )
        equal = (
            t
            for t in self._all(asked)
            if _agree(basis, t.basis) and self._is_free(t.topic, asked, taken)
        )
        return next(mine, None) or next(equal, None)

    def _is_free(self, topic: str, asked: str, taken: Container[str]) -> bool:
        others = (t for t in self._all(asked) if t.topic == topic and t.cell != self._run.id)
        cells = ((t.key, self._order.get(t.cell)) for t in others if t.cell in self._order.places)
        is_held = any(placed.topic == key for key, cell in cells if cell for placed in cell.steps)
        return topic not in taken and not is_held

    def _new(self, asked: str, basis: Basis, taken: Container[str]) -> Topic:
        topics = (digest(asked, *map(str, astuple(basis)), str(n)) for n in count())
        topic = next(each for each in topics if self._is_free(each, asked, taken))
        return Topic(key="", asked=asked, topic=topic, basis=basis)

    def _own(self, topic: Topic, name: str | None) -> Topic:
        run = self._run
        if topic.digest == run.cell.memory.digest and not (
            is_lasting(run.id) and topic.cell != run.id
        ):
            return topic
        key = digest(topic.asked, topic.topic, run.id)
        return replace(topic, key=key, name=name, cell=run.id, digest=run.cell.memory.digest)


def _agree(now: Basis, was: Basis, blank: bool = False) -> bool:
    """What is not known now, as with no model connected, differs from nothing."""
    pairs = zip(astuple(now), astuple(was), strict=True)
    return all(new in (None, old) or (blank and old is None) for new, old in pairs)

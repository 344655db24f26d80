"""Where on the page a click's line goes, and the edit that puts it there."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from ..engine import events as ev
from ..engine import steps
from ..engine.errors import ThinkError
from ..engine.identity import digest
from ..engine.log import Past
from ..engine.nodes import Proposal, Thought, with_descendants
from ..engine.sight import digest_of
from . import typed
from .actions import Action, Edit
from .built import Built, StepResult
from .clicks import marks_of, question_of
from .records import CellMemory, CellRecord, Click, Version


class PageAtClick:
    """The page as one click finds it. Nothing here changes it."""

    def __init__(self, action: Action, built: Built) -> None:
        self.action, self.built, self.session = action, built, built.session(action.session)
        self.tree, self.sources = self.session.tree, action.sources or {}
        self._sections: dict[Thought, list[str]] = {}

    @cached_property
    def _steps(self) -> list[tuple[StepResult, list[ev.Event]]]:
        return list(self.session.with_events())

    @cached_property
    def _order(self) -> dict[str, int]:
        return {id: at for at, id in enumerate(self.sources)}

    def record(self, id: str) -> CellRecord:
        result = self.built.cell(id)
        return result.cell if result else CellRecord(id, self.sources.get(id, ""), is_listed=True)

    def runnable(self, id: str) -> str:
        """A cell's text, if we can write to it, and it holds none of a person's code."""
        source = self.sources.get(id, "")
        return source if typed.holds_only_verbs(source) else ""

    def below(self, id: str) -> list[str]:
        """That cell and those under it, as far as they are in this session."""
        ids, is_ours = [], True
        for each in [*self.sources][self._order.get(id, len(self._order)) :]:
            result = self.built.cell(each)
            if result and result.steps:
                is_ours = result.session == self.session.key
            elif any(
                verb in typed.BEGINNING for _, verb, _ in typed.verb_lines(self.sources[each])
            ):
                is_ours = False
            if is_ours or each == id:
                ids.append(each)
        return ids

    # Questions

    def asking(self, question: Thought) -> StepResult:
        for result, events in self._steps:
            if any(isinstance(e, ev.Wording) and e.number == question.number for e in events):
                return result
        raise ThinkError("That question is no longer on the page.")

    def section(self, question: Thought) -> list[str]:
        """The cells that could refer to it."""
        if question not in self._sections:
            self._sections[question] = self.below(self.asking(question).cell)
        return self._sections[question]

    def standing_pick(self, question: Thought, above: str | None = None) -> StepResult | None:
        """The step that made its last pick, or its last one down to the cell `above`."""
        picks = (r for r, its in self._steps if question.number in map(ev.question_picked, its))
        found = [r for r in picks if above is None or self.is_at_or_below(above, r.cell)]
        return found[-1] if found else None

    def readers(self, question: Thought) -> list[str]:
        """The cells whose code reads it, or would if they had run, in order."""
        names = {thought.name for thought in (question, *question.handed_on_by)}
        below = self.section(question)
        unrun = [id for id in below if names.intersection(typed.names_read(self.sources[id]))]
        found = dict.fromkeys([*self.session.readers.get(question.number, ()), *unrun])
        return sorted(found, key=lambda id: self._order.get(id, 0))

    def is_read(self, question: Thought) -> bool:
        return bool(self.readers(question))

    def under(
        self,
        question: Thought,
        picks: Sequence[Proposal],
        past_thoughts: bool = False,
        past_verdicts: bool = False,
        above: str | None = None,
    ) -> StepResult:
        """The step that a click on this question must follow, short of the cell `above`.

        That is the question with its pick, and its scores where they adjoin it. It may also have to
        be past what was built on the old pick, or past the thoughts that judge the options.
        """
        needed = {question.number, *(asker.number for asker in question.handed_on_by)}
        if past_verdicts:
            judges = {judge for option in question.proposals for judge, _ in option.judges}
            revising = (t for t in self.tree.thoughts.values() if t.revises in judges)
            needed |= {thought.number for thought in (*judges, *revising)}
        built: set[int] = set()
        for child in (c for old in question.picks for c in old.children) if past_thoughts else ():
            built |= {thought.number for thought in with_descendants(child)}
        adds, anchor, adjoins = any(pick.added for pick in picks), self.asking(question), False
        for result, events in self._steps:
            if above and self.is_at_or_below(result.cell, above):
                break
            wrote = {event.number for event in events if isinstance(event, ev.Wording)}
            about = [type(event) for event in events if ev.subject(event) == question.number]
            is_picked = question.number in map(ev.question_picked, events)
            if wrote & needed or is_picked or (adds and ev.Offered in about):
                anchor, adjoins = result, True
            elif wrote & built or (adjoins and about):
                anchor = result
            elif wrote:
                adjoins = False
        return anchor

    def is_at_or_below(self, cell: str, other: str) -> bool:
        order = self._order if {cell, other} <= self._order.keys() else self.built.places
        return order.get(cell, -1) >= order.get(other, len(order))

    def sight_at(self, question: Thought, place: StepResult) -> ev.Sight:
        """What a pick there sees: the scores on screen, and the verdicts above it."""
        there = Past(self.session.history).at(place.end).tree.thoughts.get(question.number)
        return replace(question.sight, verdicts=there.sight.verdicts if there else ())

    def saw(
        self, question: Thought, labels: Sequence[str], place: StepResult, always: bool = False
    ) -> str:
        if question.is_searched or (question.sight == ev.Sight() and not always):
            return ""
        return digest_of(self.sight_at(question, place), labels)

    # Writing

    def can_write_after(self, anchor: StepResult) -> bool:
        """Not where that step's cell ends in another session."""
        result = self.built.cell(anchor.cell)
        return (
            anchor.cell in self.sources and result is not None and result.session == anchor.session
        )

    def rewrite(self, id: str, source: str) -> Edit:
        was, memory = self.sources[id], self.record(id).memory
        versions = (*memory.clicked, Version(was, memory.turn, memory.saw))
        return Edit(id, source, was, memory=self._memory(source, versions))

    def insert(self, anchor: StepResult, source: str) -> Edit:
        """It goes below any `%think undo` that follows, which must keep the step above it."""
        after = anchor.cell
        for below in self.built.cells[self.built.places[after] + 1 :]:
            if below.steps and not isinstance(below.steps[0].step, steps.Undo):
                break
            after = below.cell.id if below.steps and below.cell.is_listed else after
        memory = self._memory(source, (Version(),))
        return Edit(self.action.new_id, source, after=after, memory=memory)

    def _memory(self, source: str, clicked: tuple[Version, ...]) -> CellMemory:
        return CellMemory(digest=typed.digest_of(source), turn=self.action.turn, clicked=clicked)

    def mark_of(self, result: StepResult) -> str:
        return self._marks[id(result)]

    @cached_property
    def _marks(self) -> dict[int, str]:
        results = self.session.steps
        return dict(zip(map(id, results), marks_of(r.placed for r in results), strict=True))

    def for_the_journal(
        self, question: Thought, anchor: StepResult, *clicks: Click
    ) -> tuple[Click, ...]:
        """They too go below any `%think undo` that follows."""
        results, asked, turn = (
            self.session.steps,
            question_of(self.tree, question),
            self.action.turn,
        )
        places = {id(result): at for at, result in enumerate(results)}
        start, end = places[id(self.asking(question))] + 1, places[id(anchor)] + 1
        while end < len(results) and isinstance(results[end].step, steps.Undo):
            end += 1
        after = tuple(map(self.mark_of, results[start:end]))
        keys = (digest(asked.text, str(turn), c.act, c.text, *c.options) for c in clicks)
        return tuple(
            replace(click, key=key, turn=turn, question=asked, after=after)
            if click.act in ("pick", "add")
            else replace(click, key=key, turn=turn, question=asked, after=after, topic=key)
            for click, key in zip(clicks, keys, strict=True)
        )

"""The cell that is running. It gives each step what only this kernel, at this moment, can know."""

from dataclasses import dataclass, field, replace
from itertools import islice

from ..engine import events as ev
from ..engine import steps
from ..engine.identity import digest
from ..engine.likeness import words_of
from ..engine.nodes import Thought
from ..engine.sight import digest_of, lost_verdicts
from ..engine.tree import Tree
from ..page import references, typed
from ..page.built import BuiltSession
from ..page.records import CellMemory, CellRecord, PickRead, PlacedStep, key_for
from ..page.steps import Begin, PageStep, picks_in, refs_of, text_of
from .reads import MOST_KEPT


@dataclass(slots=True)
class CellRun:
    cell: CellRecord  # but for its steps
    before: CellRecord | None = None  # as it last ran, or as its saved output has it
    last_time: CellMemory | None = None  # if it has run with this very text
    repeats: bool = False  # and that was before this kernel started
    is_for_a_click: bool = False
    is_dated: bool = False  # one of its steps says when it ran
    steps: list[PlacedStep] = field(default_factory=list)
    reads: dict[tuple[str, str], Thought] = field(default_factory=dict)  # by session and name
    _saw: dict[int, tuple[str, ev.Sight]] = field(default_factory=dict)  # by step, as is the next
    _lines: dict[int, tuple[str, str]] = field(default_factory=dict)  # as it is, and is to be
    _thoughts: int = 0
    _sessions: int = 0

    @property
    def id(self) -> str:
        return self.cell.id

    @property
    def earlier(self) -> tuple[PlacedStep, ...]:
        """Those of its old steps that it has not come to again."""
        return self.before.steps[len(self.steps) :] if self.before else ()

    @property
    def will_be_undone(self) -> bool:
        """Whether Run All is going over it again, on its way to the step that takes it back."""
        return self.repeats and self.last_time is not None and self.last_time.undone

    def so_far(self) -> CellRecord:
        return replace(self.cell, steps=tuple(self.steps))

    def on_the_page(self) -> CellRecord:
        """It keeps its old steps until it gives new ones, so the cells below stay as they are."""
        return replace(self.cell, steps=(*self.steps, *self.earlier))

    def at_its_end(self, failed: bool, can_be_mended: bool) -> CellRecord:
        """A mistake changes nothing: a cell that fails before its first step keeps its old ones."""
        cell, before = replace(self.so_far(), raised=failed and can_be_mended), self.before
        if (
            failed
            and before
            and before.steps
            and before.has_run
            and not (self.steps or self.is_for_a_click)
        ):
            under = tuple(dict.fromkeys([*before.under, *cell.under]))
            return replace(before, source=cell.source, raised=cell.raised, under=under)
        source = typed.with_lines(cell.source, [*self._lines.values()])
        saw = (*self._saw.values(), *(cell.memory.saw[len(self._saw) :] if failed else ()))
        return replace(cell, source=source, memory=replace(cell.memory, saw=saw))

    def note(self, **memory: object) -> None:
        self.cell = replace(self.cell, memory=replace(self.cell.memory, **memory))  # type: ignore[arg-type]

    def add(self, placed: PlacedStep) -> None:
        old = self.before.steps[len(self.steps) : len(self.steps) + 1] if self.before else ()
        self.steps.append(old[0] if old == (placed,) else placed)  # which is quicker to compare
        self._count(placed.step, 1)
        self.is_dated |= placed.ran is not None

    def pop(self) -> None:
        self.is_dated &= self.steps[-1].ran is None
        self._count(self.steps.pop().step, -1)
        self._saw.pop(len(self.steps), None)
        self._lines.pop(len(self.steps), None)

    def _count(self, step: PageStep, by: int) -> None:
        self._thoughts += by if text_of(step) is not None else 0
        self._sessions += by if isinstance(step, Begin) else 0

    def key_for(self, step: PageStep) -> str:
        key = key_for(self.id, step, self._thoughts, self._sessions)
        moved = (old.key for old in self.earlier[:1] if old.key.startswith(f"{key}+"))
        return next(moved, key) if isinstance(step, Begin) else key

    # A new step. `here` is its session as Run All would have it, and `shown` is the whole tree.

    def with_targets(
        self, placed: PlacedStep, here: Tree, is_known: bool
    ) -> tuple[PlacedStep, list[str]]:
        """Its references should mean what they did last time. `is_known` is of the notebook."""
        meant, notes = dict(self.last_time.meant) if self.last_time else {}, []
        known = tuple((ref, meant[ref]) for ref in refs_of(placed.step) if ref in meant)
        if self.cell.is_listed:
            placed = replace(placed, targets=known)
        for ref, target in () if self.cell.is_listed else known:
            notes += references.check_meaning(here, placed.step, ref, target, is_known)
        return replace(placed, targets=references.follow(here, placed)[2]), notes

    def with_sight(self, placed: PlacedStep, here: Tree, shown: Tree) -> PlacedStep:
        """Were a pick to look afresh at each run, Run All would bless whatever the data became.

        So it keeps what it saw for as long as its text stays: in that text, where we can write.
        """
        step = placed.step
        if not isinstance(step, steps.Pick | steps.Confirm | steps.Write) or step.seen:
            return placed
        spelt = references.follow(here, placed)[0]
        refs = refs_of(spelt) if isinstance(step, steps.Confirm) else picks_in(spelt)
        nodes = [node for ref in refs if (node := references.resolved(here, ref))]
        if not (nodes and (question := nodes[0].thought.question).proposals):
            return placed
        key = digest(*words_of(question.text))
        kept = [sight for its, sight in self.cell.memory.saw if its == key]
        # After a line above it in this very cell, the screen is behind.
        on_screen = None if self.steps else shown.cells.get(question.wording.cell or "")
        now = (on_screen or question).sight
        above = sum(its == key for its, _ in self._saw.values())
        seen = next(iter(kept[above:]), now)
        line = typed.line_of(self.cell.source, step) if self.cell.is_listed else None
        if line is None or question.is_searched or seen == now == ev.Sight():
            self._saw[len(self.steps)] = key, seen
            return replace(placed, step=replace(step, seen=seen))
        if not lost_verdicts(seen, question.sight, so_far=True):
            seen = replace(seen, verdicts=question.sight.verdicts)
        picks = question.picks if isinstance(step, steps.Confirm) else nodes
        labels = [pick.label for pick in picks if not isinstance(pick, Thought)]
        saw = digest_of(replace(seen, lower=now.lower) if seen.lower is None else seen, labels)
        self._lines[len(self.steps)] = line, typed.with_saw(line, saw)
        return replace(placed, step=replace(step, seen=ev.Sight(digest=saw)))

    def approved(self, ref: str, now: str) -> str:
        """The digest of the code that a `try` with no `--saw` stands for: what it first ran."""
        kept = [sight.digest for key, sight in self.cell.memory.saw if key == "try"]
        saw = next(iter(kept[sum(key == "try" for key, _ in self._saw.values()) :]), now)
        if self.cell.is_listed and (line := typed.line_trying(self.cell.source, ref)):
            self._lines[len(self.steps)] = line, typed.with_saw(line, saw)
        else:
            self._saw[len(self.steps)] = "try", ev.Sight(digest=saw)
        return saw

    def drop_earlier_tries(self) -> None:
        """Any that are left over gave last time's results."""
        if self.before and any(isinstance(old.step, steps.Try) for old in self.earlier[:1]):
            self.before = replace(self.before, steps=self.before.steps[: len(self.steps)])

    def with_picks_read(self, placed: PlacedStep, here: BuiltSession) -> PlacedStep:
        """A conclusion, or its confirmation, keeps the picks that its words were written under."""
        kept = {read.name: read for read in self.cell.memory.written_under}
        kept.setdefault("", self._words_of(placed, here))
        read = (here.tree.thoughts[number] for number in islice(reversed(here.readers), MOST_KEPT))
        for thought in (*read, *islice(reversed(here.tree.names.values()), MOST_KEPT)):
            name = next((t.name for t in (thought, *thought.handed_on_by) if t.name), "")
            if choice := thought.question.choice:  # code may come to read any of them
                kept.setdefault(name, PickRead(name, tuple(map(references.hidden, choice.labels))))
        self.note(written_under=tuple(kept.values()))
        return replace(placed, written_under=tuple(kept.values()))

    @staticmethod
    def _words_of(placed: PlacedStep, here: BuiltSession) -> PickRead:
        """A confirmation is for its conclusion's words as they are typed."""
        if isinstance(step := references.follow(here.tree, placed)[0], steps.Write):
            return PickRead("", (references.hidden(step.source or step.text),))
        node = references.resolved(here.tree, refs_of(step)[0])
        writing = (
            r for r in reversed(here.steps) if node and r.placed.key == node.thought.wording.cell
        )
        own = (r.placed.written_under[0] for r in writing if r.placed.written_under)
        return next(own, PickRead("", ()))

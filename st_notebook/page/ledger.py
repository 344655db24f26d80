"""One session of a page: a log whose tree always follows from its steps.

It has two trees. The builder's is scratch, and is thrown away whenever an earlier step changes. The
log's is the one on show, and moves only by events, so the slider and the store see what happened.

A cell that runs in the middle of the page sees the tree as Run All would show it there. So the
builder is *rewound* to the steps above that cell, and takes those below it when the page settles.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from itertools import takewhile
from typing import TYPE_CHECKING

from ..engine import events as ev
from ..engine import steps
from ..engine.errors import ThinkError
from ..engine.likeness import counterparts
from ..engine.log import Log
from ..engine.nodes import Thought
from ..engine.planning import Outcome
from ..engine.tool.arguments import ToolCall
from ..engine.tree import Tree
from ..engine.verdict import Gap
from ..files.session_json import Document
from ..storage.session_log import SessionLog
from ..storage.store import Header
from . import gaps, references
from .build import Builder, Result
from .cells import Item
from .entries import Answered, Click, Entry
from .journal import Journal
from .keeper import Keeper
from .schedule import Schedule, mark, question_of, schedule_of
from .steps import Begin, PageStep

if TYPE_CHECKING:
    from .page import Page


class PageSession(SessionLog):
    def __init__(self, page: "Page", key: str, header: Header, history: Log | None = None) -> None:
        super().__init__(header, history)
        self.page, self.key, self.lock = page, key, page.lock
        self.journal = Journal()
        self.ignored: set[str] = set()  # the journal's entries from before `--fresh`
        self.fresh = False
        self.keeper: Keeper | None = None
        self.builder = Builder(Schedule(), self._answered)
        self._whole = True  # the log's tree is the builder's
        self._shown: tuple[Builder, int] | None = None  # how many of whose events the log has

    @property
    def tree(self) -> Tree:
        return self.history.tree if self._whole else self.builder.tree

    @property
    def document(self) -> Document:
        self.page.settle()
        return replace(super().document, gaps=self.gaps(below=True))

    def gaps(self, below: bool = False) -> tuple[Gap, ...]:
        """Any cell of the page counts, since one that has changed may be in any session.

        Those under the running cell count only with `below`, and only if they have run.
        """
        page = self.page
        ids = takewhile(lambda id: id != page.running_id, page.order or ())
        new = (id for id in ids if not page.knows(id) and page.texts.get(id) != page.ran.get(id))
        unrun = gaps.in_new_cells(page.texts[id] for id in new)
        return (*self._gaps_in_what_ran(below), *unrun)

    def gaps_on_show(self) -> tuple[Gap, ...]:
        """A cell that is still being typed puts nothing in doubt."""
        return self._gaps_in_what_ran(below=True)

    def _gaps_in_what_ran(self, below: bool) -> tuple[Gap, ...]:
        page, found = self.page, list(self.loaded_gaps)
        builders = [log.builder for log in page.logs.values()]
        for cell in takewhile(lambda cell: below or cell is not page.running, page.cells):
            text = page.texts.get(cell.key, cell.source)
            if cell is not page.running and (its := gaps.in_cell(cell, text, builders)):
                found.append(gaps.named(its, text))
        return tuple(found)

    @property
    def loaded_gaps(self) -> tuple[Gap, ...]:
        """Those of the file that this session carries on."""
        first = next(iter(self.builder.results), None)
        return first.step.gaps if first and isinstance(first.step, Begin) else ()

    def take(self, step: PageStep, via: ev.Via = "user", author: str = "") -> Outcome:
        if isinstance(step, steps.Append) and isinstance(step.event, ev.Spent | ev.Echoed):
            return super().take(step)
        return self.page.take(self, step, via)

    def take_call(self, call: ToolCall, author: str) -> Outcome:
        outcome = self.take(steps.Call(arguments={"thought": call.text} | call.given), "tool")
        return replace(outcome, warnings=call.warnings + outcome.warnings)

    def drawn_live(self) -> AbstractContextManager[object]:
        return self.page.draw_live(self)

    def question_for(self, step: steps.Score) -> Thought:
        return self.page.question_for(self, step)

    # The journal, as this session sees it

    def entries(self) -> list[Entry]:
        return [entry for key, entry in self.journal.entries.items() if key not in self.ignored]

    def remember(self, *entries: Entry) -> None:
        self.ignored.difference_update(entry.key for entry in entries)
        self.journal.put(*entries)

    @property
    def clicks(self) -> list[Click]:
        return [click for click in self.journal.clicks if click.key not in self.ignored]

    def _answered(self, key: str) -> Answered | None:
        found = self.journal.entries.get(key)
        return found if isinstance(found, Answered) and key not in self.ignored else None

    # Building

    def build(self, items: Sequence[Item]) -> None:
        """Makes the tree that of these steps."""
        self._advance(items, items)
        self._publish()

    def rewind(self, above: list[Item], next_item: Item | None, ahead: list[Item]) -> None:
        """Brings the builder to just past the steps `above`, and leaves the log as it is."""
        before = self.builder, len(self.builder.results)
        was_whole = self._whole
        self._advance(above, [*above, *filter(None, [next_item]), *ahead])
        self._whole = was_whole and not ahead and before == (self.builder, len(above))

    def make_whole(self) -> None:
        if not self._whole:
            self.page.settle()

    def _advance(self, items: Sequence[Item], every: Sequence[Item]) -> None:
        if self.clicks:
            self.remember(*mark(every, self.clicks))
        schedule, taken = schedule_of(every, self.clicks), list(self.builder.results)
        if schedule != self.builder.schedule or taken != items[: len(taken)]:
            self.builder, taken = Builder(schedule, self._answered), []
        self._whole = False
        for item in items[len(taken) :]:
            self._take_again(item)

    def lay_answer(self, key: str) -> None:
        """For an answer that has just been remembered."""
        if self.builder.lay_answer(key):
            self.page.touched.add(next(reversed(self.builder.results)).cell)
            self._publish()
        else:
            self.start_again()
            self.page.settle()

    @property
    def is_behind(self) -> bool:
        """Whether the stored session with its id has more, which an earlier kernel wrote."""
        return self.keeper is not None and self.keeper.is_behind

    def save(self) -> None:
        if self.keeper:
            self.keeper.save()

    def start_again(self) -> None:
        """For when something that the builder has looked up has changed."""
        self.builder, self._whole = Builder(self.builder.schedule, self._answered), False
        self.page.leave(self)

    def _take_again(self, item: Item) -> None:
        builder = self.builder
        self.page.touched.add(item.cell)
        above = next(reversed(builder.results), None)
        if above and above.cell is item.cell and (error := builder.results[above].error):
            builder.pass_over(item, error)  # as an error would stop the cell
            return
        try:
            self._take(item)
        except ThinkError as error:
            builder.pass_over(item, references.lost(builder.tree, item) or str(error))

    def _take(self, item: Item) -> Result:
        tree = self.builder.tree
        if item.meant:
            references.follow(tree, item)
        meant = references.meanings(tree, item)
        result = self.builder.take(item)
        item.meant = meant
        if isinstance(item.step, steps.Undo):
            self.page.touched.update(other.cell for other in self.builder.results)
        if (thought := self.builder.tree.cells.get(item.key)) and thought.parents:
            item.follows = references.gist(thought.parents[0])
        return result

    def append(self, item: Item) -> Result:
        """Takes a running cell's next step, once `build` has brought the builder to its place."""
        try:
            result = self._take(item)
        except KeyboardInterrupt:
            self.start_again()
            raise
        if self._whole:
            self._publish()
        return result

    def _publish(self) -> None:
        """Gives the log whatever it lacks to have the builder's tree."""
        builder = self.builder
        self.author = builder.author
        if builder.strict != self.header.strict:
            self.header = replace(self.header, strict=builder.strict)
        shown, count = self._shown or (None, 0)
        fresh = builder.log.events[count:]
        if shown is not builder or any(isinstance(event, ev.Undid) for event in fresh):
            fresh = self.history.changes_to([e for _, e in builder.log.standing()], self.author)
        self._shown, self._whole = None, True
        self.history.extend(fresh, checked=True)
        self._shown = builder, len(builder.log.events)
        if fresh:
            self.announce(fresh)

    def keep_clicks_current(self) -> None:
        """A click takes on its question's corrections, so that the next one is slight too."""
        tree = self.builder.tree
        for result in self.builder.results.values() if self.builder.bound else ():
            for click, number in result.clicks:
                thought, asked = tree.thoughts.get(number or 0), click.question
                if thought and asked and not asked.digest and click in self.journal.clicks:
                    now = question_of(tree, thought)
                    texts = [proposal.text for proposal in thought.proposals]
                    found = {
                        was: texts[at] for at, was in counterparts(click.options, texts).items()
                    }
                    options = tuple(found.get(at, text) for at, text in enumerate(click.options))
                    question = replace(asked, text=now.text, twin=now.twin or asked.twin)
                    self.remember(replace(click, question=question, options=options))

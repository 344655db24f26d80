"""One session of a live page: a log that shows what the page builds, and takes no step itself.

It moves only by events, so the workbench's slider and the store see what happened.
"""

import os
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from itertools import takewhile
from typing import Protocol, cast

from ..engine import events as ev
from ..engine import steps
from ..engine.errors import ThinkError
from ..engine.log import Log
from ..engine.nodes import Thought
from ..engine.planning import Outcome
from ..engine.refs import find_question
from ..engine.runs.code import code_in
from ..engine.runs.plans import Planner
from ..engine.runs.trying import test_at
from ..engine.tool.arguments import ToolCall
from ..engine.tree import Tree
from ..engine.verdict import Gap
from ..files.older import journal as older
from ..files.session_json import CodeCell, Document
from ..page import problems, reading, references, saved
from ..page.actions import Action, Edits, Sources, UndoLast
from ..page.built import Built, BuiltSession, StepResult
from ..page.clicks import marks_of
from ..page.edits import edits_for
from ..page.records import Basis, Click, Entry, PlacedStep
from ..page.steps import Ask, Begin, More, PageStep, mark_of, picks_in, refs_of
from ..storage.backends import FileBackend
from ..storage.earlier import standing
from ..storage.session_log import SessionLog, new_header
from ..storage.store import Listed
from ..storage.writer import StoreWriter
from . import provenance
from .live import LivePage
from .topics import TopicFinder


class Listener(Protocol):
    """The kernel around a page."""

    def picked(self, session: "PageSession", question: Thought) -> None:
        """A person has picked where a model may go on."""

    def clicked(self) -> object: ...

    def digest_of_what_ran(self) -> str: ...

    def code_above(self) -> list[tuple[str | None, CodeCell]]: ...

    def drawn_live(self, session: "PageSession") -> AbstractContextManager[object]: ...


class PageSession(SessionLog):
    def __init__(
        self,
        page: "LivePage[PageSession]",
        listener: Listener,
        key: str,
        begin: Begin,
        history: Log | None,
    ) -> None:
        storage = page.storage
        self.page, self.key, self._listener = page, key, listener
        where = {"folder": storage.folder, "notebook": storage.notebook}
        header, row = new_header(begin.title, begin.strict, kind="page", **where), None
        if begin.id and not self._is_in_use(begin.id):
            row, stored = self._stored(begin.id)
            if row is None:
                header = replace(header, id=begin.id)
            elif self._can_carry_on(row, stored, begin, history):
                header = replace(row.header, **({} if row.header.kind == "agent" else where))  # type: ignore[arg-type]
                is_whole = history and history.events[: row.length] == stored.events
                history = history if is_whole else stored
            else:
                row = None
        super().__init__(header, history)
        self.lock, self.on_page = page.lock, self
        self.journal = storage.journal(begin.title, fresh=begin.fresh)
        self.writer = (
            StoreWriter(self, storage.store, self._is_in_use) if storage.store.path else None
        )
        if self.writer and row:
            self.writer.carry_on(row, is_whole=list(begin.base) == standing(self.history))
        self._shown: tuple[BuiltSession, int] | None = None  # how many of whose events it has
        self._topics_given: set[tuple[str, str]] = set()

    # Its row in the store

    def _is_in_use(self, id: str) -> bool:
        others = (
            s for key, s in self.page.sessions.items() if key != self.key and s.header.id == id
        )
        return any(s.key in self.page.built.sessions and not s.is_behind for s in others)

    def _stored(self, id: str) -> tuple[Listed | None, Log]:
        store = self.page.storage.store
        with suppress(ThinkError):
            for row in store.sessions(1, id=id) if store.exists() else ():
                return row, store.log(row)
        return None, Log()

    def _can_carry_on(self, row: Listed, stored: Log, begin: Begin, history: Log | None) -> bool:
        """Whether writing to that row would take nothing away from anyone else."""
        if history and stored.events == history.events[: row.length]:
            return True
        notebook = self.page.storage.notebook
        return (bool(notebook) and row.header.notebook == notebook) or standing(stored) == [
            *begin.base
        ]

    @property
    def is_behind(self) -> bool:
        """Whether the stored session with its id has more, which an earlier kernel wrote."""
        return self.writer is not None and self.writer.is_behind

    @property
    def title(self) -> str:
        return self.header.title

    def rename(self, **header: str) -> None:
        if (new := replace(self.header, **header)) != self.header:  # type: ignore[arg-type]
            self.header = new
            if self.writer:
                self.writer.save()

    def begin_again(self, step: Begin, answers: str | None) -> None:
        """Takes a new title, or journal. What it was using goes with it."""
        old, new = self.journal, self.page.storage.journal(step.title, answers, step.fresh)
        self.rename(title=step.title)
        are_files = isinstance(old.backend, FileBackend) and isinstance(new.backend, FileBackend)
        used = (key for each in self.built.session(self.key).steps for key in each.entries)
        if not (new is old or are_files or step.fresh):
            new.put(*filter(None, map(old.entries.get, used)))
        self.journal = new
        self.page.read_journals([self.key])
        self.sync()

    # What it shows

    @property
    def built(self) -> Built:
        return self.page.built

    @property
    def turn(self) -> int:
        return self.page.storage.turn

    def show(self, built: BuiltSession) -> None:
        """Gives the log whatever it lacks to have that tree."""
        self.author = built.author
        if built.steps and built.strict != self.header.strict:
            self.header = replace(self.header, strict=built.strict)
        shown, count = self._shown or (None, 0)
        fresh = built.history.events[count:]
        if shown is not built or any(isinstance(event, ev.Undid) for event in fresh):
            fresh = self.history.changes_to(standing(built.history), self.author)
        self._shown = None
        self.history.extend(fresh, checked=True)
        self._shown = built, len(built.history.events)
        if fresh:
            self.announce(fresh)

    def sync(self) -> None:
        self.page.rebuild()

    def tree_here(self) -> Tree:
        page = self.page
        run = page.touch() if page.started and page.started.is_listed else page.run
        if not (run and (run.cell.is_listed or run.steps or run.earlier)):
            return self.tree
        if (here := page.here()) is page.built:
            return self.tree
        tree = here.session(self.key).tree
        tree.usage = self.tree.usage  # which no step holds
        return tree

    @property
    def document(self) -> Document:
        what_ifs = self.built.session(self.key).what_ifs
        tried = tuple((step.result, step in self.page.stale) for _, step in what_ifs)
        gaps = (*self.gaps_on_show(), *self._unrun())
        ran = self.built.session(self.key).ran
        return replace(super().document, gaps=gaps, what_ifs=tried, ran=ran)

    def for_export(self, code: bool = False) -> Document:
        document = provenance.with_given(self.document, self.page, self.key)
        if not code:
            return document
        return provenance.with_code(document, self.page, self.key, self._listener.code_above())

    def fresh_what_ifs(self) -> list[str]:
        """Packed. They count from any session, as each runs the whole page above it."""
        steps = (step for each in self.built.sessions.values() for _, step in each.what_ifs)
        return [step.result for step in steps if step not in self.page.stale]

    def gaps(self) -> tuple[Gap, ...]:
        """Any cell above the running one counts, as one that has changed may be in any session."""
        page = self.page
        with self.lock:
            if page.started and page.started.is_listed:
                page.touch()
            return *self._gaps_in(page.here()), *self._unrun()

    def gaps_on_show(self) -> tuple[Gap, ...]:
        """A cell that is still being typed puts nothing in doubt."""
        return self._gaps_in(self.built)

    def _gaps_in(self, built: Built) -> tuple[Gap, ...]:
        running = self.page.run and self.page.run.id
        found = (
            problems.named(gap, built.cells[built.places[id]].cell.source)
            for id, gap in built.problems.items()
            if id != running or gap.code == "other-pick"
        )
        return *built.session(self.key).begin.gaps, *found

    def _unrun(self) -> list[Gap]:
        page, order = self.page, self.page.order
        above = takewhile(lambda id: id != (page.started and page.started.id), order.listed)
        new = (id for id in above if not ((cell := order.get(id)) and cell.has_run))
        texts = (order.texts.get(id, "") for id in new if order.texts.get(id) != page.ran.get(id))
        cells = (reading.from_text("", text) for text in texts)
        return [problems.named(problems.NOT_RUN, c.source) for c in cells if c.steps or c.unread]

    def drawn_live(self) -> AbstractContextManager[object]:
        return self._listener.drawn_live(self)

    # Steps

    def take(self, step: PageStep, via: ev.Via = "user", author: str = "") -> Outcome:
        if isinstance(step, steps.Append) and isinstance(step.event, ev.Spent | ev.Echoed):
            return super().take(step)
        with self.lock:
            return self._outcome(*self._placed(PlacedStep(step=step, via=via)))

    def take_call(self, call: ToolCall, author: str) -> Outcome:
        outcome = self.take(steps.Call(arguments={"thought": call.text} | call.given), "tool")
        return replace(outcome, warnings=call.warnings + outcome.warnings)

    def question_for(self, step: steps.Score) -> Thought:
        with self.lock:
            placed, _ = self._placed(PlacedStep(step=step))
            tree = self.page.here().session(self.key).tree
            return find_question(
                tree, next(iter(refs_of(references.follow(tree, placed)[0])), None)
            )

    def ask(self, step: steps.Write | More | Ask, basis: Basis) -> Outcome:
        with self.lock:
            placed, notes = self._placed(PlacedStep(step=step, basis=basis))
            is_known = bool(self.page.storage.notebook) or isinstance(
                self.journal.backend, FileBackend
            )
            here = self.page.here().session(self.key)
            finder = TopicFinder(self.page, self.journal, is_known, self._topics_given)
            if isinstance(step, More):
                placed, topic = finder.for_an_errand(placed, step, here)
            elif isinstance(step, Ask):
                placed, topic = finder.for_a_review(placed, step, here)
            else:
                placed, topic = finder.for_a_run(placed, cast(steps.Write, placed.step), here)
            outcome = self._outcome(placed, notes)
            self.remember(topic)
            self._topics_given.add((topic.key, self.page.touch().id))
            for imported in topic.steps:
                self.take(imported)
            self.sync()
            return outcome

    def test_for(self, ref: str) -> Thought:
        with self.lock:
            placed, _ = self._placed(PlacedStep(step=More(ref=ref)))
            tree = self.page.here().session(self.key).tree
            return test_at(tree, refs_of(references.follow(tree, placed)[0])[0])

    def try_again(self, topic: str, run: Callable[[str], steps.Try]) -> None:
        while code := self._code_to_try(topic):
            self.take(replace(run(code), topic=topic))
        with self.lock:
            self.page.touch().drop_earlier_tries()
            self.sync()

    def _code_to_try(self, topic: str) -> str:
        with self.lock:
            tree = self.page.here().session(self.key).tree
            own = (
                Planner(tree, t, t.plan) for t in tree.handed if t.plan and t.plan.topic == topic
            )
            due = (task.at for planner in own for task in planner.tasks if task.kind == "try")
            return next((code_in(tree.node(ref).text) for ref in due), "")

    def add_to(self, cell: str, step: steps.Try) -> None:
        page = self.page
        if page.run and page.run.id == cell:
            self.take(step)
        elif result := page.built.cell(cell):
            placed = PlacedStep(step=step, into=None if result.session == self.key else self.key)
            page.order.put(replace(result.cell, steps=(*result.cell.steps, placed)))
        self.sync()

    def _placed(self, placed: PlacedStep) -> tuple[PlacedStep, list[str]]:
        page, run, step = self.page, self.page.touch(), placed.step
        if getattr(step, "evidence", ()):
            saved.check_evidence([*(each.step for each in run.steps), step])
        page.sessions.setdefault(self.key, self)
        built = page.here()
        here, into = (
            built.session(self.key),
            None if built.cells[-1].session == self.key else self.key,
        )
        if key := older.skip_of(step, here.tree, self.journal.older.values()):
            mark = marks_of([*(each.placed for each in here.steps), placed])[-1]
            self.remember(Click(key=key, act="undo", after=(mark,)))
            here = page.here().session(self.key)
        placed, notes = replace(placed, into=into, key=run.key_for(step)), list[str]()
        if refs_of(step):
            placed, notes = run.with_targets(placed, here.tree, bool(page.storage.notebook))
            placed = run.with_sight(placed, here.tree, self.tree)
        if isinstance(step, steps.Confirm) or getattr(step, "action", None) == "done":
            is_first = here.tree.names and run.id not in page.ran and not run.steps
            if is_first and (kept := page.storage.written_under(run.cell.memory.digest)):
                run.note(written_under=kept)
            placed = run.with_picks_read(placed, here)
        is_a_result = isinstance(step, steps.Write) and (step.claim or step.action == "done")
        if is_a_result and not run.is_dated:
            placed = replace(placed, ran=provenance.now(self._listener.digest_of_what_ran()))
        self._follow_an_edit(run.earlier[:1], placed, here)
        return placed, notes

    def _follow_an_edit(
        self, old: Sequence[PlacedStep], new: PlacedStep, here: BuiltSession
    ) -> None:
        """The clicks that came after a step still do, when its cell is edited and run again."""
        if not (self.journal.clicks and old and old[0].step.type == new.step.type):
            return
        if mark_of(old[0].step) != mark_of(new.step):
            above = [each.placed for each in here.steps]
            was, now = (marks_of([*above, placed])[-1] for placed in (old[0], new))
            clicks = (c for c in self.journal.clicks if c.act != "undo" and was in c.after)
            self.remember(*(replace(click, after=(*click.after, now)) for click in clicks))

    def _outcome(self, placed: PlacedStep, notes: list[str]) -> Outcome:
        result = self.page.take(placed)
        if picks_in(result.step) and self.page.here().session(self.key).tree.handed:
            self.sync()
            self._tell_of_a_pick(result)
        return replace(result.outcome, notes=notes + result.outcome.notes)

    def _tell_of_a_pick(self, result: StepResult) -> None:
        numbers = (ev.question_picked(event) for event in result.outcome.events)
        number = next(filter(None, numbers), result.outcome.number)
        if question := self.tree.thoughts.get(number or 0):
            self._listener.picked(self, question)

    def remember(self, *entries: Entry) -> None:
        self.journal.put(*entries)
        if any(isinstance(entry, Click) for entry in entries):
            self.page.read_journals(self.page.sessions)
        self.sync()

    # Clicks

    def act(self, action: Action, sources: Sources | None) -> Edits:
        """An answers file asks for the journal, even where cells could be written."""
        page, storage = self.page, self.page.storage
        if isinstance(self.journal.backend, FileBackend) or page.order.listed.keys().isdisjoint(
            sources or ()
        ):
            sources = None
        self.sync()
        action = replace(action, session=self.key, sources=sources, turn=storage.turn + 1)
        action = replace(action, new_id=os.urandom(4).hex())
        if isinstance(action, UndoLast):
            action = replace(action, rearranged=page.rearranged)
        self.apply(edits := edits_for(action, self.built))
        for click in (click for click in edits.clicks if click.act == "pick" and not click.undone):
            number = self.built.session(self.key).applied.get(click.key)
            if question := self.tree.thoughts.get(number or 0):
                self._listener.picked(self, question)
        return edits

    def apply(self, edits: Edits) -> None:
        self.page.storage.count(
            [*edits.clicks, *filter(None, (edit.memory for edit in edits.cells))]
        )
        self.page.apply(edits, self.journal)
        self._listener.clicked()

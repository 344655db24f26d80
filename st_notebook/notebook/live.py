"""A live page: the one owner of its lock, its cache and its writes.

It keeps the cells' records, and works nothing out from them itself. Whatever changes (a cell runs,
moves or goes; a click or an answer arrives), `rebuild` hands them all to `page.build`, and gives
each session's log the difference. Hold `lock` to read any of it.
"""

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Generic, NamedTuple, Protocol, TypeVar

from ..engine.log import Log
from ..page import reading, references, typed
from ..page.actions import Edits
from ..page.build import Cache, build
from ..page.built import FIRST, Built, BuiltSession, CellResult, StepResult
from ..page.records import NAMELESS, Answered, CellMemory, CellRecord, Click, PlacedStep, Version
from ..page.saved import Saved, memory_of, saved_of
from ..page.steps import Begin, Tried
from ..storage.journal import Journal
from ..storage.notebook import NotebookStorage
from .order import CellOrder
from .reads import Reads
from .running import CellRun


class _Session(Protocol):
    journal: Journal

    @property
    def title(self) -> str: ...

    def show(self, built: BuiltSession) -> None: ...


S = TypeVar("S", bound=_Session)


class Start(NamedTuple):
    id: str | None  # the host's
    source: str
    is_listed: bool = False


class LivePage(Generic[S]):
    """`new_session` makes the log for a key, given its `Begin` and any history that it has."""

    def __init__(
        self, storage: NotebookStorage, new_session: Callable[[str, Begin, Log | None], S]
    ) -> None:
        self.lock = threading.RLock()
        self.storage, self.order, self.reads = storage, CellOrder(), Reads()
        self.built = Built()
        self.sessions: dict[str, S] = {}  # by the key of the step that began each
        self.started: Start | None = None  # the cell that is running
        self.run: CellRun | None = None  # and its steps, once it has used the page
        self.latest = FIRST  # the session that was used last
        self.rearranged = 0  # the turn at which the person last moved or deleted a step
        self.ran: dict[str, str] = {}  # each cell's text as it last ran in this kernel
        self.changed: set[str] = set()  # the cells whose outputs may be out of date
        self.stale: set[Tried] = set()  # the what-ifs whose code or picks have changed
        self.rewrites: list[tuple[str, list[tuple[str, str]]]] = []  # lines, for the companion
        self._new_session = new_session
        self._clicked: dict[str, CellMemory | None] = {}  # cells about to be written, or deleted
        self._picks: dict[str, Sequence[Click]] = {}
        self._answers: dict[str, dict[str, Answered]] = {}
        self._whole, self._above = Cache(), Cache()
        self._is_shown = True

    # Building

    def rebuild(self) -> None:
        """Brings every session's log into line with the page as it now stands."""
        with self.lock:
            if self.run:
                self.order.put(self.run.on_the_page())
            before, is_whole = self.built, self._is_shown
            self._is_shown = False  # so that, after an interrupt, the next one does it all
            while self._keep_up(before, built := self._build(self.order.cells, self._whole)):
                pass
            self.built, fresh = built, _fresh(before if is_whole else Built(), built)
            self.changed.update(result.cell.id for result in fresh)
            keys: Iterable[str] = [*self.sessions]
            if is_whole and built.sessions is before.sessions:
                old = max(len(before.cells[-1].steps) - 1, 0) if before.cells else 0
                steps = [r.steps[old:] if r.cell.id == _last_id(before) else r.steps for r in fresh]
                keys = {each.session for its in steps for each in its}
            for key in keys:
                self.session(key).show(built.session(key))
            self._is_shown = True

    def _build(self, cells: Sequence[CellRecord], cache: Cache) -> Built:
        return build(cells, self._picks, self._answers, cache)

    def _keep_up(self, before: Built, built: Built) -> bool:
        """Writes into the records what the build has found of them. True if that changed any."""
        fresh, is_changed = _fresh(before, built), False
        for result in fresh:
            if result.cell.id != (self.run and self.run.id):
                is_changed |= self._put(_kept_up(result))
                for key in {each.session for each in result.steps} - self.sessions.keys():
                    is_changed |= bool(self.session(key, built.sessions[key].begin).journal.entries)
        if first := next((result for result in fresh if result.ran_under), None):
            for id in self.order.plain_below(first.cell.id):
                is_changed |= self._put(CellRecord(id, is_listed=True))
        return is_changed

    def _put(self, cell: CellRecord) -> bool:
        """For a record that we have changed, and not the person. So its text must follow."""
        if (known := self.order.get(cell.id)) is cell:
            return False
        source = known.source if known and known.source else self.order.texts.get(cell.id, "")
        pairs = zip(source.split("\n"), cell.source.split("\n"), strict=False)
        if cell.source and (lines := [(old, new) for old, new in pairs if old != new]):
            self.rewrites.append((cell.id, lines))
            self.order.texts[cell.id] = typed.with_lines(
                self.order.texts.get(cell.id, source), lines
            )
        if cell == known or (cell.source and not known):  # which has not run, and has no record
            return False
        self.order.put(cell)
        return True

    def session(self, key: str, begin: Begin | None = None, history: Log | None = None) -> S:
        if key not in self.sessions:
            self.sessions[key] = self._new_session(key, begin or Begin(), history)
            self.read_journals([key])
        return self.sessions[key]

    def read_journals(self, keys: Iterable[str]) -> None:
        """Call it when these sessions' journals have changed."""
        for key in keys:
            journal = self.sessions[key].journal
            self._answers[key] = journal.answers
            if journal.clicks or key in self._picks:
                self._picks[key] = journal.clicks

    # Order

    def arrange(self, ids: Sequence[str]) -> None:
        with self.lock:
            before = self.order.cells
            if self.order.arrange(ids):
                gone = {id for id, memory in self._clicked.items() if memory is None}
                was = [
                    cell.id
                    for cell in before
                    if cell.has_run and cell.steps and cell.id not in gone
                ]
                if was != [cell.id for cell in self.order.cells if cell.has_run and cell.steps]:
                    self.rearranged = self.storage.next_turn()
                for id in gone.difference(ids):
                    del self._clicked[id]
                self.order.read_unrun(ids)
                self.rebuild()

    def learn(self, texts: dict[str, str], outputs: Sequence[tuple[str, str, Saved]]) -> None:
        """Takes in how cells now read, and the saved steps of those that have not run here."""
        with self.lock:
            self.order.texts.update(texts)
            for id, source, saved in outputs:
                cell = replace(reading.from_saved(id, source, saved), is_listed=True)
                if own := self.storage.last_time(id, saved.cell.digest, None):
                    cell = replace(cell, memory=replace(cell.memory, clicked=own.clicked))
                self.order.put(cell)
                self.storage.count([saved.cell, *(entry for _, entry in saved.journal)])
            self.order.read_unrun(self.order.listed if outputs else texts)
            self.rebuild()
            used = [pair for _, _, saved in outputs for pair in saved.journal]
            for session in self.sessions.values() if used else ():
                entries = (entry for title, entry in used if title == session.title)
                session.journal.put(*(e for e in entries if e.key not in session.journal.entries))
            if used:
                self.read_journals(self.sessions)
                self.rebuild()

    def apply(self, edits: Edits, journal: Journal) -> None:
        """All of a click but the writing of its cells, which it gets ready for."""
        journal.put(*edits.clicks)
        self.read_journals(self.sessions)
        for cell in edits.rewritten:
            self._put(cell)
        for edit in edits.cells:
            if edit.after or not edit.run:
                self.order.remove(edit.cell)
                self.ran.pop(edit.cell, None)
            if edit.source is None or (edit.run and edit.memory):
                self._clicked[edit.cell] = None if edit.source is None else edit.memory
        self.rebuild()

    def drop(self, key: str) -> None:
        """Empties a session that was forgotten. Its cells write it anew if they run again."""
        for result in self.built.cells:
            left = tuple(each.placed for each in result.steps if each.session != key)
            if result.steps and not left:
                self.order.remove(result.cell.id)
                self.ran.pop(result.cell.id, None)
            elif len(left) < len(result.steps):
                self.order.put(replace(result.cell, steps=left))
        del self.sessions[key], self._answers[key]
        self._picks.pop(key, None)
        self.latest = FIRST if self.latest == key else self.latest
        self.rebuild()

    # The running cell

    def start(self, start: Start) -> None:
        """Called before any cell runs. One that has used the page is about to do so anew."""
        with self.lock:
            self.finish()
            self.started = start
            if start.id and start.is_listed:
                self.order.texts[start.id] = start.source
            if (known := self.order.get(start.id)) and (known.has_run or known.steps):
                self.touch()

    def touch(self) -> CellRun:
        """The running cell, which from now on has a place. Between cells, one at the very end."""
        with self.lock:
            if self.run is None:
                self.run = self._open(self.started or Start(None, ""))
                self.rebuild()
            return self.run

    def _open(self, start: Start) -> CellRun:
        id, now = self.order.id_for(start.id, start.source), typed.digest_of(start.source)
        before = self.order.get(id)
        last_time = self.storage.last_time(*self._memory_key(id, now, start.is_listed))
        clicked, repeats = self._clicked.pop(id, None), bool(last_time) and id not in self.ran
        memory, edited_from = CellMemory(digest=now), None
        if is_for_a_click := bool(clicked and clicked.digest == now):
            memory, last_time = clicked or memory, None
        elif before and before.memory.digest == now and not repeats:
            memory, edited_from = before.memory, before.edited_from
        elif last_time:
            memory = replace(last_time, key="", follows="", undone=False)
        elif before and before.steps and id in self.ran:
            edited_from = Version(self.ran[id], before.memory.turn)
        under = self.reads.above(id, self.order)
        cell = CellRecord(id, start.source, (), memory, under, False, start.is_listed, edited_from)
        return CellRun(cell, before, last_time, repeats and not is_for_a_click, is_for_a_click)

    def _memory_key(self, id: str, digest: str, is_listed: bool) -> tuple[str, str, int | None]:
        """With no companion, ids may shift, so a cell goes by its text and how many share that."""
        twins = None if is_listed else self.order.twins_above(id, digest)
        return id if is_listed else f"{digest}-{twins}", digest, twins

    def finish(self, failed: bool = False, can_be_mended: bool = True) -> str | None:
        """Gives the cell's id, if it is on the page."""
        with self.lock:
            start, run, self.started, self.run = self.started, self.run, None, None
            if run:
                cell = run.at_its_end(failed, can_be_mended)
                self.order.put(replace(cell, source=run.cell.source))
                self._put(cell)
                if cell.memory.digest == run.cell.memory.digest:
                    self.ran[cell.id] = cell.source
                if cell.id.startswith(NAMELESS) and not (
                    cell.steps or failed or cell.memory.told_agent
                ):
                    self.order.remove(cell.id)  # it only looked, and can never run again
            elif start and start.id and start.is_listed:
                self.ran[start.id] = start.source
                under = self.reads.above(start.id, self.order)
                if not (under or self.order.get(start.id)):
                    return None
                cell = CellRecord(start.id, under=under, is_listed=True)
                self.order.put(cell)
            else:
                return None
            self.changed.add(cell.id)
            self.rebuild()
            if (result := self.built.cell(cell.id)) and self._put(_kept_up(result)):
                self.rebuild()
            return cell.id

    def move_down(self) -> None:
        """Gives the running cell the place that a new one would have."""
        self.order.remove(self.touch().id)
        self.rebuild()

    def _is_last(self, run: CellRun) -> bool:
        return self.order.places.get(run.id) == len(self.order.cells) - 1 and not run.earlier

    def here(self) -> Built:
        """The page as Run All would have it at the running cell."""
        run = self.run
        if run is None or self._is_last(run):
            return self.built
        above = self.order.cells[: self.order.places.get(run.id, len(self.order.cells))]
        return self._build([*above, run.so_far()], self._above)

    def current(self) -> S:
        """The session that the nearest `new`, `open` or `load` above the running cell began."""
        with self.lock:
            if self.started:
                self.touch()
                self.latest = self.here().cells[-1].session
            return self.session(self.latest)

    def take(self, placed: PlacedStep) -> StepResult:
        """One more step of the running cell. If it is refused, nothing changes.

        In the middle of a page the logs wait for `rebuild`, which would cost a loop dearly.
        """
        run = self.touch()
        if not run.cell.memory.turn:  # looking is no act
            run.note(turn=self.storage.next_turn())
        run.add(placed)
        try:
            if self._is_last(run):
                self.rebuild()
            result = self.here().cells[-1].steps[-1]
            if result.error:
                raise result.error
        except BaseException:
            run.pop()
            self.rebuild()
            raise
        return result

    def begin(self, step: Begin, history: Log | None) -> tuple[S, bool]:
        """The session, and whether this step is its first. `history` is one that it carries on."""
        run = self.touch()
        key = run.key_for(step)
        old = next((old.step for old in run.earlier[:1] if isinstance(old.step, Begin)), None)
        if old and not run.cell.is_listed and run.id in self.order.places:
            # With no companion, a cell that begins its session anew takes no cells along.
            below = self.order.under_the_begin(run.id)
            if (old.title, old.id) != (step.title, step.id) and run.before:
                key = f"{key}+{self.storage.next_turn()}"
                self.order.leave_behind([run.before, *below], key)
                run.before = self.order.begun = None
                self.order.put(run.so_far())
            elif step.fresh:
                self.order.remove(*(cell.id for cell in below))
        self.order.begun = run.id
        placed = PlacedStep(step=step, key=key)
        self.latest = self.here().session_begun(placed)
        session = self.session(self.latest, step, history)
        self.take(placed)
        self.rebuild()
        return session, key == self.latest

    # For the host

    def saved_of(self, result: CellResult) -> Saved:
        return self._saved_with_its_memory(result)[0]

    def _saved_with_its_memory(self, result: CellResult) -> tuple[Saved, CellMemory]:
        cell = result.cell
        key = self._memory_key(cell.id, cell.memory.digest, cell.is_listed)[0]
        memory = replace(memory_of(result, self.built), key=key)
        used = (
            (session.title, entry)
            for each in result.steps
            if (session := self.sessions.get(each.session))
            for entry in filter(None, map(session.journal.entries.get, each.entries))
        )
        return saved_of(result, memory, used), memory

    def changes(self) -> list[tuple[CellResult, Saved]]:
        """Each cell that has changed since last time, with what its output is to carry."""
        found, memories = [], []
        for result in filter(None, map(self.built.cell, self.changed)):
            saved, memory = self._saved_with_its_memory(result)
            found.append((result, saved))
            if result.cell.has_run and result.cell.id != (self.run and self.run.id):
                memories.append(memory)
        self.changed.clear()
        self.storage.remember(memories)
        return found


def _fresh(before: Built, built: Built) -> Sequence[CellResult]:
    """The results that are new. A build that went on from the last one has that one's sessions."""
    if built.sessions is not before.sessions or not before.cells:
        return built.cells
    last = len(before.cells) - 1
    return built.cells[last + 1 if built.cells[last] is before.cells[last] else last :]


def _last_id(built: Built) -> str:
    return built.cells[-1].cell.id if built.cells else ""


def _kept_up(result: CellResult) -> CellRecord:
    """With the targets and spellings that its references now have, and any old pick."""
    cell = result.cell
    if any(each.targets != each.placed.targets for each in result.steps):
        cell = replace(
            cell, steps=tuple(replace(e.placed, targets=e.targets) for e in result.steps)
        )
    if cell.is_listed and (new := {k: v for each in result.steps for k, v in each.respelt.items()}):
        cell = references.respelt(cell, new)
    if result.ran_under and result.ran_under not in cell.under:
        cell = replace(cell, under=(*cell.under, result.ran_under))
    return cell

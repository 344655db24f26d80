"""The cells of one notebook, in order, and the sessions that they make.

The companion says where each cell is. Without it, cells count in the order that they first ran, and
one that runs again keeps its place. Only cells that have used a session are here at all.

Whatever changes (a cell runs, moves or goes; a click or an answer arrives), `settle` deals the
steps out to their sessions again, and each that finds a difference is built anew.
"""

import re
import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

from ..engine import events as ev
from ..engine import steps
from ..engine.errors import ThinkError
from ..engine.likeness import digest
from ..engine.log import Log
from ..engine.nodes import Thought
from ..engine.planning import Outcome
from ..engine.refs import find_question
from . import references, room, sights
from .cells import NAMELESS, Cell, Item, Text
from .dealing import FIRST, begins, deal, walk
from .entries import Version
from .home import Home
from .ledger import PageSession
from .steps import Begin, PageStep, refs_of

_PLAIN_ID = re.compile(r"[\w-]{1,64}", re.ASCII)


class Page:
    def __init__(self, home: Home) -> None:
        self.home = home
        self.lock = threading.RLock()
        self.cells: list[Cell] = []
        self.logs: dict[str, PageSession] = {}  # by the key of the step that began each
        self.order: dict[str, int] | None = None  # from the companion
        self.texts: dict[str, str] = {}  # how each cell reads now, also from the companion
        self.ran: dict[str, str] = {}  # and as it last ran, by the same ids
        self.running: Cell | None = None
        self.latest = FIRST  # the key of the session that was used last
        self.touched: set[Cell] = set()  # those whose outputs may be out of date
        self.written: dict[str, Text] = {}  # each cell that a click has written, until it runs
        self.removing: set[str] = set()  # cells that a click is about to delete
        self.rearranged = 0  # the turn at which the person last moved or deleted a step
        self.on_session: Callable[[PageSession], None] = lambda log: None
        self.on_pick: Callable[[PageSession, Thought], None] = lambda log, question: None
        self.on_change: Callable[[], object] = lambda: None  # after a click in the workbench
        self.draw_live: Callable[[PageSession], AbstractContextManager[object]] = nullcontext
        self._known: dict[str, Cell] = {}  # by the host's id, deleted ones too
        self._starting: tuple[str | None, str, bool] | None = None
        self._begun: Cell | None = None  # the cell that began a session most recently
        self._at_cell: set[PageSession] = set()  # those whose builder stands at the running cell
        self._text_before = Text()  # the running cell's
        self._session: str | None = None  # the running cell's

    # Order

    def arrange(self, ids: Sequence[str]) -> None:
        """A cell that the companion doesn't list, as from a console, stays under the one above."""
        with self.lock:
            self.order = {id: at for at, id in enumerate(ids)}
            trailing: dict[str | None, list[Cell]] = {}
            above = None
            for cell in self.cells:
                if not cell.listed:
                    trailing.setdefault(above, []).append(cell)
                elif cell.key in self.order:
                    above = cell.key
            cells = trailing.get(None, [])
            for id in ids:
                if (known := self._known.get(id)) and known.listed:
                    cells += [known, *trailing.get(id, ())]
            if cells != self.cells:
                before, after = ([c for c in each if c.items] for each in (self.cells, cells))
                if [cell for cell in before if cell.key not in self.removing] != after:
                    self.rearranged = self.next_turn()
                self.removing.intersection_update(ids)
                self.cells = cells
                self.settle()

    def restore(self, cell: Cell) -> None:
        """Puts back a cell whose steps come from its saved output. Call `settle` afterwards."""
        self._known[cell.key] = cell
        self._place(cell)

    def clear(self, id: str) -> None:
        """Makes it as if this cell had never run."""
        with self.lock:
            if (cell := self._known.pop(id, None)) in self.cells:
                self.cells.remove(cell)
                self.settle()

    def knows(self, id: str) -> bool:
        return id in self._known

    def _place(self, cell: Cell) -> None:
        at = len(self.cells)
        if cell.listed and self.order is not None:
            if cell.key not in self.order:
                return  # it was deleted while it waited to run
            order, own = self.order, self.order[cell.key]
            while at and not (self.cells[at - 1].listed and order[self.cells[at - 1].key] < own):
                at -= 1
            while at < len(self.cells) and not self.cells[at].listed:
                at += 1
        elif self.order is None and self._begun in self.cells:
            at = self._end_of_session(self.cells.index(self._begun))
        self.cells.insert(at, cell)

    def _end_of_session(self, start: int) -> int:
        later = range(start + 1, len(self.cells))
        return next((at for at in later if any(begins(self.cells[at]))), len(self.cells))

    # The running cell

    def start(self, id: str | None, source: str, listed: bool = False) -> None:
        """Called before any cell runs. One that holds steps is about to give them anew."""
        with self.lock:
            self._starting, self.running, self._session = (id, source, listed), None, None
            self._at_cell.clear()
            if id and listed:
                self.texts[id] = self.ran[id] = source
            if id in self._known:
                cell = self.touch()
                for key, (above, ahead) in deal(self.cells, cell).items():
                    if any(item.cell is cell for item in ahead):
                        self._rewind(self._log(key), above, ahead)

    @property
    def running_id(self) -> str | None:
        return self._starting[0] if self._starting else None

    def touch(self) -> Cell:
        """The running cell, which from now on has a place. Between cells, one at the very end."""
        if self.running:
            return self.running
        if self._starting is None:
            if not (self.cells and self.cells[-1].key.startswith("+")):
                self.cells.append(Cell(f"+{len(self._known)}.{len(self.cells)}"))
            return self.cells[-1]
        id, source, listed = self._starting
        cell = self._known.get(id or "")
        if cell is None:
            cell = Cell(self._key_for(id, source), listed=listed)
            self._known[id or cell.key] = cell
            self._place(cell)
        self._note_change(cell, source)
        cell.clear()
        self.running = cell
        self.touched.add(cell)
        return cell

    def _key_for(self, id: str | None, source: str) -> str:
        """VS Code's ids hold the notebook's path, and shift on reopening, so none is kept."""
        if id and _PLAIN_ID.fullmatch(id):
            return id
        stem = f"{'@' if id else NAMELESS}{digest(source.strip())}"
        return f"{stem}-{sum(cell.key.startswith(stem) for cell in self._known.values())}"

    def _note_change(self, cell: Cell, source: str) -> None:
        self._text_before = old = cell.text
        written = self.written.pop(cell.key, Text())
        cell.is_for_a_click = bool(written.source) and written.source == source
        now = digest(source.strip())
        if cell.is_for_a_click:
            cell.text = replace(written, digest=now, turn=written.turn or self.next_turn())
        elif now != old.digest:
            edited_from = Version(old.source, old.turn) if cell.items and old.source else None
            cell.text = Text(now, source, self.next_turn(), edited_from)
        cell.source = source
        cell.last_time = seen = self.home.last_time(cell, self.cells)
        cell.repeats = seen is not None and not cell.has_run
        if seen and cell.repeats and not cell.is_for_a_click:
            cell.text = Text.as_seen(seen, source)
        cell.has_run = True

    def next_turn(self) -> int:
        self.home.turn += 1
        return self.home.turn

    def finish(self, failed: bool = False, is_for_good: bool = False) -> None:
        """A mistake changes nothing: a cell that fails before its first step keeps its old ones.

        A cell that `is_for_good`, as in a console, can't be mended, so its failure leaves no gap.
        """
        with self.lock:
            cell, self._starting, self.running = self.running, None, None
            if cell:
                cell.raised = failed and not is_for_good
                if failed and cell.earlier and not cell.items:
                    cell.items, cell.text = cell.earlier, self._text_before
                if not (cell.items or cell.earlier) and cell.text.turn == self.home.turn:
                    self.home.turn -= cell.text is not self._text_before  # looking is no act
                cell.earlier = []
                self.touched.add(cell)
                if cell.key.startswith(NAMELESS) and not (
                    cell.items or failed or cell.text.told_agent
                ):
                    self.clear(cell.key)  # it only looked, and can never run again
                self.settle()

    # Sessions

    def current(self) -> PageSession:
        """The session that the nearest `new`, `open` or `load` above the running cell began."""
        with self.lock:
            if self._starting is None:
                return self._log(self.latest)
            if self._session is None:
                self._session = self.session_after(self.touch())
            self.latest = self._session
            return self._log(self._session)

    def session_after(self, last: Cell) -> str:
        ends = (
            key for cell, item, key in walk(self.cells, earlier=False) if cell is last and not item
        )
        return next(ends, self.latest)

    def newest_session(self) -> PageSession:
        """Where a new cell would go, with no companion to say where it is."""
        begun = self._begun if self._begun in self.cells else None
        return self._log(self.session_after(begun)) if begun else self.current()

    def session_above(self, last: Cell, id: str) -> PageSession | None:
        for cell, item, key in walk(self.cells, earlier=False):
            if cell is last and item is None:
                break
            if item and key in self.logs and self.logs[key].header.id == id:
                return self.logs[key]
        return None

    def _log(self, key: str, begin: Begin | None = None, history: Log | None = None) -> PageSession:
        if key not in self.logs:
            self.logs[key] = self.home.new_log(self, key, begin or Begin(), history)
            self.on_session(self.logs[key])
        return self.logs[key]

    def begin(
        self, step: Begin, history: Log | None = None, answers: str | None = None
    ) -> PageSession:
        """`log` is the whole history of a session that is opened or loaded."""
        with self.lock:
            journal = self.home.journal(step.title, answers)
            cell = self.touch()
            item = cell.next_item(step)
            if not cell.listed and cell in self.cells:
                self._start_over(cell, item, step)
            cell.add(item)
            self._begun, self._session = cell, None
            self.latest = key = self.session_after(cell)
            log = self._log(key, step, history)
            if key == item.key or answers:
                self.home.move(log, step.title, journal)
            if step.fresh:
                log.fresh, log.ignored = True, set(log.journal.entries)
            elif key == item.key:
                log.fresh, log.ignored = False, set()
            self.settle()
            return log

    def _start_over(self, cell: Cell, item: Item, step: Begin) -> None:
        """With no companion, a cell that begins its session anew takes no cells along.

        After `--fresh` they are gone. After another title or file they stay, in the old session.
        """
        old = next(
            (other.step for other in cell.earlier[:1] if isinstance(other.step, Begin)), None
        )
        if old is None or not (step.fresh or (old.title, old.id) != (step.title, step.id)):
            return
        at = self.cells.index(cell)
        below = self.cells[at + 1 : self._end_of_session(at)]
        self._known = {id: known for id, known in self._known.items() if known not in below}
        if (old.title, old.id) == (step.title, step.id):
            self.cells = [other for other in self.cells if other not in below]
            return
        self.cells[at] = left = Cell(cell.key, items=cell.earlier)
        for other in left.items:
            other.cell = left
        cell.earlier, item.key = [], f"{item.key}+{self.next_turn()}"
        self.cells.append(cell)

    def drop(self, log: PageSession) -> None:
        """Empties a session that was forgotten. Its cells write it anew if they run again."""
        with self.lock:
            for cell, item, key in list(walk(self.cells, earlier=False)):
                if item and key == log.key:
                    cell.items.remove(item)
                    if cell.listed and not cell.items:  # it is on the page, as if it had not run
                        self.ran.pop(cell.key, None)
                        self.cells.remove(self._known.pop(cell.key))
            if log.keeper:
                log.keeper.close()
            del self.logs[log.key]
            self._session, self.latest = None, FIRST if self.latest == log.key else self.latest
            self.settle()

    # Steps

    def take(self, log: PageSession, step: PageStep, via: ev.Via = "user") -> Outcome:
        with self.lock:
            if getattr(step, "evidence", ()):
                room.check_evidence([*(item.step for item in self.touch().items), step])
            cell, item, notes = self._prepare(log, step, via)
            try:
                outcome = log.append(item).outcome
            except ThinkError:
                self.leave(log)
                raise
            cell.add(item)
            question = self._picked(log, item)
            if question or cell is not self.running:
                log.make_whole()
            if question and (shown := log.tree.thoughts.get(question.number)):
                self.on_pick(log, shown)
            return replace(outcome, notes=notes + outcome.notes)

    @staticmethod
    def _picked(log: PageSession, item: Item) -> Thought | None:
        """The question that this step picks from, if a model may go on from there."""
        tree, step = log.builder.tree, item.step
        if not (tree.handed and (isinstance(step, steps.Pick) or getattr(step, "pick", None))):
            return None
        node = references.resolved(tree, refs_of(step)[0])
        return node.thought if node else None

    def question_for(self, log: PageSession, step: steps.Score) -> Thought:
        with self.lock:
            _, item, _ = self._prepare(log, step, "user")
            self.leave(log)
            references.follow(log.builder.tree, item)
            return find_question(log.builder.tree, next(iter(refs_of(item.step)), None))

    def _prepare(
        self, log: PageSession, step: PageStep, via: ev.Via
    ) -> tuple[Cell, Item, list[str]]:
        """Brings the session's builder to the running cell, for this step to be taken there."""
        cell = self.touch()
        here = self.running is not None and log is self.current()
        self.logs.setdefault(log.key, log)
        item = cell.next_item(step, None if here else log.key, via)
        if log not in self._at_cell or log.builder.schedule.is_changed_by(item):
            above, ahead = deal(self.cells, cell).get(log.key, ([], []))
            retaken = cell.earlier[:1]
            self._rewind(log, above, [other for other in ahead if other not in retaken], item)
        notes = self._recall_meanings(log, cell, item)
        sights.settle(log, item)
        return cell, item, notes

    def _rewind(
        self, log: PageSession, above: list[Item], ahead: list[Item], item: Item | None = None
    ) -> None:
        log.rewind(above, item, ahead)
        self._at_cell.add(log)

    def leave(self, log: PageSession) -> None:
        """Notes that a session's builder no longer stands at the running cell."""
        self._at_cell.discard(log)

    def _recall_meanings(self, log: PageSession, cell: Cell, item: Item) -> list[str]:
        """What this cell's references meant when it last ran, which they should still mean."""
        notes = []
        before = dict(cell.last_time.meant) if cell.last_time and not log.fresh else {}
        earlier = {ref: meant for old in cell.earlier[:1] for ref, meant in old.meant.items()}
        for ref in refs_of(item.step):
            if ref in earlier and references.resolved(log.builder.tree, ref) is None:
                item.meant[ref] = earlier[ref]  # a line above it in this cell may be corrected
            elif ref in before and cell.listed:
                item.meant[ref] = before[ref]
            elif ref in before:
                sure = bool(self.home.notebook)
                notes += references.check_meaning(log.builder.tree, item, ref, before[ref], sure)
        return notes

    def settle(self) -> None:
        """Brings every session's tree into line with the page as it now stands."""
        with self.lock:
            self._at_cell.clear()
            self._session = None
            for log, items in self.open_sessions():
                log.build(items)

    def open_sessions(self) -> list[tuple[PageSession, list[Item]]]:
        """Each session that is on the page, with its steps. A restored one gets its log here."""
        found = []
        for key, (items, _) in deal(self.cells, None).items():
            begin = items[0].step if items and isinstance(items[0].step, Begin) else None
            if items or key in self.logs:
                found.append((self._log(key, begin), items))
        return found

    def sessions(self) -> list[PageSession]:
        """Those that are on the page now, in order."""
        return [self.logs[key] for key in deal(self.cells, None) if key in self.logs]

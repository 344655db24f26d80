"""Where a page lives: its notebook's file, and what the store and that file remember of it.

A journal belongs to one notebook file. Only where the host names no file does it go by folder.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..engine.errors import ThinkError
from ..engine.log import Log
from ..storage.session_log import new_header
from ..storage.shelves import FileShelf, StoreShelf
from ..storage.store import Listed, Store
from .cells import Cell
from .earlier import standing
from .entries import Entry, Seen, Topic
from .journal import Journal
from .keeper import Keeper
from .ledger import PageSession
from .steps import Begin

if TYPE_CHECKING:
    from .page import Page


class Home:
    def __init__(self, store: Store | None = None, folder: str = "", notebook: str = "") -> None:
        self.store = store or Store(None)
        self.folder, self.notebook = folder, notebook
        self.turn = 0  # the highest that any act has had
        self.saved: dict[str, list[Entry]] = {}  # what the notebook's file holds, by title
        self.saved_bases: dict[str, Begin] = {}  # and what `open` found, by its cell's digest
        self._journals: dict[str | Path, Journal] = {}  # by title, or by answers file
        self.cells = self._counted(Journal(self._shelf("cells")))

    def _shelf(self, part: str, released: tuple[str, str] | None = None) -> StoreShelf:
        return StoreShelf(self.store, self.notebook or self.folder, part, released)

    def _counted(self, journal: Journal) -> Journal:
        self.count(list(journal.entries.values()))
        return journal

    def count(self, entries: Sequence[Entry]) -> None:
        self.turn = max([self.turn, *(getattr(entry, "turn", 0) for entry in entries)])

    def journal(self, title: str, answers: str | None = None) -> Journal:
        """An answers file is read again each time, since git may have changed it."""
        if answers:
            shelf = FileShelf(Path(answers), self.store)
            journal = self._journals[shelf.path] = Journal(shelf)
            if not shelf.path.exists():
                journal.adopt(self.saved.get(title, ()))
        elif title in self._journals:
            journal = self._journals[title]
        else:
            kept = self._shelf(f"session {title}", (self.folder, title))
            journal = self._journals[title] = Journal(kept)
            journal.adopt(self.saved.get(title, ()))
        return self._counted(journal)

    def move(self, log: PageSession, title: str, journal: Journal) -> None:
        """Gives a session another title or journal. What it was using goes with it."""
        old, log.journal = log.journal, journal
        if title != log.header.title:
            log.header = replace(log.header, title=title)
            log.save()
        if journal is not old:
            same_file = isinstance(old.shelf, FileShelf) and isinstance(journal.shelf, FileShelf)
            for result in () if same_file else log.builder.results.values():
                log.remember(*(click for click, _ in result.clicks), *result.answers)
            if not same_file and log.builder.tree.handed:
                log.remember(*old.all(Topic))
            log.start_again()

    def rename(self, notebook: str, logs: Sequence[PageSession]) -> None:
        self.notebook = notebook
        titled = ((f"session {t}", j) for t, j in self._journals.items() if isinstance(t, str))
        for part, journal in (("cells", self.cells), *titled):
            journal.move_to(self._shelf(part))
        for log in logs:
            log.header = replace(log.header, notebook=notebook)
            log.save()

    def refill(self) -> None:
        for journal in (self.cells, *self._journals.values()):
            if isinstance(journal.shelf, StoreShelf):
                journal.shelf.refill()

    def forget(self, title: str) -> None:
        """Call it once the store has forgotten a session, so that no journal writes it again."""
        self.saved.pop(title, None)
        for journal in (self.cells, *self._journals.values()):
            if isinstance(journal.shelf, StoreShelf):
                journal.load()

    # Cells

    def key_of(self, cell: Cell, cells: Sequence[Cell]) -> str:
        """With no companion, ids may shift, so a cell goes by its source and how many share it."""
        if cell.listed:
            return cell.key
        twins = [other for other in cells if other.text.digest == cell.text.digest]
        return f"{cell.text.digest}-{twins.index(cell) if cell in twins else 0}"

    def last_time(self, cell: Cell, cells: Sequence[Cell]) -> Seen | None:
        key = self.key_of(cell, cells)
        seen = self.cells.entries.get(key)
        if isinstance(seen, Seen):
            return seen if seen.digest == cell.text.digest else None
        if cell.listed:
            return None
        alike = [seen for seen in self.cells.all(Seen) if seen.digest == cell.text.digest]
        from_elsewhere = [seen for seen in alike if not seen.key.startswith(cell.text.digest)]
        return next(iter(from_elsewhere[int(key.rpartition("-")[2]) :]), None)

    # Sessions

    def new_log(self, page: "Page", key: str, begin: Begin, history: Log | None) -> PageSession:
        def in_use(id: str) -> bool:
            others = (other for other in page.sessions() if other.key != key)
            return any(other.header.id == id and not other.is_behind for other in others)

        where = {"folder": self.folder, "notebook": self.notebook}
        header, row = new_header(begin.title, begin.strict, kind="page", **where), None
        if begin.id and not in_use(begin.id):
            row, stored = self.stored(begin.id)
            if row is None:
                header = replace(header, id=begin.id)
            elif self._can_carry_on(row, stored, begin, history):
                own = row.header.kind != "agent"
                header = replace(row.header, **(where if own else {}))  # type: ignore[arg-type]
                history = (
                    history if history and history.events[: row.length] == stored.events else stored
                )
            else:
                row = None
        log = PageSession(page, key, header, history)
        log.journal = self.journal(begin.title)
        if begin.fresh:
            log.fresh, log.ignored = True, set(log.journal.entries)
        if self.store.path:
            log.keeper = Keeper(log, self.store, in_use)
            if row:
                log.keeper.carry_on(row, is_whole=list(begin.base) == standing(log.history))
        return log

    def stored(self, id: str) -> tuple[Listed | None, Log]:
        with suppress(ThinkError):
            for row in self.store.sessions(1, id=id) if self.store.exists() else ():
                return row, self.store.log(row)
        return None, Log()

    def _can_carry_on(self, row: Listed, stored: Log, begin: Begin, history: Log | None) -> bool:
        """Whether writing to that row would take nothing away from anyone else."""
        if history and stored.events == history.events[: row.length]:
            return True
        is_ours = bool(self.notebook) and row.header.notebook == self.notebook
        return is_ours or standing(stored) == list(begin.base)

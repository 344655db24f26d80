"""What the store and a notebook's own file remember of that notebook.

A journal belongs to one notebook file. Only where the host names no file does it go by folder.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from ..engine.errors import ThinkError
from ..files.disk import read_whole
from ..files.notebooks import saved_in
from ..page.records import CellMemory, Entry, PickRead
from ..page.saved import Saved
from ..page.steps import Begin
from .backends import FileBackend, StoreBackend
from .journal import Journal
from .store import Store


class NotebookStorage:
    """`saved` stands in for the outputs in the notebook's file."""

    def __init__(
        self, store: Store, folder: str, notebook: str, saved: Iterable[Saved] | None = None
    ) -> None:
        self.store, self.folder, self.notebook = store, folder, notebook
        self.turn = 0  # the highest that any act has had
        self.cells = Journal(self._backend("cells")).load()
        self._generation = store.generation
        self.bases: dict[str, Begin] = {}  # what `open` found, by its cell's digest, in the file
        self._journals: dict[str, Journal] = {}  # by title
        self._entries: dict[str, list[Entry]] = {}  # the file's, by title
        self._memories: dict[str, list[CellMemory]] = {}  # by digest: the store's, then the file's
        self.count(self.cells.entries.values())
        self._index(self.cells.entries.values())
        with suppress(ThinkError):  # it may never have been saved
            self._read(saved_in(Path(notebook)) if saved is None and notebook else saved or ())

    def _read(self, outputs: Iterable[Saved]) -> None:
        """They may have been written on another machine."""
        for saved in outputs:
            self._index([saved.cell])
            self.count([saved.cell])
            for title, entry in saved.journal:
                self._entries.setdefault(title, []).append(entry)
            for placed in saved.steps:
                if isinstance(placed.step, Begin) and placed.step.id:
                    self.bases[saved.cell.digest] = placed.step

    def _index(self, entries: Iterable[Entry]) -> None:
        for memory in (entry for entry in entries if isinstance(entry, CellMemory)):
            same = self._memories.setdefault(memory.digest, [])
            if all(other.key != memory.key for other in same):
                same.append(memory)

    def _backend(self, part: str, title: str | None = None) -> StoreBackend:
        released = None if title is None else (self.folder, title)
        return StoreBackend(self.store, self.notebook or self.folder, part, released)

    def count(self, entries: Iterable[Entry]) -> None:
        self.turn = max([self.turn, *(getattr(entry, "turn", 0) for entry in entries)])

    def next_turn(self) -> int:
        self.turn += 1
        return self.turn

    def journal(self, title: str, answers: str | None = None, fresh: bool = False) -> Journal:
        """An answers file is read again each time, since git may have changed it."""
        if not (answers or fresh) and title in self._journals:
            return self._journals[title]
        file = FileBackend(Path(answers), self.store) if answers else None
        journal = Journal(file or self._backend(f"session {title}", title)).load()
        if not (file and file.path.exists()):
            journal.adopt(self._entries.get(title, ()))
        self.count(journal.entries.values())
        if fresh:
            self._journals.pop(title, None)
            return Journal(journal.backend)
        return journal if file else self._journals.setdefault(title, journal)

    def last_time(self, key: str, digest: str, twins: int | None) -> CellMemory | None:
        """A cell's, if it has run with this text. `twins` counts those above with the same text,
        where ids may shift. Then it may also be one that ran under an id, in another host.
        """
        memory = self.cells.entries.get(key)
        if isinstance(memory, CellMemory) and memory.digest == digest:
            return memory
        same = self._memories.get(digest, ())
        own = next((memory for memory in same if memory.key == key), None)
        if own or twins is None:
            return own
        return next(
            iter([other for other in same if not other.key.startswith(digest)][twins:]), None
        )

    def written_under(self, digest: str) -> tuple[PickRead, ...]:
        """For a host that names no file: what the folder's notebooks agree on, of a conclusion."""
        found: set[tuple[PickRead, ...]] = set()
        for path in () if self.notebook else Path(self.folder).glob("*.ipynb"):
            with suppress(ThinkError):
                if digest.encode() in read_whole(path):
                    cells = (saved.cell for saved in saved_in(path) if saved.cell.digest == digest)
                    found.update(cell.written_under for cell in cells)
        return found.pop() if len(found) == 1 else ()

    def remember(self, memories: Iterable[CellMemory]) -> None:
        """It also writes everything again, if the store has been deleted since."""
        self.cells.put(*memories)
        if self._generation != self.store.generation:
            self._generation = self.store.generation
            for journal in (self.cells, *self._journals.values()):
                if isinstance(journal.backend, StoreBackend):
                    journal.backend.refill()

    def rename(self, notebook: str) -> None:
        self.notebook = notebook
        self.cells.move_to(self._backend("cells"))
        for title, journal in self._journals.items():
            journal.move_to(self._backend(f"session {title}"))

    def forget(self, title: str) -> None:
        """Call it once the store has forgotten a session, so that no journal writes it again."""
        self._entries.pop(title, None)
        self._memories.clear()
        for journal in (self.cells, *self._journals.values()):
            journal.load()

"""The cells of a live page that matter to it, in order.

The companion says where each cell is. Without it, cells count in the order that they first ran, and
one that runs again keeps its place.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ..page import reading, typed
from ..page.records import NAMELESS, CellRecord

_PLAIN_ID = re.compile(r"[\w-]{1,64}", re.ASCII)


class CellOrder:
    def __init__(self) -> None:
        self.cells: list[CellRecord] = []
        self.places: dict[str, int] = {}  # in `cells`
        self.listed: dict[str, int] = {}  # every code cell's place, from the companion
        self.texts: dict[str, str] = {}  # and how it reads now
        self.begun: str | None = None  # the cell that began a session most recently
        self._ids: list[str] = []  # as `listed`
        self._records: dict[str, CellRecord] = {}  # deleted ones too, which may be pasted back
        self._names: dict[str, str] = {}  # our id for each of the host's that we can't use
        self._beginning: set[str] = set()  # the cells that begin a session
        self._by_digest: dict[str, dict[str, None]] = {}

    def get(self, id: str | None) -> CellRecord | None:
        return self._records.get(self._names.get(id or "", id or ""))

    @property
    def known(self) -> Iterable[CellRecord]:
        """Deleted cells too."""
        return self._records.values()

    def id_for(self, id: str | None, source: str) -> str:
        """VS Code's ids hold the notebook's path, and shift on reopening, so none is kept."""
        if id and (id in self._names or _PLAIN_ID.fullmatch(id)):
            return self._names.get(id, id)
        stem, count = f"{'@' if id else NAMELESS}{typed.digest_of(source)}", 0
        while f"{stem}-{count}" in self._records:
            count += 1
        return self._names.setdefault(id, f"{stem}-{count}") if id else f"{stem}-{count}"

    def twins_above(self, id: str, digest: str) -> int:
        """How many cells above it ran with the same text."""
        place = self.places.get(id, len(self.cells))
        above = (other for other in self._by_digest.get(digest, ()) if other in self.places)
        return sum(
            self.places[other] < place and self._records[other].memory.digest == digest
            for other in above
        )

    def is_above(self, id: str, other: str) -> bool:
        """True also if the first has gone, or the second has no place yet."""
        places = self.listed if other in self.listed else self.places
        return id != other and places.get(id, -1) < places.get(other, len(places))

    def plain_below(self, id: str) -> list[str]:
        """The cells under this one that have code, and no record."""
        below = self._ids[self.listed.get(id, len(self._ids)) :]
        return [id for id in below if id not in self._records and self.texts.get(id, "").strip()]

    # Changes

    def put(self, cell: CellRecord) -> None:
        if cell.id in self.places and cell == self.cells[self.places[cell.id]]:
            return  # the build's cache knows the old one at a glance
        self._records[cell.id] = cell
        self._by_digest.setdefault(cell.memory.digest, {})[cell.id] = None
        if cell.id == self.begun:
            self._beginning.add(cell.id)
        elif not cell.steps:
            self._beginning.discard(cell.id)
        if cell.id in self.places:
            self.cells[self.places[cell.id]] = cell
        elif not cell.is_listed:
            self._insert(self._end_of_the_session(), cell)
        elif cell.id in self.listed:  # or it was deleted while it waited to run
            at = self._place_for(cell.id)
            self._insert(at, cell)
            if at == len(self.cells) - 1:
                previous = next((c.id for c in reversed(self.cells[-9:-1]) if c.is_listed), "")
                self.read_unrun(self._ids[self.listed.get(previous, -1) + 1 : self.listed[cell.id]])

    def _place_for(self, id: str) -> int:
        cells, own, at = self.cells, self.listed[id], len(self.cells)
        while at and not (cells[at - 1].is_listed and self.listed[cells[at - 1].id] < own):
            at -= 1
        while at < len(cells) and not cells[at].is_listed:
            at += 1
        return at

    def _end_of_the_session(self, start: str | None = None) -> int:
        """With no companion, a new cell is taken to be under the latest `%think new`."""
        at = None if self.listed else self.places.get(start or self.begun or "")
        starts = (self.places.get(id, -1) for id in self._beginning)
        later = (place for place in starts if at is not None and place > at)
        return min(later, default=len(self.cells))

    def _insert(self, at: int, cell: CellRecord) -> None:
        self.cells.insert(at, cell)
        self.places.update((self.cells[place].id, place) for place in range(at, len(self.cells)))

    def _replace_all(self, cells: list[CellRecord]) -> None:
        self.cells, self.places = cells, {cell.id: at for at, cell in enumerate(cells)}

    def remove(self, *ids: str) -> None:
        """Makes it as if these had never run."""
        for id in ids:
            self._records.pop(id, None)
        if [*ids] == [cell.id for cell in self.cells[-1:]]:
            del self.places[self.cells.pop().id]
        elif not self.places.keys().isdisjoint(ids):
            self._replace_all([cell for cell in self.cells if cell.id in self._records])

    def under_the_begin(self, id: str) -> list[CellRecord]:
        """With no companion, the cells that follow this one in the session that it begins."""
        return self.cells[self.places[id] + 1 : self._end_of_the_session(id)]

    def leave_behind(self, cells: Sequence[CellRecord], suffix: str) -> None:
        """Keeps these cells' steps in their places under other ids, so the cells can run anew."""
        left = {cell.id: CellRecord(f"+{cell.id}{suffix}", steps=cell.steps) for cell in cells}
        for id, cell in left.items():
            self._records[cell.id] = cell
            del self._records[id]
        self._beginning.add(left[cells[0].id].id)
        self._replace_all([left.get(cell.id, cell) for cell in self.cells])

    def arrange(self, ids: Sequence[str]) -> bool:
        """Whether that is news. A cell that is not listed stays under the one above."""
        if ids == self._ids:
            return False
        self._ids, self.listed = list(ids), {id: at for at, id in enumerate(ids)}
        trailing: dict[str | None, list[CellRecord]] = {}
        above = None
        for cell in self.cells:
            if not cell.is_listed:
                trailing.setdefault(above, []).append(cell)
            elif cell.id in self.listed:
                above = cell.id
        cells = trailing.get(None, [])
        for id in ids:
            if (known := self._records.get(id)) and known.is_listed:
                cells += [known, *trailing.get(id, ())]
        self._replace_all(cells)
        return True

    def read_unrun(self, ids: Iterable[str]) -> None:
        """Takes in how these now read. One that has not run matters only above one that has."""
        last = next((self.listed[c.id] for c in reversed(self.cells) if c.is_listed), -1)
        for id in ids:
            known, source = self._records.get(id), self.texts.get(id)
            if source is None or (known and known.source == source):
                continue
            if known and known.has_run:
                self.put(replace(known, source=source))
            elif self.listed.get(id, last + 1) <= last:
                cell = reading.for_place(id, source) if "%think" in source else None
                if cell or (known and known.steps):
                    cell = cell or CellRecord(id, is_listed=True)
                    self.put(replace(cell, under=known.under if known else ()))

"""What this kernel's code has been told of each pick. Only a restart makes it forget."""

from itertools import islice

from ..page.records import PickRead
from .order import CellOrder

Labels = tuple[str, ...]
# A mark goes down the page from any cell that has it, so a cell need not hold every read above.
MOST_KEPT = 24


class Reads:
    def __init__(self) -> None:
        self._got: dict[tuple[str, str], dict[Labels, None]] = {}  # by session and name
        self._first: dict[tuple[str, str], str] = {}  # the highest cell that has read it

    def with_one_more(self, read: PickRead) -> tuple[Labels, ...]:
        return tuple(self._got.get((read.session, read.name), {}) | {read.labels: None})

    def note(self, read: PickRead, cell: str, order: CellOrder) -> None:
        key = read.session, read.name
        self._got.setdefault(key, {})[read.labels] = None
        if key not in self._first or order.is_above(cell, self._first[key]):
            self._first[key] = cell

    def above(self, cell: str, order: CellOrder) -> tuple[PickRead, ...]:
        """What this cell's variables may have come from."""
        keys = (key for key in reversed(self._first) if order.is_above(self._first[key], cell))
        nearest = reversed([*islice(keys, MOST_KEPT)])
        return tuple(PickRead(key[1], got, key[0]) for key in nearest for got in self._got[key])

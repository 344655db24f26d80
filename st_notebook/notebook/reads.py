"""What this kernel's code has been told of each pick. Only a restart makes it forget."""

from ..page.records import PickRead
from .order import CellOrder


class Reads:
    def __init__(self) -> None:
        self._got: dict[str, dict[tuple[str, ...], None]] = {}  # by each question's key
        self._first: dict[str, str] = {}  # the highest cell that has read it

    def with_one_more(self, question: str, labels: tuple[str, ...]) -> tuple[tuple[str, ...], ...]:
        return tuple(self._got.get(question, {}) | {labels: None})

    def note(self, read: PickRead, cell: str, order: CellOrder) -> None:
        self._got.setdefault(read.question, {})[read.labels] = None
        if read.question not in self._first or order.is_above(cell, self._first[read.question]):
            self._first[read.question] = cell

    def above(self, cell: str, order: CellOrder) -> tuple[PickRead, ...]:
        """All that this cell's variables may have come from."""
        questions = (key for key, first in self._first.items() if order.is_above(first, cell))
        return tuple(PickRead(key, labels) for key in questions for labels in self._got[key])

"""The cells that this kernel has run, for a what-if where no companion shows us the page."""

from collections.abc import Iterable
from typing import Any

from ..whatif.job import Cell


class CellsAsRun:
    """In the order that they first ran, each as it last did. Its number is its execution count."""

    def __init__(self) -> None:
        self._cells: list[Cell] = []
        self._places: dict[str, int] = {}  # by the host's id
        self._failed: set[int] = set()  # places
        self._running: int | None = None
        self._earlier: dict[str, int] = {}  # by text: those that ran before we were loaded

    def begin_with(self, shell: Any) -> None:
        """IPython's history ends with the cell that is loading us."""
        history = getattr(shell.history_manager, "input_hist_raw", [])
        failed = getattr(shell.history_manager, "exceptions", {})
        self._cells = [Cell(n, None, s) for n, s in enumerate(history) if s and n not in failed]
        self._earlier = {cell.source.strip(): at for at, cell in enumerate(self._cells)}

    def start(self, id: str | None, source: str, number: int) -> None:
        known = self._places.get(id or "")
        if known is None and (id or self._cells[-1:] == [Cell(number, None, source.rstrip("\n"))]):
            known = self._earlier.pop(source.strip(), None)
        self._running = at = len(self._cells) if known is None else known
        self._cells[at : at + 1] = [Cell(number, id, source)]
        if id:
            self._places[id] = at
        self._failed.discard(at)

    def finish(self, failed: bool, number: int | None = None) -> None:
        """Only now is its `number` sure: some IPythons count a cell before they announce it."""
        if (at := self._running) is not None:
            self._cells[at] = self._cells[at]._replace(number=number or self._cells[at].number)
            self._failed |= {at} if failed else set()
        self._running = None

    def texts_of(self, cells: Iterable[tuple[str | None, str]]) -> list[str]:
        """How each read when it ran, if it did, given its id and how it reads now."""
        ran = {cell.id or cell.source.strip(): cell.source for cell in self._cells}
        return [ran.get(id or "") or ran.get(source.strip(), "") for id, source in cells]

    def mark(self) -> tuple[int, int | None]:
        """How many have run, and the place of the one that is running."""
        return len(self._cells), self._running

    def at(self, mark: tuple[int, int | None], failed: bool = False) -> list[Cell]:
        """Those others, as they now stand. Any may be above it, so each counts unless it failed."""
        cells = enumerate(self._cells[: mark[0]])
        return [cell for at, cell in cells if at != mark[1] and (at in self._failed) == failed]

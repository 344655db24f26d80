"""Which session each step on the page belongs to."""

from collections.abc import Iterator, Sequence

from .cells import Cell, Item
from .steps import Begin

FIRST = "first"  # the key of the session that steps go to until one is begun


def walk(cells: Sequence[Cell], earlier: bool) -> Iterator[tuple[Cell, Item | None, str]]:
    """Each step, and the end of each cell, with its session.

    After a running cell's end come its `earlier` steps. A session that it began last time is
    always among them, or the cells below would fall into another until it got that far again.
    """
    key = FIRST
    begun: dict[str, str] = {}
    for cell in cells:
        pending = [i for i in cell.earlier if earlier or isinstance(i.step, Begin)]
        for item in (*cell.items, None, *pending):
            if item and isinstance(item.step, Begin):
                key = _session_from(item.step, item.key, begun)
            yield cell, item, (item and item.into) or key


def deal(cells: Sequence[Cell], at: Cell | None) -> dict[str, tuple[list[Item], list[Item]]]:
    """Each session's steps: up to where `at` has come, and beyond."""
    split: dict[str, tuple[list[Item], list[Item]]] = {FIRST: ([], [])}
    beyond = False
    for cell, item, key in walk(cells, earlier=at is not None):
        if item:
            split.setdefault(key, ([], []))[beyond].append(item)
        elif cell is at:
            beyond = True
    return split


def begins(cell: Cell) -> Iterator[Item]:
    return (item for item in (*cell.items, *cell.earlier) if isinstance(item.step, Begin))


def _session_from(step: Begin, key: str, begun: dict[str, str]) -> str:
    """`new` returns to a session above that has its title. `begun` holds their keys by title."""
    if step.returns is not None:
        return step.returns
    if step.title and not (step.id or step.fresh) and step.title in begun:
        return begun[step.title]
    begun[step.title] = key
    return key

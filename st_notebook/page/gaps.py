"""Where a page's tree may not be what its cells say. A live page and a saved one share these."""

import re
from collections.abc import Iterable, Iterator, Sequence

from ..engine.grammar.flags import written
from ..engine.likeness import digest
from ..engine.refs import MISSING
from ..engine.runs.plans import Planner
from ..engine.text import summary
from ..engine.verdict import Gap
from . import typed
from .build import Builder
from .cells import Cell, Item
from .steps import More, Require

RAISED = Gap("raised", "It stopped with an error. Mend it, and run it again.")
CONFLICT = Gap("conflict", "It holds merge conflict markers. Keep one side, and run it.")
_EDITED = Gap("edited", "Edited since it ran, so the tree has its old form. Run it again.")
_NOT_RUN = Gap("needs-run", "It has not run. Run it, or delete it.")
_MARKERS = (re.compile(r"^<{7}(?!\S)", re.M), re.compile(r"^>{7}(?!\S)", re.M))


def holds_a_conflict(text: str) -> bool:
    return all(marker.search(text) for marker in _MARKERS)


def named(gaps: Sequence[Gap], source: str, number: int | None = None) -> Gap:
    """One cell's gaps as one. An export carries it, so it quotes no code and no flag."""
    if thought := typed.thought_cell(source):
        opening = thought[1].strip().partition("\n")[0]
        name = f"“{summary(opening, 40)}”" if opening else "%%think"
    else:
        name = summary(next(iter(typed.magics_in(source)), ""), 40)
    cell = f"cell {number}" if number else "A cell"
    said = " ".join(dict.fromkeys(gap.message for gap in gaps))
    return Gap(gaps[0].code, f"{cell} ({name}): {said}" if name else f"{cell}: {said}")


def in_cell(cell: Cell, source: str, builders: Sequence[Builder]) -> list[Gap]:
    """For a cell that has run, and now reads `source`."""
    if all(isinstance(item.step, Require) for item in cell.items) and not (
        typed.would_add(source) or (cell.raised and not typed.magics_in(source))
    ):
        return []
    if holds_a_conflict(source):
        return [CONFLICT]
    if cell.raised:
        return [RAISED]
    if cell.text.digest not in ("", digest(source.strip())):
        return [_EDITED]
    return [gap for builder, item in taken(cell, builders) if (gap := in_step(builder, item))][:1]


def taken(cell: Cell, builders: Sequence[Builder]) -> Iterator[tuple[Builder, Item]]:
    """Each of a cell's steps, with the builder that took it."""
    return ((b, item) for item in cell.items for b in builders if item in b.results)


def in_step(builder: Builder, item: Item) -> Gap | None:
    result = builder.results[item]
    if result.error:
        return Gap("left-out", f"This step is left out of the tree. {result.error}")
    for ref, was in item.typed.items():
        spelt = any(quote in item.cell.source for quote in (f'"{was}"', f"'{was}'"))
        if not ref.startswith(MISSING) and (spelt or typed.holds(item.cell.source, was)):
            advice = f"What {was} meant is now {written(ref)}. Write that in its place."
            return Gap("needs-run", advice)
    if result.needs_run:
        return Gap("needs-run", "The options have changed since they were scored. Run this again.")
    if _is_unanswered(builder, item):
        advice = "The model has not answered this, as the page now stands. Run it to ask."
        return Gap("needs-run", advice)
    return None


def _is_unanswered(builder: Builder, item: Item) -> bool:
    """Moving a cell never asks a model anything, but Run All would ask this."""
    if isinstance(item.step, More):
        result = builder.results[item]
        return not result.answers and result.outcome.number in builder.tree.thoughts
    if (root := builder.tree.cells.get(item.key)) and root.plan:
        planner = Planner(builder.tree, root, root.plan)
        return bool(planner.tasks) and not planner.has_begun
    return False


def in_new_cells(sources: Iterable[str]) -> list[Gap]:
    return [named([_NOT_RUN], source) for source in sources if typed.would_add(source)]

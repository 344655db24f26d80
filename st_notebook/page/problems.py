"""Where a page's tree may not be what its cells say. A live page and a saved one share these."""

import re
from collections.abc import Mapping, Sequence

from ..engine.grammar.flags import written
from ..engine.refs import MISSING
from ..engine.runs.plans import Planner
from ..engine.steps import Write
from ..engine.text import summary
from ..engine.verdict import Gap
from . import typed
from .built import BuiltSession, StepResult
from .records import CellRecord
from .steps import ONLY_LOOKS

RAISED = Gap("raised", "It stopped with an error. Mend it, and run it again.")
CONFLICT = Gap("conflict", "It holds merge conflict markers. Keep one side, and run it.")
NOT_RUN = Gap("needs-run", "It has not run. Run it, or delete it.")
UNANSWERED = Gap(
    "needs-run", "The model has not answered this, as the page now stands. Run it to ask."
)
_EDITED = Gap("edited", "Edited since it ran, so the tree has its old form. Run it again.")
_MARKERS = (re.compile(r"^<{7}(?!\S)", re.M), re.compile(r"^>{7}(?!\S)", re.M))


def holds_a_conflict(text: str) -> bool:
    return all(marker.search(text) for marker in _MARKERS)


def in_cell(cell: CellRecord, mark: Gap | None) -> Gap | None:
    """`mark` is what `build` found of its steps. A cell that adds nothing has no say in a tree."""
    if cell.unread:
        return Gap(cell.unread[0].code, " ".join(dict.fromkeys(g.message for g in cell.unread)))
    if all(isinstance(placed.step, ONLY_LOOKS) for placed in cell.steps):
        is_python = cell.raised and not typed.magics_in(cell.source)
        if not (is_python or (cell.has_run and typed.would_add(cell.source))):
            return None
    if holds_a_conflict(cell.source):
        return CONFLICT
    if cell.raised:
        return RAISED
    return _EDITED if cell.has_run and cell.memory.digest != typed.digest_of(cell.source) else mark


def in_steps(
    cell: CellRecord, steps: Sequence[StepResult], sessions: Mapping[str, BuiltSession]
) -> Gap | None:
    own = next((result.problem for result in steps if result.problem), None)
    return own or in_spelling(cell, steps) or _in_runs(sessions, steps)


def in_spelling(cell: CellRecord, steps: Sequence[StepResult]) -> Gap | None:
    """For a reference that has shifted, and that we can't rewrite."""
    for was, now in (pair for result in steps if result.respelt for pair in result.respelt.items()):
        is_in_python = any(quote in cell.source for quote in (f'"{was}"', f"'{was}'"))
        if not now.startswith(MISSING) and (is_in_python or typed.holds(cell.source, was)):
            advice = f"What {was} meant is now {written(now)}. Write that in its place."
            return Gap("needs-run", advice)
    return None


def _in_runs(sessions: Mapping[str, BuiltSession], steps: Sequence[StepResult]) -> Gap | None:
    """Moving a cell never asks a model anything, but Run All would ask this."""
    for result in (result for result in steps if isinstance(result.step, Write)):
        tree = sessions[result.session].tree
        if (root := tree.thoughts.get(result.outcome.number or 0)) and root.plan:
            planner = Planner(tree, root, root.plan)
            if planner.tasks and not planner.has_begun:
                return UNANSWERED
    return None


def named(gap: Gap, source: str, number: int | None = None) -> Gap:
    """An export carries it, so it quotes no code and no flag."""
    if thought := typed.thought_cell(source):
        opening = thought[1].strip().partition("\n")[0]
        name = f"“{summary(opening, 40)}”" if opening else "%%think"
    else:
        reads = (f"reads {name}" for name in typed.names_read(source))
        name = summary(next(iter([*typed.magics_in(source), *reads]), ""), 40)
    cell = f"cell {number}" if number else "A cell"
    return Gap(gap.code, f"{cell} ({name}): {gap.message}" if name else f"{cell}: {gap.message}")

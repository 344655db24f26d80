"""A cell's steps as its saved output carries them, unseen."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from ..engine import events as ev
from ..engine.errors import ThinkError
from ..engine.nodes import Proposal
from ..engine.text import summary
from ..engine.verdict import Gap
from . import problems, typed
from .built import Built, CellResult, StepResult
from .records import CellMemory, Entry, PickRead, PlacedStep, RefTarget, Version
from .steps import PageStep

MIME = "application/vnd.st-notebook.steps+json"
VERSION = 5
MOST_BYTES = 8 * 2**20  # Jupyter passes on no message over 10 MB
_FOR_ALL_ELSE = 2**18


@dataclass(frozen=True, slots=True, kw_only=True)
class Saved(ev.Record):
    version: int
    cell: CellMemory
    key: str = ""  # the id that its steps, and other cells' steps, know it by
    steps: tuple[PlacedStep, ...] = ()
    journal: tuple[tuple[str, Entry], ...] = ()  # what its steps use, by their session's title
    under: tuple[PickRead, ...] = ()
    gaps: tuple[Gap, ...] = ()  # that its steps alone would not show
    too_large: bool = False
    raised: bool = False


def memory_of(result: CellResult, built: Built) -> CellMemory:
    """With what the page as built adds to it. A reference that was refused keeps its old target."""
    cell, follows, undone = result.cell, "", False
    meant = dict(cell.memory.meant)
    for each in result.steps:
        tree, about = built.sessions[each.session].tree, each.outcome.number
        meant.update(pair for pair in each.targets if pair[1].about)
        undone |= about is not None and about not in tree.thoughts
        if not follows and (thought := tree.cells.get(each.placed.key)) and thought.parents:
            parent = tree.node(thought.wording.parents[0])
            follows = summary(parent.label if isinstance(parent, Proposal) else parent.text, 40)
    held = set(typed.references_in(cell.source)) if meant else set()
    kept = tuple(pair for pair in meant.items() if pair[0] in held)
    return replace(cell.memory, meant=kept, follows=follows, undone=undone)


def saved_of(result: CellResult, memory: CellMemory, used: Iterable[tuple[str, Entry]]) -> Saved:
    """An output holds no wording but its own cell's, and that only as it now reads."""
    cell, clicked = result.cell, memory.clicked if memory.clicked == (Version(),) else ()
    steps = (
        replace(each.placed, step=each.step, key="", targets=_keys(each)) for each in result.steps
    )
    return Saved(
        version=VERSION,
        cell=replace(memory, meant=(), follows="", clicked=clicked),
        key=cell.id,
        steps=tuple(steps),
        journal=tuple(used),
        under=cell.under,
        gaps=tuple(filter(None, [problems.in_spelling(cell, result.steps)])),
        raised=cell.raised,
    )


def _keys(result: StepResult) -> tuple[tuple[str, RefTarget], ...]:
    """So that a number still finds its thought, under a cell that is added and never run."""
    pairs = ((result.respelt.get(ref, ref), target) for ref, target in result.targets)
    return tuple((ref, RefTarget(target.cell)) for ref, target in pairs if ref[:1].isdigit())


def as_output(saved: Saved) -> dict[str, Any]:
    text = json.dumps(saved, default=ev.as_data)
    if len(text) > MOST_BYTES:
        text = json.dumps(replace(saved, steps=(), journal=(), too_large=True), default=ev.as_data)
    return dict(json.loads(text))


def check_evidence(steps: Iterable[PageStep]) -> None:
    """Refuses evidence that would be on the screen, and not in the saved notebook."""
    size = sum(_size(item) for step in steps for item in getattr(step, "evidence", ()))
    if size > MOST_BYTES - _FOR_ALL_ELSE:
        raise ThinkError(
            f"Saved, this cell's evidence would take {size / 2**20:,.1f} MB, and a cell holds "
            f"{MOST_BYTES // 2**20} with its text. Give less, or spread it over several cells.",
            "limit",
        )


@lru_cache(maxsize=64)
def _size(item: ev.Evidence) -> int:
    return len(json.dumps(item, default=ev.as_data))

"""The Undo button on a page: it takes back the person's last click, and that lasts through Run All.

Acts are ordered by their `turn`, which a cell keeps for as long as its text does, so the last act
is still the last after a restart.

    a click in the journal      is marked as undone
    a cell written by a click   is deleted, or reads as it did before
    a typed step                stays, with an offer to delete its cell. Where no cell can be
                                deleted, the journal takes the step back
    an edit                     stays, with an offer to restore the text
    a move or a deletion        is left to Jupyter's own undo
"""

from collections.abc import Sequence
from dataclasses import replace

from ..engine import events as ev
from ..engine import steps
from ..engine.errors import ThinkError
from ..engine.identity import digest
from ..engine.log import describe
from ..engine.text import named
from . import typed
from .actions import Edit, Edits, UndoLast
from .built import StepResult
from .clicks import question_of
from .places import PageAtClick
from .records import CellMemory, CellRecord, Click
from .steps import Begin

_MOVED = (
    "Your last act was to move or delete a cell. Edit > Undo Cell Operation takes that back. "
    "Press Undo again for the step before it."
)


def undo(page: PageAtClick, action: UndoLast) -> Edits:
    before = action.turn if action.before is None else action.before
    last, clicks = _last_step(page, before), _last_clicks(page, before)
    turn = page.record(last[0].cell).memory.turn if last else 0
    if (failed := _last_failure(page, before)) and failed.memory.turn > max(
        [turn, action.rearranged, *(click.turn for click in clicks)]
    ):
        return _of_a_click(page, failed.memory.turn, "the click that did not finish")
    if before > action.rearranged > max([turn, *(click.turn for click in clicks)]):
        return Edits(message=_MOVED, left_alone=action.rearranged)
    if clicks and (last is None or clicks[0].turn >= turn):
        return _withdrawn(clicks)
    if last is None:
        raise ThinkError("There is nothing of yours to undo.")
    return _of_a_cell(page, *last)


def _of_a_cell(page: PageAtClick, result: StepResult, what: str) -> Edits:
    cell = page.record(result.cell)
    source, turn = page.sources.get(cell.id), cell.memory.turn
    is_as_it_ran = source is not None and typed.digest_of(source) == cell.memory.digest
    if cell.memory.clicked and is_as_it_ran:
        return _of_a_click(page, turn, what)
    what = what.rstrip(".")
    if edited := cell.edited_from:
        restore = ("Restore the earlier text", Edits((Edit(cell.id, edited.source, source),)))
        message = f"Your last act was an edit, of {what}. Undo deletes nothing that you typed."
        return Edits(message=message, offer=restore if is_as_it_ran else None, left_alone=turn)
    if source is None:
        mark, turn = page.mark_of(result), page.action.turn
        click = Click(key=digest("undo", mark, str(turn)), act="undo", turn=turn, after=(mark,))
        if about := page.tree.thoughts.get(result.outcome.number or 0):
            click = replace(click, question=question_of(page.tree, about))
        redo = Edits(clicks=(replace(click, undone=True),))
        return Edits(clicks=(click,), message=f"Took back {what}", redo=redo)
    is_alone = is_as_it_ran and (typed.thought_cell(source) or page.runnable(cell.id))
    delete = ("Delete its cell", Edits((Edit(cell.id, None, source),)))
    message = f"Your last act was to type {what}. Undo deletes nothing that you typed."
    return Edits(message=message, offer=delete if is_alone else None, left_alone=turn)


def _of_a_click(page: PageAtClick, turn: int, what: str) -> Edits:
    same = (r.cell for r in page.built.cells if r.cell.memory.turn == turn)
    cells = [cell for cell in same if cell.memory.clicked and cell.id in page.sources]
    back = tuple(_as_before_the_click(cell, page.sources[cell.id]) for cell in cells)
    again = tuple(_once_more(page, edit, cell) for edit, cell in zip(back, cells, strict=True))
    return Edits(back, message=f"Took back {what}", redo=Edits(again))


def _last_failure(page: PageAtClick, before: int) -> CellRecord | None:
    """A cell that a click wrote, and that was stopped before its step. Run All would take it."""
    own = (r.cell for r in page.built.cells if r.session == page.session.key and not r.steps)
    written = (c for c in own if c.memory.clicked and c.memory.turn < before)
    same = (c for c in written if typed.digest_of(page.sources.get(c.id, "")) == c.memory.digest)
    return max(same, key=lambda cell: cell.memory.turn, default=None)


def _last_step(page: PageAtClick, before: int) -> tuple[StepResult, str] | None:
    """The standing step of the cell that changed last, and what to call it."""
    standing, found, latest = dict(page.session.history.standing()), None, 0
    for result in page.session.steps:
        memory = page.record(result.cell).memory
        own = [standing[at] for at in result.own if at in standing]
        is_an_act = own and own[0].via in ev.PERSON and not isinstance(result.step, Begin)
        if latest <= memory.turn < before and (
            is_an_act or (memory.clicked and (own or result.request))
        ):
            what = describe(own[0]) if own else "what you asked of the model"
            found = result, "a confirmation" if isinstance(result.step, steps.Confirm) else what
            latest = memory.turn
    return found


def _last_clicks(page: PageAtClick, before: int) -> list[Click]:
    """Adding an option and picking it is one act."""
    applied = (click for click in page.session.clicks if click.key in page.session.applied)
    clicks = [c for c in applied if c.act != "undo" and c.via == "click" and c.turn < before]
    return [click for click in clicks if click.turn == clicks[-1].turn]


def _withdrawn(clicks: Sequence[Click]) -> Edits:
    what = {
        "pick": f"the pick of {named(clicks[-1].options)}",
        "add": "the added option",
        "more": "the added options",
    }.get(clicks[-1].act, "what you asked of the model")
    undone = tuple(replace(click, undone=True) for click in clicks)
    return Edits(clicks=undone, message=f"Took back {what}", redo=Edits(clicks=tuple(clicks)))


def _as_before_the_click(cell: CellRecord, source: str) -> Edit:
    *earlier, was = cell.memory.clicked
    if not was.source:
        return Edit(cell.id, None, source)
    digest = typed.digest_of(was.source)
    memory = CellMemory(digest=digest, turn=was.turn, clicked=tuple(earlier), saw=was.saw)
    return Edit(cell.id, was.source, source, run=bool(was.turn), memory=memory)


def _once_more(page: PageAtClick, back: Edit, cell: CellRecord) -> Edit:
    ids = [*page.sources]
    above = ids[ids.index(cell.id) - 1] if back.source is None else None
    return Edit(cell.id, back.was, back.source, above, memory=cell.memory)

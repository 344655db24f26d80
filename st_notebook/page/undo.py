"""The Undo button on a page: it takes back the person's last act, and that lasts through Run All.

Acts are ordered by their `turn`, which a cell keeps for as long as its text does, so the last act
is still the last after a restart. What is taken back, and how:

    a click in the journal      is marked as undone
    a cell written by a click   is deleted, or reads as it did before
    a typed step                gets a `%think undo` under it, or the same in the journal
    an edit                     is left alone
    a move or a deletion        is left to Jupyter's own undo

Text that a person typed is never deleted. For a step or an edit, `Undone.offer` offers to.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from ..engine import events as ev
from ..engine import steps
from ..engine.errors import ThinkError
from ..engine.likeness import digest
from ..engine.log import describe
from ..engine.runs.plans import KINDS
from ..engine.text import label_of, summary
from .cells import Cell, Item, Text
from .clicks import Edit, Sources, can_write_after, insert
from .entries import Click
from .ledger import PageSession
from .schedule import mark
from .steps import Begin


@dataclass(slots=True)
class Undone:
    message: str
    edits: list[Edit] = field(default_factory=list)
    offer: tuple[str, list[Edit]] | None = None  # a button's label, and what it would do
    redo: Callable[[], list[Edit]] | None = None


def undo(log: PageSession, sources: Sources | None) -> Undone:
    page = log.page
    if page.rearranged and page.rearranged == page.home.turn:
        page.rearranged = 0
        return Undone(
            "Your last act was to move or delete a cell. Edit > Undo Cell Operation takes that "
            "back. Press Undo again for the step before it."
        )
    typed, clicks = _last_step(log), _last_clicks(log)
    if clicks and (typed is None or clicks[0].turn >= typed[0].cell.text.turn):
        again = partial(_set_undone, log, clicks, False)
        return Undone(f"Took back {_withdraw(log, clicks)}", redo=again)
    if typed is None:
        raise ThinkError("There is nothing of yours to undo.")
    item, what = typed
    cell = item.cell
    writable = sources is not None and sources.get(cell.key) == cell.text.source
    if cell.text.clicked and writable and sources:
        ids, text = list(sources), cell.text
        edit = _as_before_the_click(log, cell)
        again = partial(_click_again, log, edit, text, ids[ids.index(cell.key) - 1])
        return Undone(f"Took back {what}", [edit], redo=again)
    if edited := cell.text.edited_from:
        cell.text.turn, cell.text.edited_from = edited.turn, None
        log.page.touched.add(cell)
        offer = ("Restore the earlier text", [Edit(cell.key, edited.source, cell.source)])
        message = f"Your last act was an edit, of {what}. Undo deletes nothing that you typed."
        return Undone(message, offer=offer if writable else None)
    if sources is None or not can_write_after(log, item):
        click = _take_back_in_journal(log, item)
        return Undone(f"Took back {what}", redo=partial(_set_undone, log, [click], True))
    edit = insert(log, item, "%think undo")
    both = [Edit(edit.cell, None, edit.source), Edit(cell.key, None, cell.source)]
    alone = writable and len(cell.items) == 1 and cell.source.lstrip().startswith("%")
    offered = ("Delete its cell", both) if alone else None
    return Undone(f"Took back {what}", [edit], offered, redo=lambda: both[:1])


def undo_typed(log: PageSession) -> str | None:
    """For a new `%think undo` cell. If the last act is in the journal, it takes that back instead.

    The journal then says that this cell has done its work, so it takes back nothing else next time.
    """
    typed, clicks = _last_step(log), _last_clicks(log)
    cell = log.page.touch()
    if cell.last_time or not clicks or (typed and clicks[0].turn < typed[0].cell.text.turn):
        return None
    above = [item for item in log.builder.results if isinstance(item.step, steps.Undo)]
    own = cell.next_item(steps.Undo())
    mark([*above, own], ())
    turn = log.page.next_turn()
    log.remember(Click(key=digest("skip", str(turn)), act="skip", turn=turn, after=(own.mark,)))
    return f"Took back {_withdraw(log, clicks)}"


def _last_step(log: PageSession) -> tuple[Item, str] | None:
    """The standing step of the cell that changed last, and what to call it."""
    standing = dict(log.builder.log.standing())
    found: tuple[Item, str] | None = None
    for item, result in log.builder.results.items():
        if isinstance(item.step, Begin) or (
            found and item.cell.text.turn < found[0].cell.text.turn
        ):
            continue
        own = [standing[at] for at in result.own if at in standing]
        if own and (own[0].via in ev.PERSON or item.cell.text.clicked):
            confirms = isinstance(item.step, steps.Confirm)
            found = item, "a confirmation" if confirms else describe(own[0])
    return found


def _last_clicks(log: PageSession) -> list[Click]:
    """Adding an option and picking it is one act."""
    applied = (click for result in log.builder.results.values() for click, _ in result.clicks)
    clicks = [c for c in applied if c.act in ("pick", "add", *KINDS) and c.via == "click"]
    return [click for click in clicks if click.turn == max(c.turn for c in clicks)]


def _set_undone(log: PageSession, clicks: Sequence[Click], undone: bool) -> list[Edit]:
    now = (log.journal.entries[click.key] for click in clicks)
    log.remember(*(replace(click, undone=undone) for click in now if isinstance(click, Click)))
    log.page.settle()
    return []


def _withdraw(log: PageSession, clicks: list[Click]) -> str:
    _set_undone(log, clicks, True)
    if clicks[-1].act in KINDS:
        return "the added options" if clicks[-1].act == "more" else "what you asked of the model"
    return f"the pick of {', '.join(summary(label_of(text), 40) for text in clicks[-1].options)}"


def _as_before_the_click(log: PageSession, cell: Cell) -> Edit:
    *earlier, before = cell.text.clicked
    if not before.source:
        return Edit(cell.key, None, cell.source)
    if not before.turn:  # it had not run, so it must not now
        log.page.clear(cell.key)
        return Edit(cell.key, before.source, cell.source, run=False)
    log.page.written[cell.key] = Text(
        source=before.source, turn=before.turn, clicked=tuple(earlier), saw=before.saw
    )
    return Edit(cell.key, before.source, cell.source)


def _click_again(log: PageSession, undoing: Edit, text: Text, above: str) -> list[Edit]:
    """Makes a cell read as it did, with the turn and the sight that it had."""
    log.page.written[undoing.cell] = text
    if undoing.source is not None:
        return [Edit(undoing.cell, text.source, undoing.source)]
    log.page.clear(undoing.cell)
    return [Edit(undoing.cell, text.source, after=above)]


def _take_back_in_journal(log: PageSession, item: Item) -> Click:
    log.remember(*mark(list(log.builder.results), log.clicks))
    turn = log.page.next_turn()
    key = digest("undo", item.mark, str(turn))
    click = Click(key=key, act="undo", turn=turn, after=(item.mark,))
    log.remember(click)
    log.page.settle()
    return click

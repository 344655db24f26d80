"""What the page's host must be told, after cells have run, moved or been clicked on.

A cell's output must carry its steps as they now stand. Its references may need respelling. And a
cell whose step no longer fits is marked, rather than lost.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ..engine.events import Sight
from ..engine.likeness import digest
from . import gaps, sights, typed
from .build import Result
from .cells import Cell, Item
from .entries import Entry, Meant, Seen, Topic, Version
from .ledger import PageSession
from .page import Page
from .saved import VERSION, Placed, Saved


@dataclass(slots=True)
class Change:
    cell: Cell
    saved: Saved
    problem: str
    lines: list[tuple[str, str]] = field(default_factory=list)  # each old line, and its new text


def changes(page: Page) -> list[Change]:
    """One for each cell that the builders have been over since last time."""
    with page.lock:
        sessions = page.sessions()
        for log in sessions:
            log.make_whole()
            log.keep_clicks_current()
        present = set(page.cells)
        found = [_change(page, sessions, cell) for cell in page.touched if cell in present]
        page.touched.clear()
        page.home.cells.put(*(change.saved.cell for change in found))
        page.home.refill()
        for change in found:
            change.saved = replace(change.saved, cell=_for_others(change.saved.cell))
        return found


def result_of(sessions: Sequence[PageSession], item: Item) -> tuple[PageSession, Result] | None:
    return next(((x, x.builder.results[item]) for x in sessions if item in x.builder.results), None)


def _change(page: Page, sessions: Sequence[PageSession], cell: Cell) -> Change:
    lines = _respell(cell) if cell.listed and cell is not page.running else []
    if lines and cell.key in page.texts:
        page.texts[cell.key] = typed.with_lines(page.texts[cell.key], lines)
    journal: list[tuple[str, Entry]] = []
    problem, follows, undone = "", "", False
    saw: list[tuple[str, Sight]] = []
    for item in cell.items:
        if found := result_of(sessions, item):
            log, result = found
            clicks = [*(click for click, _ in result.clicks), *result.unfit]
            used = [*clicks, *result.answers, *_topics(log, item)]
            journal += [(log.header.title, log.journal.entries.get(e.key, e)) for e in used]
            if not problem and (gap := gaps.in_step(log.builder, item)):
                problem = gap.message
            follows = follows or item.follows
            saw += sights.to_keep(log, item)
            about = result.outcome.number
            undone |= about is not None and about not in log.tree.thoughts
    cell.text.saw = tuple(saw)
    seen = Seen(
        key=page.home.key_of(cell, page.cells),
        digest=cell.text.digest,
        turn=cell.text.turn,
        meant=tuple(_meant(cell).items()),
        follows=follows,
        clicked=cell.text.clicked,
        told_agent=cell.text.told_agent,
        undone=undone,
        saw=cell.text.saw,
        opened=cell.text.opened,
    )
    steps = tuple(Placed(step=item.step, via=item.via, into=item.into) for item in cell.items)
    saved = Saved(
        version=VERSION,
        cell=seen,
        steps=steps,
        journal=tuple(journal),
        key=cell.key,
        raised=cell.raised,
    )
    return Change(cell, saved, problem, lines)


def _meant(cell: Cell) -> dict[str, Meant]:
    """By each reference as typed. One that was stopped for its new meaning keeps its old one."""
    if "%think" not in cell.source:
        return {}
    meant = dict(cell.last_time.meant) if cell.last_time else {}
    for item in cell.items:
        meant |= {item.typed.get(ref, ref): node for ref, node in item.meant.items()}
    return {ref: node for ref, node in meant.items() if typed.holds(cell.source, ref)}


def _for_others(seen: Seen) -> Seen:
    """An output holds no wording but its own cell's, and that only as it now reads."""
    clicked = seen.clicked if seen.clicked == (Version(),) else ()
    return replace(seen, meant=(), follows="", clicked=clicked)


def _topics(log: PageSession, item: Item) -> list[Entry]:
    if getattr(item.step, "plan", None) is None:
        return []
    topic = log.journal.entries.get(digest("topic", getattr(item.step, "text", "")))
    return [topic] if isinstance(topic, Topic) else []


def _respell(cell: Cell) -> list[tuple[str, str]]:
    new = {was: ref for item in cell.items for ref, was in item.typed.items()}
    lines = typed.respelt(cell.source, new) if new else []
    if lines:
        for item in cell.items:
            item.typed = {
                r: was for r, was in item.typed.items() if not typed.holds(cell.source, was)
            }
        cell.source = typed.with_lines(cell.source, lines)
        if cell.text.source:
            cell.text.source = typed.with_lines(cell.text.source, lines)
            cell.text.digest = digest(cell.text.source.strip())
    return lines

"""A cell's steps as its saved output carries them, unseen."""

import json
from dataclasses import dataclass, replace
from typing import Any

from ..engine import events as ev
from ..engine.codec import validated
from ..engine.errors import ThinkError
from .cells import Cell, Text
from .entries import Entry, Seen
from .page import Page
from .room import MOST_BYTES
from .steps import PageStep

MIME = "application/vnd.st-notebook.steps+json"
VERSION = 2


@dataclass(frozen=True, slots=True, kw_only=True)
class Placed(ev.Record):
    step: PageStep
    via: ev.Via = "user"
    into: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Saved(ev.Record):
    version: int
    cell: Seen
    key: str = ""  # what its steps, and other cells' steps, know it by
    steps: tuple[Placed, ...] = ()
    # What the builder took from the journal at this cell, by its session's title.
    journal: tuple[tuple[str, Entry], ...] = ()
    too_large: bool = False
    raised: bool = False


def as_output(saved: Saved) -> dict[str, Any]:
    text = json.dumps(saved, default=ev.as_data)
    if len(text) > MOST_BYTES:
        text = json.dumps(replace(saved, steps=(), journal=(), too_large=True), default=ev.as_data)
    return dict(json.loads(text))


def from_output(data: object) -> Saved:
    version = data.get("version") if isinstance(data, dict) else None
    if isinstance(version, int) and version > VERSION:
        raise ThinkError("are from a newer st-notebook")
    try:
        saved = validated(Saved, data)
    except ThinkError:
        raise ThinkError("are damaged") from None
    if saved.too_large:
        raise ThinkError(f"took more than {MOST_BYTES // 2**20} MB")
    return saved


def restore(page: Page, key: str, source: str, saved: Saved, listed: bool) -> None:
    """Puts a cell back as it last ran. Call `page.settle` and `adopt` afterwards."""
    seen = saved.cell
    cell = Cell(key, source, listed, Text.as_seen(seen, source), raised=saved.raised)
    if listed and (own := page.home.last_time(cell, [cell])):
        cell.text.clicked = own.clicked
    for placed in saved.steps:
        cell.add(cell.next_item(placed.step, placed.into, placed.via))
    page.home.count([seen, *(entry for _, entry in saved.journal)])
    page.restore(cell)


def adopt(page: Page, everything: list[Saved]) -> None:
    """Lets the page's sessions use what restored cells took from the journal."""
    page.open_sessions()
    for log in page.sessions():
        title = log.header.title
        entries = [e for saved in everything for its, e in saved.journal if its == title]
        if entries:
            log.ignored.difference_update(entry.key for entry in entries)
            log.remember(*(e for e in entries if e.key not in log.journal.entries))
            log.start_again()
    page.settle()

"""A cell's steps as its saved output carries them, unseen, and reading them back.

Nothing here runs a cell's code. A cell with no such output is read from its text where that is
enough, and is otherwise named as one that needs a run.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..engine import events as ev
from ..engine.errors import ThinkError
from ..engine.grammar.cells import read_cell
from ..engine.likeness import digest
from ..engine.steps import Append
from ..files.codec import parse_json, validated
from ..files.disk import read_whole
from ..files.ipynb import appended_by
from ..files.logs.reader import Reader
from . import typed
from .cells import Cell, Text
from .entries import Entry, Seen
from .home import Home
from .page import Page
from .steps import Begin, PageStep

MIME = "application/vnd.st-notebook.steps+json"
VERSION = 1
MOST_BYTES = 8 * 2**20
_UNTESTED = "Needs a run, to test its claim."
_NEEDS_A_KERNEL = ("open", "load", "score", *typed.ERRANDS.values())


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
    cell = Cell(key, source, listed, Text.as_seen(seen, source))
    if listed and (own := page.home.last_time(cell, [cell])):
        cell.text.clicked = own.clicked
    for placed in saved.steps:
        cell.add(cell.next_item(placed.step, placed.into, placed.via))
    page.home.count([seen, *(entry for _, entry in saved.journal)])
    page.restore(cell)


def adopt(page: Page, everything: list[Saved]) -> None:
    """Lets the page's sessions use what restored cells took from the journal."""
    page.open_sessions()
    for ledger in page.sessions():
        title = ledger.header.title
        entries = [e for saved in everything for its, e in saved.journal if its == title]
        if entries:
            ledger.ignored.difference_update(entry.key for entry in entries)
            ledger.remember(*(e for e in entries if e.key not in ledger.journal.entries))
            ledger.start_again()
    page.settle()


# Whole notebooks


@dataclass(slots=True)
class _Found:
    number: int  # among all of the notebook's cells, from 1
    source: str
    outputs: list[Any]
    has_run: bool

    @property
    def carried(self) -> list[Any]:
        bundles = (output.get("data") for output in self.outputs if isinstance(output, dict))
        return [data[MIME] for data in bundles if isinstance(data, dict) and MIME in data]


def _code_cells(notebook: Any) -> Iterator[_Found]:
    cells = notebook.get("cells") if isinstance(notebook, dict) else None
    for number, cell in enumerate(cells if isinstance(cells, list) else (), 1):
        if isinstance(cell, dict) and cell.get("cell_type") == "code":
            source, outputs = cell.get("source"), cell.get("outputs")
            text = "".join(map(str, source)) if isinstance(source, list) else str(source or "")
            has_run = cell.get("execution_count") is not None
            yield _Found(number, text, outputs if isinstance(outputs, list) else [], has_run)


def sources_in(path: Path) -> list[str]:
    return [found.source.strip() for found in _code_cells(parse_json(read_whole(path)))]


def recall(home: Home, path: Path) -> None:
    """Has the kernel remember what its notebook's file does, as it may be on another machine."""
    for found in _code_cells(parse_json(read_whole(path))):
        for data in found.carried[-1:]:
            try:
                saved = from_output(data)
            except ThinkError:
                continue
            known = home.cells.entries.get(saved.cell.key)
            if not (isinstance(known, Seen) and known.digest == saved.cell.digest):
                home.cells.entries[saved.cell.key] = saved.cell
            home.count([saved.cell])
            for title, entry in saved.journal:
                home.saved.setdefault(title, []).append(entry)
            for placed in saved.steps:
                if isinstance(placed.step, Begin) and placed.step.id:
                    home.saved_bases[saved.cell.digest] = placed.step


def read_notebook(notebook: Any) -> tuple[Page, list[str]]:
    """The page that a saved notebook gives, and notes on whatever may be missing from it."""
    page, everything = Page(Home()), []
    notes: dict[str, list[int]] = {}
    numbers = {}
    cells = list(_code_cells(notebook))
    some_carry = any(found.carried for found in cells)
    for found in cells:
        saved, remarks = _steps_of(found, some_carry)
        for remark in remarks:
            notes.setdefault(remark, []).append(found.number)
        if saved:
            is_copy = not saved.key or page.knows(saved.key)
            key = f"cell-{found.number}" if is_copy else saved.key
            restore(page, key, found.source, saved, listed=False)
            everything.append(saved)
            numbers[key] = found.number
    adopt(page, everything)
    for ledger in page.sessions():
        for item, result in ledger.builder.results.items():
            if result.error:
                notes.setdefault(f"Left out. {result.error}", []).append(numbers[item.cell.key])
    return page, [f"{_cells(where)}: {note}" for note, where in notes.items()]


def _cells(numbers: list[int]) -> str:
    unique = list(dict.fromkeys(numbers))
    more = f" and {len(unique) - 10} more" if len(unique) > 10 else ""
    return f"cell{'s' * (len(unique) > 1)} {', '.join(map(str, unique[:10]))}{more}"


def _steps_of(found: _Found, others_carry: bool) -> tuple[Saved | None, list[str]]:
    remarks = []
    for data in found.carried[-1:]:
        try:
            saved = from_output(data)
        except ThinkError as error:
            remarks.append(f"The saved steps {error}, and are ignored.")
        else:
            edited = saved.cell.digest != digest(found.source.strip())
            return saved, ["Edited since it ran, and read as it ran."] * edited
    steps: list[Placed] = []
    if event := appended_by(found.source):
        steps.append(Placed(step=Append(event=event)))
    elif "current()" in found.source and not (found.has_run and others_carry):
        remarks.append("Needs a run, for anything that its Python adds.")
    try:
        for step in _typed_steps(found.source, remarks):
            steps.append(Placed(step=step))  # noqa: PERF401 - those before an error count
    except ThinkError as error:
        remarks.append(f"Left out. {error}")
    seen = Seen(key=f"cell-{found.number}", digest="")
    return Saved(version=VERSION, cell=seen, steps=tuple(steps)) if steps else None, remarks


def _typed_steps(source: str, remarks: list[str]) -> Iterator[PageStep]:
    if cell := typed.thought_cell(source):
        read = read_cell(*cell)
        step = read.step
        if read.evidence:
            remarks.append("Needs a run, for its evidence.")
        if read.holds:
            remarks.append(_UNTESTED)
        if step.source:
            remarks.append("Needs a run, to fill in its --format text.")
        if step.plan:
            remarks.append("Needs a run, for the model's part.")
        yield step
        return
    for _, verb, rest in typed.verb_lines(source):
        if verb in _NEEDS_A_KERNEL:
            remarks.append(f"Needs a run, for %think {verb}.")
        elif found := typed.read_line(verb, rest):
            yield found


class Notebooks(Reader):
    name = "saved notebooks"

    @staticmethod
    def recognises(record: Any) -> bool:
        return isinstance(record, dict) and "nbformat" in record and "cells" in record

    def record(self, record: dict[str, Any]) -> None:
        page, notes = read_notebook(record)
        self.sink.note(notes)
        self.sink.has_untested_claims |= any(note.endswith(_UNTESTED) for note in notes)
        for ledger in page.sessions():
            if ledger.tree.thoughts:
                self.sink.whole(replace(ledger.document, id=self.sink.new_id()))

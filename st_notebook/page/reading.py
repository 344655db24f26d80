"""Reads a saved notebook, and runs none of its code.

A cell with no saved steps is read from its text where that is enough. Whatever may make the tree
differ from what Run All would give is a gap.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..engine.codec import parse_json, validated
from ..engine.errors import ThinkError
from ..engine.events import Sight
from ..engine.grammar.cells import read_cell
from ..engine.sight import sight_of
from ..engine.steps import Append
from ..engine.verdict import Gap
from ..files.disk import read_whole
from ..files.ipynb import GAPS, appended_by
from ..files.logs.reader import Reader
from ..files.session_json import Document
from . import gaps, sights, typed
from .build import Builder
from .cells import Cell
from .entries import Seen
from .home import Home
from .page import Page
from .saved import MIME, VERSION, Placed, Saved, adopt, from_output, restore
from .steps import Begin, PageStep

# Where nbdime can't merge whole cells, or outputs, it puts one like this before the first side.
_FIRST_SIDE = re.compile(r"(?:<span [^>]*><b>)?<{7} ")
_IN_CONFLICT = Gap("conflict", "A merge has left two versions of the cells under it. Keep one.")


@dataclass(slots=True)
class _Found:
    number: int  # among all of the notebook's cells, from 1
    is_code: bool
    source: str
    outputs: list[dict[str, Any]]
    has_run: bool
    metadata: Any

    @property
    def carried(self) -> list[Any]:
        bundles = (output.get("data") for output in self.outputs)
        return [data[MIME] for data in bundles if isinstance(data, dict) and MIME in data]

    @property
    def errors(self) -> list[str]:
        return [_text(out.get("text")) for out in self.outputs if out.get("name") == "stderr"]

    @property
    def raised(self) -> bool:
        """IPython reports a magic's refusal only as a line of text."""
        return any(output.get("output_type") == "error" for output in self.outputs) or any(
            re.search("^UsageError: ", text, re.M) for text in self.errors
        )


def _text(lines: object) -> str:
    return "".join(map(str, lines)) if isinstance(lines, list) else str(lines or "")


def _cells(notebook: Any) -> Iterator[_Found]:
    cells = notebook.get("cells") if isinstance(notebook, dict) else None
    for number, cell in enumerate(cells if isinstance(cells, list) else (), 1):
        if isinstance(cell, dict):
            outputs = cell["outputs"] if isinstance(cell.get("outputs"), list) else []
            yield _Found(
                number,
                cell.get("cell_type") == "code",
                _text(cell.get("source")),
                [output for output in outputs if isinstance(output, dict)],
                cell.get("execution_count") is not None,
                cell.get("metadata"),
            )


def _code_cells(notebook: Any) -> Iterator[_Found]:
    return (found for found in _cells(notebook) if found.is_code)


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


def read_notebook(notebook: Any) -> tuple[Page, list[Gap]]:
    page, everything = Page(Home()), []
    cells = list(_cells(notebook))
    some_carry = any(found.carried for found in cells)
    is_ours = some_carry or any(f.is_code and typed.magics_in(f.source) for f in cells)
    read: list[tuple[_Found, str, list[Gap]]] = []
    for found in cells:
        saved, own = _steps_of(found, some_carry) if found.is_code else (None, [])
        if is_ours and not found.is_code and _FIRST_SIDE.match(found.source):
            own.append(_IN_CONFLICT)
        key = ""
        if saved:
            is_copy = not saved.key or page.knows(saved.key)
            key = f"cell-{found.number}" if is_copy else saved.key
            restore(page, key, found.source, saved, listed=False)
            everything.append(saved)
        read.append((found, key, own))
    adopt(page, everything)
    restored = {cell.key: cell for cell in page.cells}
    builders = [log.builder for log in page.sessions()]
    named = [gap for found in cells for gap in _inherited(found)]
    for found, key, own in read:
        if not own and key:
            own = gaps.in_cell(restored[key], found.source, builders)
        if not own and key and some_carry and not found.carried:
            own = _lost_sights(restored[key], builders)
        if own:
            named.append(gaps.named(own, found.source, found.number))
    return page, named


def _lost_sights(cell: Cell, builders: list[Builder]) -> list[Gap]:
    """Read from its text, a pick would see today's scores and verdicts, and so approve them."""
    taken = gaps.taken(cell, builders)
    questions = filter(None, (sights.question_of(builder.tree, item) for builder, item in taken))
    is_lost = any(sight_of(question) != Sight() for question in questions)
    return [_needs_a_run("since what its pick saw is not saved")] if is_lost else []


def _inherited(found: _Found) -> tuple[Gap, ...]:
    """An exported notebook opens with a cell that lists the gaps of its source."""
    with suppress(ThinkError):
        if isinstance(found.metadata, dict) and GAPS in found.metadata:
            return validated(tuple[Gap, ...], found.metadata[GAPS])
    return ()


def _steps_of(found: _Found, others_carry: bool) -> tuple[Saved | None, list[Gap]]:
    own, magics = [], typed.magics_in(found.source)
    if found.carried or magics:
        if gaps.holds_a_conflict(found.source) or any(map(_FIRST_SIDE.match, found.errors)):
            own.append(gaps.CONFLICT)
        elif found.raised and typed.would_add(found.source):
            own.append(gaps.RAISED)
    is_unread, has_a_require = bool(own), "%think require" in magics
    for data in found.carried[-1:]:
        try:
            saved = from_output(data)
        except ThinkError as error:
            own.append(Gap("damaged", f"The saved steps {error}, and are ignored."))
        else:
            saved = replace(saved, raised=saved.raised or found.raised)
            return saved, own or ([gaps.RAISED] if saved.raised and has_a_require else [])
    if is_unread:
        return None, own
    has_told_all = found.has_run and others_carry and not found.carried
    steps: list[Placed] = []
    if event := appended_by(found.source):
        steps.append(Placed(step=Append(event=event)))
    elif "current()" in found.source and not has_told_all:
        own.append(_needs_a_run("for anything that its Python adds"))
    try:
        for step in _typed_steps(found.source, has_told_all, own):
            steps.append(Placed(step=step))  # noqa: PERF401 - those before an error count
    except ThinkError as error:
        own.append(Gap("left-out", f"Left out. {error}"))
    seen = Seen(key=f"cell-{found.number}", digest="")
    return Saved(version=VERSION, cell=seen, steps=tuple(steps)) if steps else None, own


def _needs_a_run(why: str) -> Gap:
    return Gap("needs-run", f"Needs a run, {why}.")


def _typed_steps(source: str, has_told_all: bool, own: list[Gap]) -> Iterator[PageStep]:
    if cell := typed.thought_cell(source):
        read = read_cell(*cell)
        needs = {
            "for its evidence": read.evidence,
            "to test its claim": read.holds,
            "to fill in its --format text": read.step.source,
            "for the model's part": read.step.plan,
        }
        own += [_needs_a_run(why) for why, is_needed in needs.items() if is_needed]
        yield read.step
        return
    if "%%think" in typed.magics_in(source):
        raise ThinkError("%%think must be the first line of its cell.")
    margin = re.match(r"(?:[ \t]*\r?\n)*([ \t]*)", source)
    for line, verb, rest in typed.verb_lines(source):
        is_in_a_block = line.removeprefix(margin[1] if margin else "")[:1].isspace()
        if is_in_a_block and verb not in typed.ADD_NOTHING:
            own += [] if has_told_all else [_needs_a_run(f"to see if it comes to %think {verb}")]
        elif verb in typed.NEED_A_KERNEL:
            own.append(_needs_a_run(f"for %think {verb}"))
        elif step := typed.read_line(verb, rest):
            yield step


class Notebooks(Reader):
    name = "saved notebooks"

    @staticmethod
    def recognises(record: Any) -> bool:
        return isinstance(record, dict) and "nbformat" in record and "cells" in record

    def record(self, record: dict[str, Any]) -> None:
        page, found = read_notebook(record)
        self.sink.note(found)
        for log in page.sessions():
            if log.tree.thoughts:
                header, id = log.header, self.sink.new_id()
                name = self.sink.path.name
                self.sink.whole(
                    Document(id, header.title, log.history, header.strict, log.loaded_gaps, name)
                )

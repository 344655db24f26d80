"""Reads a saved notebook, and runs none of its code."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from ..engine import events as ev
from ..engine import steps
from ..engine.codec import parse_json, validated
from ..engine.errors import ThinkError
from ..engine.log import Log
from ..engine.verdict import Gap
from ..page import problems, reading, roads, typed
from ..page.build import build, by_session
from ..page.built import Built, CellResult
from ..page.origins import given_in, origins_of
from ..page.records import Answered, CellRecord, Click, Entry, PlacedStep, standing_clicks
from ..page.saved import MIME, Saved
from ..page.steps import Begin, picks_in
from .disk import read_whole
from .handouts import KEY, Seen, counting
from .ipynb import GAPS, appended_by
from .logs.reader import Reader
from .older.journal import saved_from
from .session_json import CodeCell, Document

# Where nbdime can't merge whole cells, or outputs, it puts one like this before the first side.
_FIRST_SIDE = re.compile(r"(?:<span [^>]*><b>)?<{7} ")
_IN_CONFLICT = Gap("conflict", "A merge has left two versions of the cells under it. Keep one.")


@dataclass(frozen=True, slots=True)
class _Cell:
    number: int  # among all of the notebook's cells, from 1
    is_code: bool
    source: str
    outputs: list[dict[str, Any]]
    has_run: bool
    metadata: Any

    @property
    def carried(self) -> list[Any]:
        """Its saved steps, if it has any."""
        bundles = (output.get("data") for output in self.outputs)
        return [data[MIME] for data in bundles if isinstance(data, dict) and MIME in data][-1:]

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


def _cells(notebook: Any) -> Iterator[_Cell]:
    cells = notebook.get("cells") if isinstance(notebook, dict) else None
    for number, cell in enumerate(cells if isinstance(cells, list) else (), 1):
        if isinstance(cell, dict):
            outputs = cell["outputs"] if isinstance(cell.get("outputs"), list) else []
            yield _Cell(
                number,
                cell.get("cell_type") == "code",
                _text(cell.get("source")),
                [output for output in outputs if isinstance(output, dict)],
                cell.get("execution_count") is not None,
                cell.get("metadata"),
            )


def sources_in(path: Path) -> list[str]:
    return [cell.source.strip() for cell in _cells(parse_json(read_whole(path))) if cell.is_code]


def thinking_in(notebook: dict[str, Any]) -> list[Any]:
    """All that its trees could be made of, as plain data: our cells' text, and saved steps."""
    found: list[Any] = []
    for cell in _cells(notebook):
        is_ours = cell.is_code and ("%think" in cell.source or "current()" in cell.source)
        found += [cell.source, *cell.carried] if is_ours else cell.carried
    return found


def saved_in(path: Path) -> Iterator[Saved]:
    yield from _saved(_cells(parse_json(read_whole(path))))


def _saved(cells: Iterable[_Cell]) -> Iterator[Saved]:
    for cell in cells:
        for data in cell.carried:
            with suppress(ThinkError):
                yield saved_from(data)


class Runnable(NamedTuple):
    cells: list[tuple[int, str, str, bool]]  # a number, an id, the text, and whether it may raise
    saved: list[Saved]
    built: Built
    kernel: str  # its name

    @property
    def is_ours(self) -> bool:
        return any("st_notebook" in cell[2] or typed.magics_in(cell[2]) for cell in self.cells)


def runnable(path: Path) -> Runnable:
    """What a what-if needs of a saved notebook."""
    try:
        notebook = parse_json(read_whole(path))
        if not (Notebooks.recognises(notebook) and isinstance(notebook["cells"], list)):
            raise ThinkError("It is not a notebook. Give a .ipynb file.")
    except ThinkError as error:
        raise (
            error if error.code == "io" else ThinkError(f"{path.name}: {error}", "bad-file")
        ) from None
    built, gaps = read_notebook(notebook)
    if conflict := next((gap for gap in gaps if gap.code == "conflict"), None):
        raise ThinkError(f"{path.name}: {conflict.message}", "bad-file")
    code = [cell for cell in _cells(notebook) if cell.is_code]
    cells = [
        (
            cell.number,
            result.cell.id,
            cell.source,
            "raises-exception" in (_at(cell.metadata, "tags") or ()),
        )
        for cell, result in zip(code, built.cells, strict=True)
    ]
    kernel = str(_at(notebook, "metadata", "kernelspec", "name") or "")
    return Runnable(cells, [*_saved(code)], built, kernel)


def _at(data: Any, *keys: str) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def read_notebook(notebook: Any) -> tuple[Built, list[Gap]]:
    return _read_cells(list(_cells(notebook)))


def _read_cells(cells: list[_Cell]) -> tuple[Built, list[Gap]]:
    some_carry = any(cell.carried for cell in cells)
    records: dict[str, CellRecord] = {}
    ids: dict[int, str] = {}
    journals: dict[str, dict[str, Entry]] = {}
    for cell in (cell for cell in cells if cell.is_code):
        record, saved = _read(cell, some_carry, records)
        records[record.id], ids[cell.number] = record, record.id
        for title, entry in saved.journal if saved else ():
            journals.setdefault(title, {}).setdefault(entry.key, entry)
    built = _build(list(records.values()), journals)
    is_ours = some_carry or any(c.is_code and typed.magics_in(c.source) for c in cells)
    gaps = [gap for cell in cells for gap in _inherited(cell)]
    for cell in cells:
        gap = built.problems.get(ids.get(cell.number, ""))
        if is_ours and not cell.is_code and _FIRST_SIDE.match(cell.source):
            gap = _IN_CONFLICT
        elif some_carry and not cell.carried and (result := built.cell(ids.get(cell.number, ""))):
            gap = gap or _lost_sight(result, built)
        if gap:
            gaps.append(problems.named(gap, cell.source, cell.number))
    return built, gaps


def _build(records: list[CellRecord], journals: dict[str, dict[str, Entry]]) -> Built:
    picks: dict[str, tuple[Click, ...]] = {}
    answers: dict[str, dict[str, Answered]] = {}
    for key, (first, *_) in by_session(records).items() if journals else ():
        entries = journals.get(first.step.title if isinstance(first.step, Begin) else "", {})
        picks[key] = standing_clicks(entries.values())
        answers[key] = {key: e for key, e in entries.items() if isinstance(e, Answered)}
    return build(records, picks, answers)


def _read(
    cell: _Cell, others_carry: bool, above: dict[str, CellRecord]
) -> tuple[CellRecord, Saved | None]:
    id, source, magics = f"cell-{cell.number}", cell.source, typed.magics_in(cell.source)
    is_a_reader, gaps = bool(typed.names_read(source)), list[Gap]()
    if cell.carried or magics or is_a_reader:
        if problems.holds_a_conflict(source) or any(map(_FIRST_SIDE.match, cell.errors)):
            gaps.append(problems.CONFLICT)
        elif cell.raised and (typed.would_add(source) or is_a_reader):
            gaps.append(problems.RAISED)
    record = CellRecord(id, source)
    if not (gaps and not cell.carried):
        is_unread = bool(gaps)
        for data in cell.carried:
            try:
                saved = saved_from(data)
            except ThinkError as error:
                gaps.append(Gap("damaged", f"The saved steps {error}, and are ignored."))
            else:
                is_copy = not saved.key or saved.key in above
                record = reading.from_saved(id if is_copy else saved.key, source, saved)
                raised = saved.raised or (cell.raised and record.has_run)
                if raised and "%think require" in magics:
                    gaps = gaps or [problems.RAISED]
                return replace(record, raised=raised, unread=tuple(gaps) or saved.gaps), saved
        if event := None if is_unread else appended_by(source):
            placed = PlacedStep(step=steps.Append(event=event))
            record = replace(record, steps=reading.keyed(id, [placed]))
        elif not is_unread:
            record = reading.from_text(id, source, cell.has_run and others_carry and not gaps)
    return replace(record, unread=(*gaps, *record.unread)), None


def _lost_sight(result: CellResult, built: Built) -> Gap | None:
    """Read from its text, a pick with no `--saw` would see today's scores, and so approve them."""
    for each in result.steps:
        session, step = built.sessions[each.session], each.step
        if (picks_in(step) or isinstance(step, steps.Confirm)) and not getattr(step, "seen", None):
            events = session.history.events[each.own.start : each.own.stop]
            numbers = {each.outcome.number, *map(ev.question_picked, events)}
            questions = filter(None, (session.tree.thoughts.get(n or 0) for n in numbers))
            if any(question.question.sight != ev.Sight() for question in questions):
                return reading.needs_a_run("since what its pick saw is not saved")
    return None


def _inherited(cell: _Cell) -> tuple[Gap, ...]:
    """An exported notebook opens with a cell that lists the gaps of its source."""
    with suppress(ThinkError):
        if isinstance(cell.metadata, dict) and GAPS in cell.metadata:
            return validated(tuple[Gap, ...], cell.metadata[GAPS])
    return ()


class Notebooks(Reader):
    name = "saved notebooks"

    @staticmethod
    def recognises(record: Any) -> bool:
        return isinstance(record, dict) and "nbformat" in record and "cells" in record

    def record(self, record: dict[str, Any]) -> None:
        cells = list(_cells(record))
        given = _given(record, cells)
        if self.sink.takes_hand_ins:
            cells = self._handed_in(cells, given)
        built, gaps = _read_cells(cells)
        self.sink.note(gaps)
        self.sink.signers += (session.author for session in built.sessions.values())
        code = tuple(
            CodeCell(c.number, c.source, "" if c.has_run else "not run") for c in cells if c.is_code
        )
        numbers = {id: code[at].number for id, at in built.places.items()}
        sources = [result.cell.source for result in built.cells]
        for session in (session for session in built.sessions.values() if session.tree.thoughts):
            history = Log()
            history.extend((event for _, event in session.history.standing()), checked=True)
            begin, name = session.begin, self.sink.path.name
            document = Document(
                self.sink.new_id(), begin.title, history, session.strict, begin.gaps
            )
            tried = tuple(
                (step.result, roads.is_stale(step, sources[: built.places[id]], built))
                for id, step in session.what_ifs
            )
            origins = origins_of(session, numbers)
            lessons = given_in(origins, given or ())
            document = replace(document, notebook=name, what_ifs=tried, given=lessons)
            self.sink.whole(replace(document, origins=origins, code=code, ran=session.ran))

    def _handed_in(self, cells: list[_Cell], given: frozenset[int] | None) -> list[_Cell]:
        code, numbers = [cell for cell in cells if cell.is_code], given or ()
        seen = [Seen(c.source, bool(c.carried or c.raised), c.number in numbers) for c in code]
        counts = counting(seen, given is not None)
        pairs = zip(code, counts, strict=True)
        out = {c.number for c, counts in pairs if not counts and _is_ours(c.source)}
        self.sink.unrun += len(out.difference(numbers))
        kept = (cell for cell in cells if cell.number not in out)
        return [_its_verbs(c) if c.number in numbers and not c.carried else c for c in kept]


def _its_verbs(cell: _Cell) -> _Cell:
    """A lesson's unrun cell that begins a session counts for that, and not for its Python."""
    lines = [line for line, verb, _ in typed.verb_lines(cell.source) if verb in typed.BEGINNING]
    return replace(cell, source="\n".join(lines)) if lines and "current()" in cell.source else cell


def _is_ours(source: str) -> bool:
    return typed.would_add(source) or bool(typed.names_read(source)) or "current()" in source


def _given(notebook: Any, cells: list[_Cell]) -> frozenset[int] | None:
    """The cells that are as they were handed out, if it is a handout."""
    if (digests := _handed_out(notebook)) is None:
        return None
    return frozenset(cell.number for cell in cells if typed.digest_of(cell.source) in digests)


def _handed_out(notebook: Any) -> set[str] | None:
    listed = _at(notebook, "metadata", KEY, "given")
    return set(map(str, listed)) if isinstance(listed, list) else None


def handed_out_in(path: Path) -> set[str]:
    """The digests of the cells that a lesson came with, if the file is one."""
    with suppress(ThinkError):
        return _handed_out(parse_json(read_whole(path))) or set()
    return set()

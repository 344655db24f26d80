"""A what-if as a file of its own: a page, a spreadsheet, or JSON."""

import json
from pathlib import Path
from typing import Any

from markupsafe import Markup

from ..engine.errors import ThinkError
from ..engine.roads.analysis import Analysis, count
from ..engine.roads.result import FORMAT, Result
from ..engine.roads.words import alarms, notes, road_words
from ..render.roads import STYLE, beside, has_a_curve, table_of, whole_html
from . import stamps
from .sheets import as_csv
from .templates import filled, trusted

_MOST_ROWS = 2000
_MOST_BESIDE = 60


def as_data(result: Result) -> dict[str, Any]:
    analysis = Analysis(result)
    return {
        "format": FORMAT,
        "version": 1,
        "warnings": alarms(analysis),
        "claims": {
            claim.key: {"text": claim.text, "test": claim.test}
            | count(analysis.roads, claim.key)._asdict()
            for claim in result.claims
        },
        "questions": {q.key: {"text": q.text, "options": q.options} for q in result.questions},
        "notes": [*notes(analysis)],
        "roads": result.records(),
    }


def _as_rows(result: Result) -> list[list[object]]:
    """Where two columns would have one name, each says what it is."""
    names = {
        "picks": [question.key for question in result.questions],
        "claims": [claim.key for claim in result.claims],
        "values": [*result.show],
    }
    columns = [(part, name) for part, its in names.items() for name in its]
    taken = ["status", "error", *(name for _, name in columns)]
    head = (name if taken.count(name) == 1 else f"{part}.{name}" for part, name in columns)
    rows: list[list[object]] = [[*head, "status", "error"]]
    for record in result.records():
        cells = (record[part].get(name) for part, name in columns)
        flat = (("; ".join(c) or "(none)") if isinstance(c, list) else c for c in cells)
        rows.append([*flat, record["status"], record["error"]])
    return rows


def as_page(result: Result, notebook: str) -> str:
    analysis = Analysis(result)
    near = [change.road for change in analysis.changes] if result.kind != "chosen" else []
    return filled(
        "what_if.html",
        title=f"What if: {notebook}" if notebook else "What if",
        result=result,
        analysis=analysis,
        near=[(road_words(analysis, road), road) for road in near[:_MOST_BESIDE]],
        listed=_MOST_ROWS if has_a_curve(analysis) else 0,
        style=Markup(STYLE),
        **trusted(whole=whole_html, beside=beside, table=table_of),
    )


def check_name(path: Path, notebook: str, insist: str | None) -> None:
    """Before the roads run, so that no work is lost to a name that won't do."""
    if path.suffix.lower() not in (".html", ".csv", ".json"):
        raise ThinkError("A what-if is written as .html, .csv or .json. End the name with one.")
    if not path.parent.is_dir():
        raise ThinkError(f"There is no folder {path.parent}.", "io")
    if insist:
        stamps.guard(path, b"", _source(notebook), insist)


def _source(notebook: str) -> stamps.Source:
    """Not the same as its record's, so that neither replaces the other."""
    return stamps.Source.of(f"{notebook}\0what-if", "\0what-if")


def write(result: Result, notebook: str, path: Path, insist: str | None) -> None:
    check_name(path, notebook, insist)
    match path.suffix.lower():
        case ".csv":
            content = as_csv(_as_rows(result))
        case ".json":
            content = (json.dumps(as_data(result), indent=2) + "\n").encode()
        case _:
            content = as_page(result, notebook).encode(errors="replace")
    stamps.write(path, content, _source(notebook))

"""Puts a number on each proposal, or a row of them, from a table or a function."""

from collections.abc import Container, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from numbers import Real
from typing import Any, NamedTuple

from ..engine import events as ev
from ..engine.errors import ThinkError, quoted, suggest
from ..engine.marks import (
    Candidate,
    Progress,
    candidates_of,
    check_columns,
    evidence_text,
    marks_of,
    results_of,
    row_of,
)
from ..engine.nodes import Thought
from ..engine.numerals import figure
from ..engine.refs import Ref, as_text
from ..engine.steps import Score
from ..engine.text import summary
from ..storage.session_log import SessionLog
from .lookup import look_up


class Terms(NamedTuple):
    """Which columns count, and which way."""

    by: str | None = None
    lower: bool = False
    maximize: Iterable[str] = ()
    minimize: Iterable[str] = ()
    source_name: str = ""  # which says what a score measures, where no column does

    def as_step(self, ref: Ref | None) -> Score:
        criteria = tuple(
            ev.Criterion(evidence_text(name), lower)
            for names, lower in ((self.maximize, False), (self.minimize, True))
            for name in ([names] if isinstance(names, str) else () if names is None else names)
        )
        if criteria and self.lower and self.by is None:
            raise ThinkError("'lower' is for a single score. In a grid, minimize that column.")
        by = "" if self.by is None else evidence_text(self.by)
        return Score(
            ref=None if ref is None else as_text(ref), lower=self.lower, by=by, criteria=criteria
        )


def score(
    log: SessionLog,
    source: Any,
    ref: Ref | None,
    terms: Terms,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Thought:
    """Scores without holding the lock, so a slow function stalls nothing."""
    step = terms.as_step(ref)
    with log.lock:
        candidates = candidates_of(log.question_for(step))
    if not callable(source):
        marks = marks_of(candidates, _looked_up(source, step, candidates), step)
    elif step.by and not step.criteria:
        raise ThinkError("'by' names a column of a table, and this is a function. Leave it out.")
    else:
        marks = marks_of(candidates, results_of(source, candidates, executor, progress), step)
    if all(number is None for mark in marks for number in (mark.score, *mark.values)):
        why = next((mark.error for mark in marks if mark.error), "there are no finite numbers")
        raise ThinkError(f"No proposal got a score, so nothing has changed: {summary(why, 200)}")
    with log.lock:
        if candidates_of(log.question_for(step))[: len(marks)] != candidates:
            raise ThinkError("The proposals changed while they were being scored. Score again.")
        by = step.by or ("" if step.criteria else summary(terms.source_name, 40))
        outcome = log.take(replace(step, marks=marks, by=by))
        return outcome.thought or log.tree_here().thought(outcome.number or 0)


def _looked_up(source: Any, step: Score, candidates: Sequence[Candidate]) -> list[Any]:
    """What a function would have given for each."""
    options = [(c.label, c.text, c.ref) for c in candidates]
    found, key_column = look_up(source, options, step.by, [c.name for c in step.criteria])
    if step.criteria or not (step.by or hasattr(source, "columns")):
        return found
    rows = [row_of(each) for each in found if not isinstance(each, Exception)]
    if not all(rows):
        raise ThinkError("Not every row has columns. Give a DataFrame, or a dict of dicts.")
    by = step.by or _only_numbers(rows, key_column)
    check_columns(rows, [by])
    if not all(by in row for row in rows):
        raise ThinkError(f"Not every row has a column {quoted(by)}. Leave it out, or add it.")
    return [
        (row[by], _others(row, (by, key_column))) if (row := row_of(each)) else each
        for each in found
    ]


def _only_numbers(rows: Sequence[Mapping[str, Any]], key_column: str | None) -> str:
    """The one column that holds numbers."""
    numeric = dict.fromkeys(
        name
        for row in rows
        for name, value in row.items()
        if name != key_column and isinstance(value, Real) and not isinstance(value, bool)
    )
    if rows and len(numeric) != 1:
        raise ThinkError(f"Say which column to score by. {suggest('', numeric)}")
    return next(iter(numeric), "")


def _others(row: Mapping[str, Any], used: Container[str | None]) -> str:
    return ", ".join(
        f"{name} {figure(float(value)) if isinstance(value, float) else value}"
        for name, value in row.items()
        if name not in used
    )

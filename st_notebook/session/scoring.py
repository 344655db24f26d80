"""Puts a number on each proposal, or a row of them, from a table or a function."""

from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from heapq import nlargest
from math import isfinite
from numbers import Integral, Real
from typing import Any, NamedTuple, TypeVar

from ..engine import events as ev
from ..engine.errors import MAX_TEXT, ThinkError, quoted, suggest
from ..engine.nodes import Thought
from ..engine.numerals import figure
from ..engine.refs import Ref, as_text
from ..engine.steps import Score
from ..engine.text import checked, cut, summary
from ..storage.session_log import SessionLog
from .lookup import look_up

Progress = Callable[[int, int], None]
T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Candidate:
    """What a scoring function is given. It pickles, so it can go to another process."""

    ref: str
    label: str
    text: str


class Terms(NamedTuple):
    """Which columns count, and which way."""

    by: str | None = None
    lower: bool = False
    maximize: Iterable[str] = ()
    minimize: Iterable[str] = ()

    def as_step(self, ref: Ref | None) -> Score:
        criteria = tuple(
            ev.Criterion(_text(name), lower)
            for names, lower in ((self.maximize, False), (self.minimize, True))
            for name in ([names] if isinstance(names, str) else names or ())
        )
        if criteria and self.lower and self.by is None:
            raise ThinkError("'lower' is for a single score. In a grid, minimize that column.")
        by = "" if self.by is None else _text(self.by)
        return Score(
            ref=None if ref is None else as_text(ref), lower=self.lower, by=by, criteria=criteria
        )


def best(items: Iterable[T], value: Callable[[T], float], count: int) -> list[T]:
    """The highest `count`, best first. Ties keep their order. A beam and `--keep` both use it."""
    return nlargest(count, items, key=value)


def candidates_of(question: Thought) -> list[Candidate]:
    return [Candidate(p.ref, p.label, p.text) for p in question.proposals]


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
        marks = _marks(candidates, _looked_up(source, step, candidates), step)
    elif step.by and not step.criteria:
        raise ThinkError("'by' names a column of a table, and this is a function. Leave it out.")
    else:
        marks = _marks(candidates, _results(source, candidates, executor, progress), step)
    if all(number is None for mark in marks for number in (mark.score, *mark.values)):
        why = next((mark.error for mark in marks if mark.error), "there are no finite numbers")
        raise ThinkError(f"No proposal got a score, so nothing has changed: {summary(why, 200)}")
    with log.lock:
        if candidates_of(log.question_for(step))[: len(marks)] != candidates:
            raise ThinkError("The proposals changed while they were being scored. Score again.")
        outcome = log.take(replace(step, marks=marks))
        return outcome.thought or log.tree.thought(outcome.number or 0)


def marks_of(
    function: Callable[[Candidate], Any], candidates: Sequence[Candidate]
) -> tuple[ev.Mark, ...]:
    """A single score for each."""
    return _marks(candidates, _results(function, candidates), Score())


def _results(
    function: Callable[[Candidate], Any],
    candidates: Sequence[Candidate],
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> list[Any]:
    """What the function returns for each, or the exception that it raises."""
    futures = [executor.submit(function, c) for c in candidates] if executor else []
    calls = [f.result for f in futures] or [partial(function, c) for c in candidates]
    results: list[Any] = []
    try:
        for call in calls:
            if progress:
                progress(len(results), len(candidates))
            try:
                results.append(call())
            except Exception as error:  # the user's own code: a failure marks one proposal alone
                results.append(error)
    finally:
        for future in futures:
            future.cancel()
        if progress:
            progress(len(candidates), len(candidates))
    return results


def _looked_up(source: Any, step: Score, candidates: Sequence[Candidate]) -> list[Any]:
    """What a function would have given for each."""
    options = [(c.label, c.text, c.ref) for c in candidates]
    found, key_column = look_up(source, options, step.by, [c.name for c in step.criteria])
    if step.criteria or not (step.by or hasattr(source, "columns")):
        return found
    rows = [_row(each) for each in found if not isinstance(each, Exception)]
    if not all(rows):
        raise ThinkError("Not every row has columns. Give a DataFrame, or a dict of dicts.")
    by = step.by or _only_numbers(rows, key_column)
    _check_columns(rows, [by])
    if not all(by in row for row in rows):
        raise ThinkError(f"Not every row has a column {quoted(by)}. Leave it out, or add it.")
    return [
        (row[by], _others(row, (by, key_column))) if (row := _row(each)) else each for each in found
    ]


def _marks(
    candidates: Sequence[Candidate], results: Sequence[Any], step: Score
) -> tuple[ev.Mark, ...]:
    """Each mark names its proposal by text."""
    rows = [row for row in map(_row, results) if row]
    if rows and not step.criteria:
        names = summary(", ".join(rows[0]))
        raise ThinkError(
            f"That gives columns ({names}), not one score. For a grid, name those to maximize "
            "and minimize (in a magic, --max and --min)."
        )
    if rows:
        _check_columns(rows, filter(None, [step.by, *(c.name for c in step.criteria)]))
    return tuple(_mark(c.text, result, step) for c, result in zip(candidates, results, strict=True))


def _row(result: Any) -> dict[str, Any]:
    """Its columns, if it is a dict or a Series."""
    return {str(k): value for k, value in result.items()} if hasattr(result, "items") else {}


def _check_columns(rows: Sequence[Mapping[str, Any]], names: Iterable[str]) -> None:
    columns = dict.fromkeys(name for row in rows for name in row)
    for name in names:
        if rows and name not in columns:
            raise ThinkError(f"There is no column {quoted(name)}. {suggest(name, columns)}")
        if rows and all(isinstance(row.get(name), str) for row in rows):
            raise ThinkError(f"The column {quoted(name)} holds text, not numbers.")


def _mark(proposal: str, result: Any, step: Score) -> ev.Mark:
    if isinstance(result, Exception):
        kind = "" if isinstance(result, ThinkError) else f"{type(result).__name__}: "
        return ev.Mark(proposal, error=_text(f"{kind}{result}"))
    if step.criteria:
        if not (row := _row(result)):
            return ev.Mark(proposal, error=f"{quoted(result)} is not a dict of the grid's columns")
        values = tuple(_number(row.get(criterion.name)) for criterion in step.criteria)
        return ev.Mark(proposal, _number(row.get(step.by)) if step.by else None, values=values)
    is_pair = isinstance(result, tuple | list) and len(result) == 2
    value, evidence = result if is_pair else (result, None)
    if (number := _number(value)) is None:
        return ev.Mark(proposal, error=_text(f"{quoted(value)} is not a finite number"))
    return ev.Mark(proposal, number, "" if evidence is None else _text(evidence))


def _number(value: Any) -> float | None:
    """NaN, and whatever else is no finite number, leaves a gap."""
    with suppress(Exception):  # the value's own `__float__`
        if not isinstance(value, str) and isfinite(number := float(value)):
            return int(value) if isinstance(value, Integral) else number
    return None


def _text(value: object) -> str:
    return checked(cut(str(value), MAX_TEXT), "The evidence")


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

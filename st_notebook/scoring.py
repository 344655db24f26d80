"""Puts a number on each proposal, or a row of them, from a table or a function."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from heapq import nlargest
from itertools import islice
from math import isfinite
from numbers import Real
from typing import Any, NamedTuple, TypeVar

from .engine import events as ev
from .engine.errors import MAX_TEXT, ThinkError, completion, nearest, quoted, suggest
from .engine.nodes import Thought
from .engine.refs import Ref, as_text
from .engine.steps import Score
from .engine.text import checked, cut, figure, summary
from .ledger import Ledger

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
    ledger: Ledger,
    source: Any,
    ref: Ref | None,
    terms: Terms,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Thought:
    """Scores without holding the lock, so a slow function stalls nothing."""
    step = terms.as_step(ref)
    with ledger.lock:
        candidates = candidates_of(ledger.question_for(step))
    if not callable(source):
        source, executor, progress = _lookup(source, step, candidates), None, None
    elif step.by and not step.criteria:
        raise ThinkError("'by' names a column of a table, and this is a function. Leave it out.")
    marks = marks_of(source, candidates, executor, progress, step)
    with ledger.lock:
        if candidates_of(ledger.question_for(step))[: len(marks)] != candidates:
            raise ThinkError("The proposals changed while they were being scored. Score again.")
        outcome = ledger.take(replace(step, marks=marks))
        return outcome.thought or ledger.tree.thought(outcome.number or 0)


def marks_of(
    function: Callable[[Candidate], Any],
    candidates: Sequence[Candidate],
    executor: Executor | None = None,
    progress: Progress | None = None,
    step: Score | None = None,
) -> tuple[ev.Mark, ...]:
    """Each mark names its proposal by text."""
    futures = [executor.submit(function, c) for c in candidates] if executor else []
    results = [f.result for f in futures] or [partial(function, c) for c in candidates]
    marks: list[ev.Mark] = []
    try:
        for candidate, result in zip(candidates, results, strict=True):
            if progress:
                progress(len(marks), len(candidates))
            marks.append(_mark(candidate.text, result, step or Score()))
    finally:
        for future in futures:
            future.cancel()
        if progress:
            progress(len(candidates), len(candidates))
    return tuple(marks)


def _mark(proposal: str, result: Callable[[], Any], step: Score) -> ev.Mark:
    try:
        value = result()
        if step.criteria:
            return _grid_mark(proposal, value, step)
        value, evidence = value if isinstance(value, tuple | list) else (value, "")
        if isinstance(value, str | None) or not isfinite(number := float(value)):
            raise ThinkError(f"{quoted(value)} is not a finite number")
        return ev.Mark(proposal, number, _text("" if evidence is None else evidence))
    except ThinkError as error:
        return ev.Mark(proposal, error=_text(error))
    except Exception as error:  # the user's own code: any failure marks this proposal alone
        return ev.Mark(proposal, error=_text(f"{type(error).__name__}: {error}"))


def _grid_mark(proposal: str, row: Any, step: Score) -> ev.Mark:
    if not hasattr(row, "items"):
        raise ThinkError(f"{quoted(row)} is not a dict of the grid's columns")
    cells = {str(name): value for name, value in row.items()}
    values = tuple(_number(cells.get(criterion.name)) for criterion in step.criteria)
    return ev.Mark(proposal, _number(cells.get(step.by)) if step.by else None, values=values)


def _number(value: Any) -> float | None:
    """NaN, and whatever else is no finite number, leaves a gap."""
    with suppress(TypeError, ValueError, OverflowError):
        if not isinstance(value, str) and isfinite(number := float(value)):
            return number
    return None


def _text(value: object) -> str:
    return checked(cut(str(value), MAX_TEXT), "The evidence")


def _lookup(
    source: Any, step: Score, candidates: Sequence[Candidate]
) -> Callable[[Candidate], Any]:
    rows: dict[str, list[Any]] = {}
    for key, value in _rows(source, step, candidates):
        rows.setdefault(_key(key), []).append(value)

    def matches(candidate: Candidate) -> list[Any]:
        keys = (candidate.label, candidate.text, candidate.ref)
        return next((rows[key] for key in map(_key, keys) if key in rows), [])

    def value_of(candidate: Candidate) -> Any:
        if len(found := matches(candidate)) != 1:
            label = _key(candidate.label)
            near = None if found else completion(label, rows) or nearest(label, islice(rows, 1000))
            raise ThinkError(
                f"{len(found) or 'no'} rows are labelled {quoted(candidate.label)}"
                + f"; the nearest is {quoted(near)}" * bool(near)
            )
        return found[0]

    if not any(map(matches, candidates)):
        labels = summary(", ".join(candidate.label for candidate in candidates))
        raise ThinkError(f"No key matches a proposal's label. Key the scores by: {labels}.")
    return value_of


def _key(key: object) -> str:
    return " ".join(str(key).split()).casefold()


def _rows(source: Any, step: Score, candidates: Sequence[Candidate]) -> list[tuple[Any, Any]]:
    """Each key, with what a function would have returned for it."""
    by = step.by
    if hasattr(source, "columns"):
        table = _frame_rows(source, {_key(candidate.label) for candidate in candidates})
        if not (by or step.criteria):
            by = _only_numbers(table)
    elif not hasattr(source, "items"):
        raise ThinkError(
            f"Scores come from a dict, Series, DataFrame or function, not {type(source).__name__}."
        )
    elif not (by or step.criteria):
        return list(source.items())
    elif all(isinstance(row, Mapping) for _, row in source.items()):
        table = [(key, {str(k): v for k, v in row.items()}) for key, row in source.items()]
    else:
        raise ThinkError("Not every row has columns. Give a DataFrame, or a dict of dicts.")
    columns = dict.fromkeys(name for _, row in table for name in row)
    for name in [by] * bool(by) + [criterion.name for criterion in step.criteria]:
        if table and name not in columns:
            raise ThinkError(f"There is no column {quoted(name)}. {suggest(name, columns)}")
        if table and step.criteria and all(isinstance(row.get(name), str) for _, row in table):
            raise ThinkError(f"The column {quoted(name)} holds text, not numbers.")
    if step.criteria:
        return list(table)
    if not all(by in row for _, row in table):
        raise ThinkError(f"Not every row has a column {quoted(by)}. Leave it out, or add it.")
    return [(key, (row[by], _others(row, by))) for key, row in table]


def _frame_rows(frame: Any, labels: set[str]) -> list[tuple[Any, dict[str, Any]]]:
    """By its index or, if that holds no label, by the first column that does."""
    is_pandas = hasattr(frame, "index")
    records = frame.to_dict("records") if is_pandas else frame.to_dicts()
    rows = [{str(name): value for name, value in record.items()} for record in records]
    keys = list(frame.index) if is_pandas else [None] * len(rows)
    if not labels.intersection(map(_key, keys)):
        holders = (
            c for c in map(str, frame.columns) if any(_key(row[c]) in labels for row in rows)
        )
        if (holder := next(holders, None)) is not None:
            keys = [row.pop(holder) for row in rows]
    return list(zip(keys, rows, strict=True))


def _only_numbers(table: list[tuple[Any, dict[str, Any]]]) -> str:
    """The one column that holds numbers."""
    numeric = dict.fromkeys(
        name
        for _, row in table
        for name, value in row.items()
        if isinstance(value, Real) and not isinstance(value, bool)
    )
    if len(numeric) != 1:
        raise ThinkError(f"Say which column to score by. {suggest('', numeric)}")
    return next(iter(numeric))


def _others(row: Mapping[Any, Any], column: Any) -> str:
    return ", ".join(
        f"{key} {figure(value) if isinstance(value, float) else value}"
        for key, value in row.items()
        if key != column
    )

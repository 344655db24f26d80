"""Puts a number on each proposal, from a table or a function."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from math import isfinite
from typing import Any

from .engine import events as ev
from .engine.errors import MAX_TEXT, ThinkError, completion, nearest, quoted, suggest
from .engine.nodes import Thought
from .engine.refs import Ref, as_text
from .engine.steps import Score
from .engine.text import checked, cut, figure, summary
from .ledger import Ledger

Progress = Callable[[int, int], None]


@dataclass(frozen=True, slots=True)
class Candidate:
    """What a scoring function is given. It pickles, so it can go to another process."""

    ref: str
    label: str
    text: str


def candidates_of(question: Thought) -> list[Candidate]:
    return [Candidate(p.ref, p.label, p.text) for p in question.proposals]


def score(
    ledger: Ledger,
    source: Any,
    ref: Ref | None = None,
    by: str | None = None,
    lower: bool = False,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> Thought:
    """Scores without holding the lock, so a slow function stalls nothing."""
    step = Score(
        ref=None if ref is None else as_text(ref), lower=lower, by="" if by is None else _text(by)
    )
    with ledger.lock:
        candidates = candidates_of(ledger.question_for(step))
    if not callable(source):
        source, executor, progress = _lookup(source, by, candidates), None, None
    elif by is not None:
        raise ThinkError("'by' names a column of a table, and this is a function. Leave it out.")
    marks = marks_of(source, candidates, executor, progress)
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
) -> tuple[ev.Mark, ...]:
    """Each mark names its proposal by text."""
    futures = [executor.submit(function, c) for c in candidates] if executor else []
    results = [f.result for f in futures] or [partial(function, c) for c in candidates]
    marks: list[ev.Mark] = []
    try:
        for candidate, result in zip(candidates, results, strict=True):
            if progress:
                progress(len(marks), len(candidates))
            marks.append(_mark(candidate.text, result))
    finally:
        for future in futures:
            future.cancel()
        if progress:
            progress(len(candidates), len(candidates))
    return tuple(marks)


def _mark(proposal: str, result: Callable[[], Any]) -> ev.Mark:
    try:
        value = result()
        value, evidence = value if isinstance(value, tuple | list) else (value, "")
        if isinstance(value, str | None) or not isfinite(number := float(value)):
            raise ThinkError(f"{quoted(value)} is not a finite number")
        return ev.Mark(proposal, number, _text("" if evidence is None else evidence))
    except ThinkError as error:
        return ev.Mark(proposal, error=_text(error))
    except Exception as error:  # the user's own code: any failure marks this proposal alone
        return ev.Mark(proposal, error=_text(f"{type(error).__name__}: {error}"))


def _text(value: object) -> str:
    return checked(cut(str(value), MAX_TEXT), "The evidence")


def _lookup(
    source: Any, by: str | None, candidates: Sequence[Candidate]
) -> Callable[[Candidate], Any]:
    rows: dict[str, list[Any]] = {}
    for key, value in _rows(source, by, candidates):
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


def _rows(
    source: Any, by: str | None, candidates: Sequence[Candidate]
) -> Iterable[tuple[Any, Any]]:
    if hasattr(source, "columns") and hasattr(source, "index"):
        return _frame_rows(source, by, {_key(candidate.label) for candidate in candidates})
    if not hasattr(source, "items"):
        raise ThinkError(
            f"Scores come from a dict, Series, DataFrame or function, not {type(source).__name__}."
        )
    if by is None:
        return list(source.items())
    if not all(isinstance(row, Mapping) and by in row for _, row in source.items()):
        raise ThinkError(f"Not every row has a column {quoted(by)}. Leave it out, or add it.")
    return [(key, (row[by], _others(row, by))) for key, row in source.items()]


def _frame_rows(frame: Any, by: str | None, labels: set[str]) -> Iterable[tuple[Any, Any]]:
    if not labels.intersection(map(_key, frame.index)):
        holders = (c for c in frame.columns if labels.intersection(map(_key, frame[c])))
        if (holder := next(holders, None)) is not None:
            frame = frame.set_index(holder)
    columns = {str(column): column for column in frame.columns}
    numeric = [str(column) for column in frame.select_dtypes("number").columns]
    if by is None and len(numeric) != 1:
        raise ThinkError(f"Say which column to score by. {suggest('', numeric)}")
    name = numeric[0] if by is None else str(by)
    if name not in columns:
        raise ThinkError(f"There is no column {quoted(name)}. {suggest(name, columns)}")
    column = columns[name]
    rows = zip(frame.index, frame.to_dict("records"), strict=True)
    return [(key, (row[column], _others(row, column))) for key, row in rows]


def _others(row: Mapping[Any, Any], column: Any) -> str:
    return ", ".join(
        f"{key} {figure(value) if isinstance(value, float) else value}"
        for key, value in row.items()
        if key != column
    )

"""What a scoring function gives for each proposal, as the marks that an event holds."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from math import isfinite
from numbers import Integral
from typing import Any

from . import events as ev
from .errors import MAX_TEXT, ThinkError, quoted, suggest
from .nodes import Thought
from .steps import Score
from .text import checked, cut, summary

Progress = Callable[[int, int], None]


@dataclass(frozen=True, slots=True)
class Candidate:
    """What a scoring function is given. It pickles, so it can go to another process."""

    ref: str
    label: str
    text: str


def candidates_of(question: Thought) -> list[Candidate]:
    return [Candidate(p.ref, p.label, p.text) for p in question.proposals]


def results_of(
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


def marks_of(
    candidates: Sequence[Candidate], results: Sequence[Any], step: Score
) -> tuple[ev.Mark, ...]:
    """Each mark names its proposal by text."""
    rows = [row for row in map(row_of, results) if row]
    if rows and not step.criteria:
        names = summary(", ".join(rows[0]))
        raise ThinkError(
            f"That gives columns ({names}), not one score. For a grid, name those to maximize "
            "and minimize (in a magic, --max and --min)."
        )
    if rows:
        check_columns(rows, filter(None, [step.by, *(c.name for c in step.criteria)]))
    return tuple(_mark(c.text, result, step) for c, result in zip(candidates, results, strict=True))


def row_of(result: Any) -> dict[str, Any]:
    """Its columns, if it is a dict or a Series."""
    return {str(k): value for k, value in result.items()} if hasattr(result, "items") else {}


def check_columns(rows: Sequence[Mapping[str, Any]], names: Iterable[str]) -> None:
    columns = dict.fromkeys(name for row in rows for name in row)
    for name in names:
        if rows and name not in columns:
            raise ThinkError(f"There is no column {quoted(name)}. {suggest(name, columns)}")
        if rows and all(isinstance(row.get(name), str) for row in rows):
            raise ThinkError(f"The column {quoted(name)} holds text, not numbers.")


def _mark(proposal: str, result: Any, step: Score) -> ev.Mark:
    if isinstance(result, Exception):
        kind = "" if isinstance(result, ThinkError) else f"{type(result).__name__}: "
        return ev.Mark(proposal, error=evidence_text(f"{kind}{result}"))
    if step.criteria:
        if not (row := row_of(result)):
            return ev.Mark(proposal, error=f"{quoted(result)} is not a dict of the grid's columns")
        values = tuple(_number(row.get(criterion.name)) for criterion in step.criteria)
        return ev.Mark(proposal, _number(row.get(step.by)) if step.by else None, values=values)
    is_pair = isinstance(result, tuple | list) and len(result) == 2
    value, evidence = result if is_pair else (result, None)
    if (number := _number(value)) is None:
        return ev.Mark(proposal, error=evidence_text(f"{quoted(value)} is not a finite number"))
    return ev.Mark(proposal, number, "" if evidence is None else evidence_text(evidence))


def _number(value: Any) -> float | None:
    """NaN, and whatever else is no finite number, leaves a gap."""
    with suppress(Exception):  # the value's own `__float__`
        if not isinstance(value, str) and isfinite(number := float(value)):
            return int(value) if isinstance(value, Integral) else number
    return None


def evidence_text(value: object) -> str:
    return checked(cut(str(value), MAX_TEXT), "The evidence")

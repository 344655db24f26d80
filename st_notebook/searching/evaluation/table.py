"""The records of the trials, and each solver's rate with its interval."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import NormalDist, fmean
from typing import Any

from ...engine.errors import ThinkError, quoted
from ...session.api import Session
from ..found import Found
from . import report
from .trials import Trial, session_from

_Z = NormalDist().inv_cdf(0.975)


@dataclass(slots=True)
class Row:
    problem: Any
    solver: str
    trial: Trial | None = None  # until it has been tried
    tree: Found | Session | str | Path | None = None
    file: Path | None = None


class Results:
    """All of the public `Table` but its menu of trees, which needs a notebook."""

    def __init__(self, rows: Sequence[Row], kept: int = 0) -> None:
        self._kept = kept
        self._rows = [row for row in rows if row.trial]
        self.untried = len(rows) - len(self._rows)
        self.records = [_record(row.problem, row.trial) for row in rows if row.trial]
        by_solver: dict[str, list[dict[str, Any]]] = {}
        for record in self.records:
            by_solver.setdefault(record["solver"], []).append(record)
        self.summary = [_summed(solver, records) for solver, records in by_solver.items()]

    def session(self, row: int) -> Session:
        """The tree behind `records[row]`."""
        if not (hasattr(row, "__index__") and -len(self._rows) <= row < len(self._rows)):
            raise ThinkError(f"There is no row {quoted(row)}. There are {len(self._rows):,}.")
        if (tree := self._rows[row].tree) is None:
            raise ThinkError(f"Row {row} has no tree: its solver gave a plain answer, or failed.")
        return session_from(tree)

    def __repr__(self) -> str:
        return report.as_text(self.summary, self._notes())

    def _repr_html_(self) -> str:
        return report.as_html(self.summary, self._notes())

    def _notes(self) -> list[str]:
        notes = []
        if self.untried:
            notes.append(f"Interrupted: {self.untried:,} trials have not run.")
        if unmarked := sum(record["correct"] is None for record in self.records):
            notes.append(f"{unmarked:,} could not be marked, and count as neither right nor wrong.")
        if self._kept:
            notes.append(f"{self._kept:,} of these came from the folder, and were not run again.")
        if old := sum(row.trial.version == 1 for row in self._rows if row.trial):
            notes.append(f"{old:,} are from version 0.1, which knew a solver only by its name.")
        errors = {r["solver"]: r["error"] for r in reversed(self.records) if r["error"]}
        return notes + [f"The first error of {solver}: {error}" for solver, error in errors.items()]


def _record(problem: Any, trial: Trial) -> dict[str, Any]:
    names = ("solver", "correct", "expansions", "tokens", "seconds", "answer")
    fields = {name: getattr(trial, name) for name in names}
    return {"problem": problem, **fields, "error": trial.error or None}


def _summed(solver: str, records: list[dict[str, Any]]) -> dict[str, Any]:
    marked = [record for record in records if record["correct"] is not None]
    right, count = sum(record["correct"] for record in marked), len(marked)
    rates: dict[str, float | None] = dict.fromkeys(("rate", "low", "high"))
    if count:
        rates = dict(zip(rates, (right / count, *wilson(right, count)), strict=True))
    means = {}
    for name in ("expansions", "tokens", "seconds"):
        known = [record[name] for record in marked if record[name] is not None]
        means[name] = fmean(known) if known else None
    errors = sum(bool(record["error"]) for record in records)
    return {
        "solver": solver,
        "problems": count,
        "correct": right,
        **rates,
        **means,
        "errors": errors,
    }


def wilson(right: int, count: int) -> tuple[float, float]:
    """Wilson's 95% interval, which still means something at none right or all."""
    centre = (right + _Z**2 / 2) / (count + _Z**2)
    half = _Z * (right * (count - right) / count + _Z**2 / 4) ** 0.5 / (count + _Z**2)
    return (centre - half if right else 0.0), (centre + half if right < count else 1.0)

"""Tries a review's fork: its first option must give the numbers of the code as it stands."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import compress

from ..engine.errors import ThinkError
from ..engine.roads.words import told_apart
from ..engine.text import plural
from ..files.keys import is_secret
from ..page.forking import Fork, OptionTrial, Trial, gives_numbers
from .channel import Message
from .gathering import Gathering
from .job import Cell, Job
from .running import Supervised
from .wants import Want

State = Mapping[str, str]  # `notebook/numbers.py` makes it
IsStopped = Callable[[], bool]
_MOVES_SHOWN = 3
_DECIMAL = re.compile(r"-?[\d.]{1,20}(e[-+]\d+)?")
_SCALAR = re.compile(rf"{_DECIMAL.pattern}|True|False|nan")


class Verifier:
    """For one state of the notebook and its files, since it keeps today's numbers."""

    def __init__(self, job: Job, environment: Mapping[str, str]) -> None:
        self._all = job.cells
        self._needed = gives_numbers([cell.source for cell in job.cells])
        self._job = replace(job, cells=[*compress(job.cells, self._needed)], tells_numbers=True)
        self._environment = {n: v for n, v in environment.items() if not is_secret(n, v)}
        self._today: State | None = None

    def trial(self, name: str, fork: Fork, is_stopped: IsStopped) -> Trial:
        """`fork.cell` counts among the job's cells."""
        today = self._today = self._today or self._as_it_stands(is_stopped)
        cells, old, at = [*self._job.cells], self._all[fork.cell], sum(self._needed[: fork.cell])
        new = (Cell(old.number, f"{name}-{n}", its) for n, its in enumerate(fork.new_cells))
        cells[at : at + 1] = [*new, old._replace(source=fork.source)]
        job = replace(self._job, cells=cells)
        wants = [Want({name: (label,)}, "stay") for label in fork.labels]
        ends = self._ends(job, wants, is_stopped)
        by_label = {end["picks"][name][0]: end for end in reversed(ends) if name in end["picks"]}
        if not (first := by_label.get(fork.labels[0])):
            return Trial("That line never runs, so it decides nothing.")
        if error := _error(job, first):
            return Trial(f"With its first option, the notebook fails. {error}")
        differing = _differing(today, first["numbers"])
        unsteady = _differing(today, self._as_it_stands(is_stopped)) if differing else []
        if differing := [key for key in differing if key not in unsteady]:
            moves = _moves(today, first["numbers"], differing)
            return Trial(f"Its first option doesn't give today's numbers: {moves}.")
        steady = {key: value for key, value in today.items() if key not in unsteady}
        if not steady:
            return Trial("No number is the same in two plain runs, so nothing can be compared.")
        said = f"Gives today's numbers ({plural(len(steady), 'value')} compared)"
        said += f", but for {', '.join(unsteady[:4])}, which vary by run" if unsteady else ""
        others = (_other(job, label, by_label.get(label), steady) for label in fork.labels[1:])
        options = (OptionTrial(fork.labels[0], True, f"{said}."), *others)
        works = any(option.has_run for option in options[1:])
        moved = (k for end in ends for k in _moved(steady, end.get("numbers", {})))
        return Trial("" if works else "No other option runs.", options, (*dict.fromkeys(moved),))

    def _as_it_stands(self, is_stopped: IsStopped) -> State:
        (end, *_) = self._ends(self._job, [Want({}, "stay")], is_stopped)
        if error := _error(self._job, end):
            raise ThinkError(f"As it stands, with no keys or network, the notebook fails. {error}")
        return dict(end["numbers"])

    def _ends(self, job: Job, wants: Sequence[Want], is_stopped: IsStopped) -> list[Message]:
        with closing(Supervised(job, self._environment)) as supervised:
            return supervised.ends(wants, is_stopped)


def _other(job: Job, label: str, end: Message | None, today: State) -> OptionTrial:
    if end is None or (error := _error(job, end)):
        return OptionTrial(label, False, error if end else "It was not reached.")
    moves = _moves(today, end["numbers"], _differing(today, end["numbers"]))
    return OptionTrial(
        label, True, f"Runs: {moves}." if moves else "Runs, with no change in those."
    )


def _error(job: Job, end: Message) -> str:
    error = Gathering(job).error_in(end)
    return f"{error}{': ' + end['message'] if end.get('message') else ''}" if error else ""


def _differing(was: State, now: State) -> list[str]:
    return [key for key, value in was.items() if now.get(key) != value]


def _moves(was: State, now: State, keys: Sequence[str]) -> str:
    numbers = _moved({key: was[key] for key in keys}, now)
    said = [f"{key} {' → '.join(_short(was[key], now[key]))}" for key in numbers]
    others = [key for key in reversed(keys) if key not in numbers][:_MOVES_SHOWN]
    return "; ".join(said) or (f"it changes {', '.join(others)}" if others else "")


def _moved(was: State, now: State) -> list[str]:
    """The latest numbers first, since results come last."""
    keys = reversed(_differing(was, now))
    return [key for key in keys if _SCALAR.fullmatch(was[key]) and key in now][:_MOVES_SHOWN]


def _short(was: str, now: str) -> tuple[str, str]:
    if all(map(_DECIMAL.fullmatch, (was, now))):
        return told_apart(float(was), float(now))
    return was[:20], now[:20]

"""What a what-if is to run. It goes to the supervisor and the workers as JSON."""

import pickle
from base64 import b64decode, b64encode
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from math import isfinite
from typing import Any, NamedTuple

from ..engine.errors import ThinkError, quoted
from ..engine.roads.result import MOST_ROADS, Kind
from ..engine.steps import Try
from ..engine.text import checked
from ..page.saved import Saved
from ..page.steps import Begin

TIMEOUT = 600
VARIABLES = "variables"  # a test's, pickled in the supervisor's folder
_MOST_WORKERS = 1024


class Cell(NamedTuple):
    number: int  # as a message names it
    id: str | None
    source: str
    may_fail: bool = False  # it has the tag that lets Run All go on


@dataclass(frozen=True, slots=True, kw_only=True)
class Asked:
    """The flags."""

    refs: Sequence[str] = ()
    all: bool = False
    sample: int | None = None
    over: Sequence[str] = ()
    show: Sequence[str] = ()
    workers: int | None = None
    timeout: float = TIMEOUT
    network: bool = False
    unconfined: bool = False
    only_own: bool = False  # for `check --run`

    def __post_init__(self) -> None:
        if bool(self.refs) + self.all + (self.sample is not None) > 1:
            raise ThinkError("Give just one of these: some picks, --all, or --sample N.")
        if self.refs and self.over:
            raise ThinkError("With picks named, nothing else varies. Leave out --over.")
        for name, most in (("sample", MOST_ROADS), ("workers", _MOST_WORKERS)):
            given = getattr(self, name)
            if given is not None and not (type(given) is int and 1 <= given <= most):
                raise ThinkError(
                    f"--{name} takes a whole number from 1 to {most:,}, not {quoted(given)}.",
                    "limit",
                )
        seconds = self.timeout
        if not (isinstance(seconds, int | float) and isfinite(seconds) and seconds > 0):
            raise ThinkError(f"--timeout takes seconds, above 0, not {quoted(seconds)}.")
        for expression in self.show:
            try:
                compile(checked(expression, "--show").strip(), "--show", "eval")
            except (SyntaxError, ValueError):
                raise ThinkError(
                    f"--show {quoted(expression)} is no Python expression. Quote one with spaces."
                ) from None

    @property
    def kind(self) -> Kind:
        if self.only_own or self.refs:
            return "own" if self.only_own else "chosen"
        return "all" if self.all else "sample" if self.sample else "single"


@dataclass(frozen=True, slots=True, kw_only=True)
class Job:
    cells: Sequence[Cell]
    folder: str  # where its kernel starts
    asked: Asked
    notebook: str = ""
    memory: str = ""  # `remembered`
    python: Sequence[str] = ()  # the command, if the notebook's kernel is not this Python
    tells_numbers: bool = False  # at each road's end, for a review
    is_a_test: bool = False  # then its one cell is a model's, and runs sealed in an empty folder

    @classmethod
    def of(cls, data: dict[str, Any]) -> "Job":
        cells = [Cell(*cell) for cell in data["cells"]]
        return replace(cls(**data), cells=cells, asked=Asked(**data["asked"]))


def remembered(outputs: Iterable[Saved]) -> str:
    """What Run All would find in the store and the file: clicks, answers, sights and results."""
    kept = (
        replace(saved, steps=tuple(p for p in saved.steps if isinstance(p.step, Begin | Try)))
        for saved in outputs
    )
    return b64encode(pickle.dumps([*kept])).decode()  # which spares each worker pydantic's import


def recalled(memory: str) -> list[Saved]:
    return list(pickle.loads(b64decode(memory))) if memory else []

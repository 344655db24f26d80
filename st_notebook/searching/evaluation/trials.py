"""One solver on one problem: what a worker sends back, and what is kept of it."""

import time
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from contextvars import copy_context
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from ...engine import events as ev
from ...engine.codec import parse_json
from ...engine.text import cut, mended, summary
from ...files import session_json
from ...files.disk import read_whole
from ...model import Run
from ...model.exchange import OutageError
from ...model.run import error_of, work_of
from ...model.sampling import Meter, metered
from ...session.api import Session, log_of, session_of
from ...storage.session_log import SessionLog
from ..found import Found, passes_interrupts


@dataclass(frozen=True, slots=True, kw_only=True)
class Trial(ev.Record):
    """This is also the format of its file. Its tree, if it has one, is session JSON beside that."""

    format: Literal["st-notebook-trial"] = "st-notebook-trial"
    version: Literal[1, 2] = 2  # from 2, the code that its file is named for is what ran
    solver: str
    problem: str  # its start, for a person who reads the folder
    answer: str = ""
    correct: bool | None = False  # None where it could not be marked
    expansions: int | None = None
    tokens: int = 0
    seconds: float = 0
    error: str = ""


@dataclass(slots=True)
class Attempt:
    """What a solver gave, before it is marked. It pickles, if its answer does."""

    answer: Any = None
    solved: bool | None = None  # None where only `correct` could say
    expansions: int | None = None
    tokens: int = 0
    seconds: float = 0
    error: str = ""
    tree: Found | Session | str | None = field(default=None, repr=False)
    counts: bool = True  # not if the error was an executor's or a provider's

    def __reduce__(self) -> tuple[Any, ...]:
        costs, tree = (self.expansions, self.tokens, self.seconds), self.tree_as_json()
        return Attempt, (self.answer, self.solved, *costs, self.error, tree, self.counts)

    def tree_as_json(self) -> str | None:
        if isinstance(self.tree, str | None):
            return self.tree
        log = log_of(self.tree.session if isinstance(self.tree, Found) else self.tree)
        with log.lock:
            return session_json.dumps(log.document, indent=None)


def attempt(solver: Callable[[Any], Any], problem: Any) -> Attempt:
    """Runs in a worker. A solver's failure is a result like any other."""
    began = time.monotonic()
    with metered(Meter()) as meter:
        try:
            made = _read(copy_context().run(_solve, solver, problem))
        except (Exception, SystemExit) as error:  # the user's own code
            tree = getattr(error, "found", None)
            made = Attempt(error=in_words(error), tree=tree, counts=_is_the_solvers(error))
    return replace(made, tokens=meter.tokens, seconds=time.monotonic() - began)


def _solve(solver: Callable[[Any], Any], problem: Any) -> Any:
    passes_interrupts.set(True)  # or a search that was cut short would count as finished
    return solver(problem)


def _is_the_solvers(error: BaseException | None) -> bool:
    """A pool that the solver uses may have been broken by another trial."""
    return not isinstance(error, BrokenExecutor | OutageError)


def in_words(error: BaseException) -> str:
    return summary(mended(f"{type(error).__name__}: {error}"), 500)


def _read(result: Any) -> Attempt:
    if isinstance(result, Found):
        return Attempt(result.answer, result.solved, result.expansions, tree=result)
    if not isinstance(result, Run):
        return Attempt(result, result if isinstance(result, bool) else None)
    session = session_of(work_of(result.wait()).log)
    if result.state == "done":
        return Attempt(session.thoughts[-1].text, True, tree=session)
    error = "" if result.state == "blocked" else result.message
    return Attempt("", False, error=error, tree=session, counts=_is_the_solvers(error_of(result)))


def session_from(tree: Found | Session | str | Path) -> Session:
    if isinstance(tree, str | Path):
        data = parse_json(read_whole(tree) if isinstance(tree, Path) else tree.encode())
        return session_of(SessionLog.of(session_json.from_data(data)))
    return tree.session if isinstance(tree, Found) else tree


def text_of(value: Any, length: int) -> str:
    return mended(cut(str(value), length))

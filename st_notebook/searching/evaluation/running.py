"""The work of `evaluate`: which trials to run, where, and what came of each."""

from collections.abc import Callable, Generator, Iterable, Mapping
from concurrent.futures import Executor
from contextlib import closing, nullcontext, suppress
from functools import partial
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

from ...engine.errors import MAX_TEXT, ThinkError, quoted
from ...files.progress import progress_bar
from ..workers import CrashError, Workers
from . import trials
from .folder import keep, opened
from .table import Row
from .trials import Attempt, Trial

MAX_TRIALS = 1_000_000
Solver = Callable[[Any], Any]
Attempts = Generator[tuple[Row, Attempt], None, None]
Marker = Callable[[Any, Any], object]


def run_trials(
    problems: Iterable[Any],
    solvers: Mapping[str, Solver],
    correct: Marker | None,
    folder: str | PathLike[str] | None,
    executor: Executor | None,
) -> tuple[list[Row], int]:
    """A row for each problem and solver, and how many of them came from the folder."""
    if not (isinstance(solvers, Mapping) and solvers and all(map(callable, solvers.values()))):
        raise ThinkError('Give the solvers by name, as in {"greedy": solve_greedily}.')
    if not (correct is None or callable(correct)):
        raise ThinkError(f"correct must be a function, not {quoted(correct)}.")
    named = {str(name): solver for name, solver in solvers.items()}
    listed = _listed(problems, MAX_TRIALS // len(named))
    rows = [Row(problem, solver) for problem in listed for solver in named]
    with (
        nullcontext() if folder is None else opened(Path(folder).expanduser(), rows, named, correct)
    ):
        due = [row for row in rows if row.trial is None]
        kept = len(rows) - len(due)
        with progress_bar("Evaluating") as progress, suppress(KeyboardInterrupt):
            progress(kept, len(rows))
            with closing(_attempts(due, named, executor)) as attempts:
                for done, (row, made) in enumerate(attempts, kept + 1):
                    _record(row, made, correct)
                    progress(done, len(rows))
    return rows, kept


def _listed(problems: Any, most: int) -> list[Any]:
    if hasattr(problems, "columns"):  # a DataFrame, which would give only its columns' names
        return list(
            problems.to_dicts() if hasattr(problems, "to_dicts") else problems.to_dict("records")
        )
    if isinstance(problems, str | bytes) or not isinstance(problems, Iterable):
        raise ThinkError(f"Give the problems as a list, not {quoted(problems)}.")
    if len(listed := list(islice(problems, most + 1))) > most:
        raise ThinkError(f"That makes more than {MAX_TRIALS:,} trials, which is the limit.")
    return listed


def _attempts(rows: list[Row], solvers: Mapping[str, Solver], executor: Any) -> Attempts:
    calls = [partial(trials.attempt, solvers[row.solver], row.problem) for row in rows]
    if executor is None:
        yield from ((row, call()) for row, call in zip(rows, calls, strict=True))
        return
    with closing(Workers(executor, fresh=True)) as workers, closing(workers.run(calls)) as finished:
        for at, result in finished:
            try:
                made = result()
            except CrashError as error:
                made = Attempt(error=str(error))
            except Exception as error:  # the executor's, since `attempt` catches the solver's
                made = Attempt(error=trials.in_words(error), counts=False)
            yield rows[at], made


def _mark(problem: Any, made: Attempt, correct: Marker | None) -> tuple[bool | None, str]:
    """Whether it is right, or None if that is not known; and any error."""
    if made.error:
        return False if made.counts else None, made.error
    if correct is None and made.solved is None:
        return None, "This is a plain answer. Give correct= to mark it."
    try:
        return bool(correct(problem, made.answer) if correct else made.solved), ""
    except Exception as error:  # the user's own code, which may be unable to read a wrong answer
        return False, f"correct failed with {trials.in_words(error)}"


def _record(row: Row, made: Attempt, correct: Marker | None) -> None:
    """A failure is not kept, so the next run tries it again."""
    is_right, error = _mark(row.problem, made, correct)
    trial = Trial(
        solver=row.solver,
        problem=trials.text_of(row.problem, 200),
        answer="" if made.error else trials.text_of(made.answer, MAX_TEXT),
        correct=is_right,
        expansions=made.expansions,
        tokens=made.tokens,
        seconds=round(made.seconds, 6),
        error=error,
    )
    row.tree = made.tree
    if row.file and not error:
        row.tree = keep(row.file, trial, made.tree_as_json())
    row.trial = trial

"""`evaluate`, and its table with a menu of trees. Only showing one imports IPython and widgets."""

from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from os import PathLike
from typing import Any

from ..engine.text import summary
from ..searching.evaluation.running import Marker, Solver, run_trials
from ..searching.evaluation.table import Results

_MOST_LISTED = 2000


class Table(Results):
    """Solvers compared, as `evaluate` returns it.

    `records` has a dict for each problem and solver, and `summary` one for each solver. Both suit
    `pandas.DataFrame`. A record whose `correct` is None could not be marked, and is in no rate.
    After an interrupt, `untried` counts the trials that are missing.
    """

    def _ipython_display_(self) -> None:
        from IPython.display import display

        display({"text/plain": repr(self), "text/html": self._repr_html_()}, raw=True)
        labels = [
            (f"{at}. {_outcome(r)} · {summary(r['solver'], 30)} · {summary(str(r['problem']))}", at)
            for at, r in enumerate(self.records[:_MOST_LISTED])
            if self._rows[at].tree
        ]
        if labels:
            display(self._menu(labels))

    def _menu(self, labels: list[tuple[str, int]]) -> Any:
        from ipywidgets import Dropdown, VBox

        from ..workbench.widget import Workbench

        options = [("Open a tree…", None), *labels]
        menu = Dropdown(options=options, layout={"width": "min(100%, 640px)"})
        box = VBox([menu])

        def show(change: dict[str, Any]) -> None:
            for old in box.children[1:]:
                old.close()
            row = change["new"]
            box.children = [menu] if row is None else [menu, Workbench(self.session(row))]

        menu.observe(show, "value")
        return box


def _outcome(record: dict[str, Any]) -> str:
    return "error" if record["error"] else "right" if record["correct"] else "wrong"


def evaluate(
    problems: Iterable[Any],
    solvers: Mapping[str, Solver],
    *,
    correct: Marker | None = None,
    folder: str | PathLike[str] | None = None,
    executor: Executor | None = None,
) -> Table:
    """Runs each solver on each problem, and returns a table that compares them.

    A solver takes a problem, and returns a search's result, a model's run or a plain answer.
    `correct(problem, answer)` marks it; by default, a search is right if it is solved. With a
    `folder`, finished work is not done again until its code changes. Any
    `concurrent.futures.Executor` spreads the work.
    """
    return Table(*run_trials(problems, solvers, correct, folder, executor))

"""A what-if on a saved notebook."""

import os
import re
import sys
from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from ..engine.errors import ThinkError, quoted
from ..engine.roads.result import Result
from ..engine.text import checked
from ..files import roads as road_files
from ..files.notebooks import Runnable, runnable
from ..page.roads import numbers_in
from ..render.roads import as_text, for_a_notebook
from . import rounds
from .job import TIMEOUT, Asked, Cell, Job, remembered
from .running import Supervised
from .spreading import Spread


class InARoad:
    """The worker sets this. A what-if inside a road does nothing."""

    is_so = False


@dataclass(frozen=True, slots=True, repr=False)
class WhatIf:
    """What `what_if` returns.

    `records` suits `pandas.json_normalize`, and `tracebacks` has each road's traceback, or "".
    """

    _result: Result
    _notebook: str
    tracebacks: list[str]

    @property
    def records(self) -> list[dict[str, Any]]:
        """Each road's `picks`, `status`, `error`, `claims` and `values`, with your own first."""
        return self._result.records()

    @property
    def is_interrupted(self) -> bool:
        """If so, it holds only the roads that had ended."""
        return self._result.is_interrupted

    def export(self, path: str | PathLike[str], *, force: bool = False) -> None:
        """Writes a .html page, a .csv with a row for each road, or .json."""
        insist = None if force else "force=True"
        road_files.write(self._result, self._notebook, Path(path).expanduser(), insist)

    def __repr__(self) -> str:
        return as_text(self._result)

    def _repr_html_(self) -> str:
        return for_a_notebook(self._result)


def what_if(
    path: str | PathLike[str],
    *refs: str,
    all: bool = False,
    sample: int | None = None,
    over: str | Iterable[str] = (),
    show: str | Iterable[str] = (),
    executor: Executor | None = None,
    workers: int | None = None,
    timeout: float = TIMEOUT,
    network: bool = False,
    unconfined: bool = False,
) -> WhatIf:
    """Runs a saved notebook on its own road and on others, as `%think whatif` does.

    With an `executor`, such as a Dask client's, the roads run on its machines, which must see the
    same files. The notebook is not changed.
    """
    asked = Asked(
        refs=_texts(refs, "A pick"),
        all=bool(all),
        sample=sample,
        over=_texts(over, "A question's name"),
        show=_texts(show, "What to show"),
        workers=workers,
        timeout=timeout,
        network=network,
        unconfined=unconfined,
    )
    if executor is not None and not isinstance(executor, Executor):
        raise ThinkError(
            f"{quoted(executor)} is no executor. For Dask, give client.get_executor()."
        )
    if InARoad.is_so:
        return WhatIf(Result(kind=asked.kind), "", [])
    done = run_file(Path(path), asked, executor)
    return WhatIf(done.result, Path(path).name, done.tracebacks)


def _texts(given: str | Iterable[str], what: str) -> list[str]:
    texts = [given] if isinstance(given, str) else given
    return list(dict.fromkeys(checked(text, what).strip() for text in texts))


def run_file(
    path: Path,
    asked: Asked,
    executor: Executor | None = None,
    progress: rounds.Progress = lambda *_: None,
) -> rounds.Run:
    path = Path(os.path.abspath(path.expanduser()))
    notebook = runnable(path)
    python, settings = _kernel_of(notebook)
    job = Job(
        cells=[Cell(*cell) for cell in notebook.cells],
        folder=str(path.parent),
        asked=asked,
        notebook=str(path),
        memory=remembered(notebook.saved),
        python=python,
    )
    return rounds.run(
        job,
        lambda: (
            Spread(job, executor, settings) if executor else Supervised(job, os.environ | settings)
        ),
        numbers_in(notebook.built),
        progress,
    )


def _kernel_of(notebook: Runnable) -> tuple[list[str], Mapping[str, str]]:
    """The command for its Python, and its variables. With no such kernel here, it is this one."""
    if notebook.kernel in ("", "python3"):
        return [], {}
    from string import Template

    from jupyter_client.kernelspec import NoSuchKernel, get_kernel_spec

    try:
        spec = get_kernel_spec(notebook.kernel)
    except NoSuchKernel:
        return [], {}
    if "-m" not in spec.argv or spec.language.lower() != "python":
        raise ThinkError(f"Its kernel, {quoted(notebook.kernel)}, is not one that we can start.")
    program, *flags = spec.argv[: len(spec.argv) - 1 - spec.argv[::-1].index("-m")]
    settings = {name: Template(its).safe_substitute(os.environ) for name, its in spec.env.items()}
    return [sys.executable if re.fullmatch(r"python[\d.]*", program) else program, *flags], settings

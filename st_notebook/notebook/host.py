"""What the program around the kernel tells us: which cell runs, and which file it is in."""

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from traceback import walk_stack
from typing import Any

from IPython.core.getipython import get_ipython

from ..engine.errors import ThinkError
from ..files.notebooks import sources_in


@dataclass(frozen=True, slots=True)
class Execution:
    id: str | None
    source: str
    view: dict[str, Any] | None = None  # the companion's, of the whole page
    number: int = 0  # its execution count


def in_notebook() -> bool:
    return getattr(get_ipython(), "kernel", None) is not None


def _request() -> dict[str, Any]:
    """Older IPython passes on no cell metadata, but the kernel still has the message."""
    with suppress(AttributeError):
        return dict(get_ipython().kernel.get_parent("shell"))  # type: ignore[union-attr]
    return {}


def is_typed_at_a_prompt() -> bool:
    """With no cell ids, that is any host but a program that runs a notebook, with nobody to ask."""
    return not in_notebook() or bool((_request().get("content") or {}).get("allow_stdin"))


def execution(id: str | None, source: str) -> Execution:
    metadata = _request().get("metadata") or {}
    colab = metadata.get("colab")
    id = id or metadata.get("cellId") or (colab.get("cell_id") if isinstance(colab, dict) else None)
    view = metadata.get("st_notebook")
    view = view if id and isinstance(view, dict) else None
    running = getattr(getattr(get_ipython(), "displayhook", None), "exec_result", None)
    number = getattr(running, "execution_count", None) or getattr(
        get_ipython(), "execution_count", 0
    )
    return Execution(id and str(id), source, view, number)


def is_within_a_cell() -> bool:
    """Whether a cell's own code is among the callers, as when `%%capture` runs its body."""
    return any(frame.f_code.co_name == "run_code" for frame, _ in walk_stack(None))


def running_cell() -> Execution:
    """For one whose start we did not hear of."""
    running = getattr(getattr(get_ipython(), "displayhook", None), "exec_result", None)
    info = getattr(running, "info", None)
    return execution(getattr(info, "cell_id", None), getattr(info, "raw_cell", None) or "")


def notebook_file(running: Execution | None, named: str = "") -> str:
    """The notebook's path, or nothing if no host names one. `named` is the companion's name for it.

    JPY_SESSION_NAME is stale after a rename, and a kernel that another notebook starts inherits it.
    A host with cell ids is an editor, whose file may not be saved yet; any other must prove it.
    """
    session = os.environ.get("JPY_SESSION_NAME", "")
    if named:
        folder = Path(session).parent if os.path.isabs(session) else Path.cwd()
        return str(folder / named.rpartition("/")[2])
    shell = get_ipython()
    if shell and isinstance(vscode := shell.user_ns.get("__vsc_ipynb_file__"), str):
        return vscode
    if running and os.path.isabs(session) and session.endswith(".ipynb"):
        with suppress(ThinkError):
            if running.id or running.source.strip() in sources_in(Path(session)):
                return session
    return ""

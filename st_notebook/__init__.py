"""Think in trees, inside Jupyter. Start with `%load_ext st_notebook`."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .engine.errors import ThinkError
from .engine.nodes import Proposal, Thought
from .session.api import Session, load, load_all

if TYPE_CHECKING:
    from .model import Model, Run
    from .notebook.evaluation import Table, evaluate
    from .notebook.picks import all_picked, is_picked, picked, rule_out
    from .notebook.state import current
    from .searching.found import Found, search
    from .whatif.api import WhatIf, what_if
    from .workbench.widget import Workbench

__all__ = [
    "Found",
    "Model",
    "Proposal",
    "Run",
    "Session",
    "Table",
    "ThinkError",
    "Thought",
    "WhatIf",
    "Workbench",
    "all_picked",
    "current",
    "evaluate",
    "is_picked",
    "load",
    "load_all",
    "picked",
    "rule_out",
    "search",
    "what_if",
]

_LAZY = {
    "Found": ".searching.found",
    "Table": ".notebook.evaluation",
    "evaluate": ".notebook.evaluation",
    "search": ".searching.found",
    "Model": ".model",
    "Run": ".model",
    "Workbench": ".workbench.widget",
    "WhatIf": ".whatif.api",
    "what_if": ".whatif.api",
    "current": ".notebook.state",
    **dict.fromkeys(("picked", "is_picked", "all_picked", "rule_out"), ".notebook.picks"),
}


def __getattr__(name: str) -> Any:
    """Importing the package imports no notebook library."""
    if name not in _LAZY:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LAZY[name], __name__), name)


def load_ipython_extension(shell: Any) -> None:
    from .notebook.magics import install

    install(shell)


def unload_ipython_extension(shell: Any) -> None:
    from .notebook.magics import uninstall

    uninstall(shell)

"""What a cell gives a model, or a model's test: the kernel's variables, and the notebook's code."""

from collections.abc import Callable, Mapping
from typing import Any

from ..engine.errors import ThinkError, quoted, suggest
from ..engine.events import Plan
from ..engine.steps import Try
from ..whatif.trying import TIMEOUT, run_test
from .inside import Inside

Names = Mapping[str, Any]
_TABLES_OFFERED = 6


def variable(names: Names, name: str) -> Any:
    if not name.isidentifier():
        raise ThinkError(f"{quoted(name)} is not a name. Assign it to a variable, and give that.")
    if name not in names:
        own = [known for known in names if not known.startswith("_")]
        advice = suggest(name, own)
        near = advice if advice.startswith("Did") else "Run the cell that sets it first."
        raise ThinkError(f"There is no variable {quoted(name)}. {near}")
    return names[name]


def variables_of(plan: Plan | None, names: Names) -> dict[str, Any]:
    return {name: variable(names, name) for name in (plan.variables if plan else ())}


def tables_in(names: Names) -> list[str]:
    """The newest first."""
    pairs = reversed([*names.items()])
    found = (name for name, its in pairs if type(its).__name__ == "DataFrame" and name[0] != "_")
    return [*found][:_TABLES_OFFERED]


def try_code(
    code: str,
    variables: Mapping[str, object],
    is_stopped: Callable[[], bool] = lambda: False,
    timeout: float = TIMEOUT,
) -> Try:
    saved = Inside.road.result_of(code) if Inside.road else None
    return saved or run_test(code, variables, is_stopped, timeout)

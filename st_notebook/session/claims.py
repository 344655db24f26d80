"""Runs a claim's test, and notes the numbers that it saw.

Only numbers are kept. Text might be a key, and a table is for `--evidence`.
"""

import ast
import inspect
from collections.abc import Callable, Container, Mapping
from contextlib import suppress
from decimal import Decimal
from numbers import Real
from typing import Any

from ..engine import events as ev
from ..engine.errors import ThinkError, quoted
from ..engine.text import checked, cut, summary

_MOST_VALUES = 12
_LONGEST_NUMBER = 60
_NOTE = "__st_notebook_note__"


def claim_from(expression: str, names: Mapping[str, Any]) -> ev.Claim:
    """It is evaluated once. Each side of a comparison is noted on the way."""
    seen: dict[str, Any] = {}
    compared: set[str] = set()

    def note(source: str, value: Any) -> Any:
        seen[source] = value
        compared.add(source)
        return value

    def run() -> Any:
        tree = ast.Expression(_unquoted(ast.Constant(expression)))
        used = [node.id for node in ast.walk(tree) if isinstance(node, ast.Name)]
        _note_comparisons(tree.body)
        result = eval(
            compile(ast.fix_missing_locations(tree), "--holds", "eval"), {**names, _NOTE: note}
        )
        seen.update((name, names.get(name)) for name in used)
        return result

    return _claim(run, checked(expression, "The claim").strip(), seen, compared)


def _unquoted(node: ast.expr) -> ast.expr:
    """In `--holds "a > 1" and b > 2`, the quoted part is a test too, and not a true string."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        return _unquoted(ast.parse(node.value.strip(), mode="eval").body)
    if isinstance(node, ast.BoolOp):
        node.values = list(map(_unquoted, node.values))
    elif isinstance(node, ast.UnaryOp):
        node.operand = _unquoted(node.operand)
    return node


def _note_comparisons(node: ast.expr) -> None:
    def noted(side: ast.expr) -> ast.expr:
        if not any(isinstance(part, ast.Name) for part in ast.walk(side)):
            return side
        return ast.Call(ast.Name(_NOTE, ast.Load()), [ast.Constant(ast.unparse(side)), side], [])

    if isinstance(node, ast.Compare):
        node.left, *node.comparators = map(noted, [node.left, *node.comparators])
    elif isinstance(node, ast.BoolOp | ast.UnaryOp):
        for part in node.values if isinstance(node, ast.BoolOp) else [node.operand]:
            _note_comparisons(part)
    elif isinstance(node, ast.Call) and ast.unparse(node.func).rpartition(".")[2] in ("all", "any"):
        for part in (getattr(node.func, "value", node.func), *node.args):
            _note_comparisons(part)


def claim_of(holds: Any) -> ev.Claim:
    """`holds` is True or False, or a function that says which."""
    if not callable(holds):
        return _claim(lambda: holds, "", {})
    seen: dict[str, Any] = {}
    with suppress(TypeError, ValueError):
        used = inspect.getclosurevars(holds)
        seen = {**used.nonlocals, **used.globals}
    name = getattr(holds, "__name__", "")
    return _claim(holds, f"{name}()" if name.isidentifier() else "", seen)


def _claim(
    run: Callable[[], Any], test: str, seen: Mapping[str, Any], compared: Container[str] = ()
) -> ev.Claim:
    try:
        result = run()
    except Exception as error:  # the person's own code
        problem = f"{error.msg}, in {test}" if isinstance(error, SyntaxError) else str(error)
        raise ThinkError(
            f"The claim raised {type(error).__name__}: {summary(problem, 200)}"
        ) from None
    if getattr(result, "shape", ()) != ():
        raise ThinkError("The claim gives an array. End it with .all() or .any().")
    result = result.item() if hasattr(result, "item") else result
    if not isinstance(result, bool):
        raise ThinkError(f"The claim gives {quoted(result)}, not True or False. Compare it.")
    values = tuple(
        (cut(name, 120), _exact(value))
        for name, value in seen.items()
        if isinstance(value, Real | Decimal) and not isinstance(value, bool)
    )
    sides = ((name, value) for name, value in seen.items() if name in compared)
    values += tuple((cut(name, 120), "some NaN") for name, value in sides if _has_a_nan(value))
    if values[_MOST_VALUES:]:  # a what-if must know of a NaN
        values = tuple(sorted(values, key=lambda pair: not pair[1].lower().endswith("nan")))
    return ev.Claim(holds=result, test=test, values=values[:_MOST_VALUES])


def _has_a_nan(value: Any) -> bool:
    """Of an array or a Series."""
    is_an_array = (
        getattr(value, "ndim", 0) and getattr(getattr(value, "dtype", 0), "kind", "") == "f"
    )
    return bool(is_an_array and (value != value).any())


def _exact(value: Real | Decimal) -> str:
    with suppress(OverflowError, ValueError):
        return text if len(text := str(value)) <= _LONGEST_NUMBER else repr(float(value))
    return "a very large number"

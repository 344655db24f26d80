"""Refuses code that compares a pick with text that is no label, since that could never be true.

It reads the source of the cell or module that made the call, and finds `picked("rows") == "al"`,
`in (...)`, `match`, and the same of a variable that is given the pick and nothing else.
"""

import ast
import linecache
from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache
from types import FrameType

from ..engine.errors import ThinkError, quoted, suggest
from ..engine.nodes import Thought


def check_comparisons(own: FrameType | None, name: str, question: Thought) -> None:
    """`own` is the frame of `picked` or `all_picked`."""
    if own is None or (caller := own.f_back) is None:
        return
    function, labels = own.f_code.co_name, [option.label for option in question.proposals]
    for alias, asked, literal in _comparisons(caller.f_code.co_filename, caller.f_code):
        is_ours = (
            alias == function
            or getattr(caller.f_globals.get(alias), "__code__", None) is own.f_code
        )
        if is_ours and asked == name and literal not in labels:
            raise ThinkError(
                f"The code compares {function}({name!r}) with {quoted(literal)}, which is none of "
                f"its labels. {suggest(str(literal), labels)}"
            )


@lru_cache(maxsize=256)
def _comparisons(file: str, version: object) -> list[tuple[str, str, object]]:
    """Each function that is called with a name, that name, and what the result is compared with."""
    try:
        nodes = list(ast.walk(ast.parse("".join(linecache.getlines(file)))))
    except (SyntaxError, ValueError):
        return []
    stores = Counter(
        n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)
    )
    stores.update(node.arg for node in nodes if isinstance(node, ast.arg))
    held = {
        target.id: node.value
        for node in nodes
        if isinstance(node, ast.Assign | ast.AnnAssign | ast.NamedExpr)
        for target in getattr(node, "targets", None) or [node.target]  # type: ignore[union-attr]
        if isinstance(target, ast.Name) and stores[target.id] == 1
    }

    def call_in(node: ast.expr | None) -> tuple[str, str] | None:
        match node:
            case ast.Name(variable) if isinstance(held.get(variable), ast.Call):
                return call_in(held[variable])
            case ast.NamedExpr(_, value):
                return call_in(value)
            case ast.Call(ast.Name(alias) | ast.Attribute(_, alias), [ast.Constant(str(name))], []):
                return alias, name
        return None

    return [found for node in nodes for found in _in_node(node, call_in)]


def _in_node(
    node: ast.AST, call_in: Callable[[ast.expr], tuple[str, str] | None]
) -> Iterator[tuple[str, str, object]]:
    if isinstance(node, ast.Match) and (call := call_in(node.subject)):
        patterns = (part for case in node.cases for part in ast.walk(case.pattern))
        values = (pattern.value for pattern in patterns if isinstance(pattern, ast.MatchValue))
        yield from ((*call, literal) for value in values for literal in _literals(value))
    if isinstance(node, ast.Compare):
        sides = [node.left, *node.comparators]
        for left, op, right in zip(sides, node.ops, sides[1:], strict=False):
            is_equality, is_among = (
                isinstance(op, ast.Eq | ast.NotEq),
                isinstance(op, ast.In | ast.NotIn),
            )
            if (call := call_in(left)) and (
                is_equality or (is_among and not isinstance(right, ast.Constant))
            ):
                yield from ((*call, literal) for literal in _literals(right))
            if (call := call_in(right)) and (is_equality or (is_among and call[0] != "picked")):
                yield from ((*call, literal) for literal in _literals(left))


def _literals(node: ast.expr) -> list[object]:
    parts = node.elts if isinstance(node, ast.Tuple | ast.List | ast.Set) else [node]
    return [part.value for part in parts if isinstance(part, ast.Constant)]

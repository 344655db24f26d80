"""Finds a statement in a notebook's code, from a model's quotation of it."""

import ast
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

_MAGIC = re.compile(r"^([ \t]*)(?:\w+ *= *)?[%!](?=[A-Za-z%]).*", re.M)
_SIMPLE = (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Expr, ast.Return)


class Statement(NamedTuple):
    cell: int  # its place among the cells
    node: ast.stmt
    top: ast.stmt  # the cell's own statement that it is, or is in
    text: str  # in a standard spelling, on one line


def parsed(source: str) -> ast.Module | None:
    """IPython's own lines are passed over, and keep their places."""
    try:
        return ast.parse(_MAGIC.sub(r"\1pass", source))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def is_code(source: str) -> bool:
    """Whether a cell holds Python, beside any magics."""
    tree = None if source.lstrip().startswith("%%") else parsed(source)
    return tree is not None and not all(isinstance(node, ast.Pass) for node in tree.body)


def statements_in(cells: Sequence[str]) -> Iterator[Statement]:
    for at, source in enumerate(cells):
        yield from (Statement(at, *found) for found in _statements(source))


@lru_cache(maxsize=1024)
def _statements(source: str) -> list[tuple[ast.stmt, ast.stmt, str]]:
    """Those that have their lines to themselves, so that they can be put in a block."""
    tree, lines = is_code(source) and parsed(source), source.encode().split(b"\n")
    tops = tree.body if tree else []
    nodes = ((node, top) for top in tops for node in ast.walk(top) if isinstance(node, _SIMPLE))
    return [
        (node, top, ast.unparse(node))
        for node, top in sorted(nodes, key=lambda pair: pair[0].lineno)
        if not lines[node.lineno - 1][: node.col_offset].strip()
        and lines[(node.end_lineno or 0) - 1][node.end_col_offset :].strip()[:1] in (b"", b"#")
    ]


def spelt(code: str) -> str:
    """As `Statement.text` would have it, whether it is a statement, an expression or neither."""
    tree = parsed(code := code.strip())
    if tree is None or code.startswith(("%", "!")):
        return code.replace('"', "'")
    only = tree.body[0] if len(tree.body) == 1 else None
    return ast.unparse(only.value if isinstance(only, ast.Expr) else tree)


def _as_a_part(code: str) -> str:
    """Inside a statement, `size = 2` can only be an argument."""
    return re.sub(r"^(\w+) = ", r"\1=", spelt(code))


def _finder(part: str) -> re.Pattern[str]:
    return re.compile(
        rf"(?<![\w.]){re.escape(part)}(?![\w.]\d|\w)" if part[:1] != "." else re.escape(part)
    )


def quoted_in(cells: Sequence[str], quotation: str) -> Statement | None:
    """The one statement that is this, or else the one that holds it. Never one of several."""
    text, statements = spelt(quotation), [*statements_in(cells)]
    found = [each for each in statements if each.text == text]
    part = _finder(_as_a_part(quotation))
    found = found or [each for each in statements for _ in part.findall(each.text)]
    return found[0] if len(found) == 1 and text else None


def replaced(statement: Statement, quotation: str, instead: str) -> str:
    """The statement with other code in place of what was quoted, or "" if that is no Python."""
    code = spelt(instead)
    if spelt(quotation) != statement.text:
        code = _finder(_as_a_part(quotation)).sub(lambda _: _as_a_part(instead), statement.text)
    try:
        return ast.unparse(ast.parse(code))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ""

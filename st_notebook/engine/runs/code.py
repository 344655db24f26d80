"""The code in a model's reply. It is only ever text here.

A test's thought holds exactly one fenced block, at its end, so what is shown is what would run.
"""

import ast
import re
from collections.abc import Collection, Iterator

from ..identity import digest
from ..text import printable

_FENCE = re.compile(r"^( {0,8})(`{3,})[ \t]*(\w*)[ \t]*\n(.*?)\n {0,8}\2`*[ \t]*$", re.S | re.M)
_PYTHON = ("python", "python3", "py", "ipython")


def code_in(text: str) -> str:
    """All of its blocks of Python. A block with no language may be made-up output."""
    blocks = [*_FENCE.finditer(printable(text))]
    tagged = [block for block in blocks if block[3].lower() in _PYTHON]
    chosen = tagged or [block for block in blocks if not block[3]][:1]
    codes = (re.sub(rf"(?m)^{block[1]}", "", block[4]) for block in chosen)
    return "\n\n".join(codes).strip("\n")


def words_before_code(text: str) -> str:
    return re.split(r"```|~~~", text, maxsplit=1)[0].strip()


def as_a_test(reply: str) -> str:
    """What follows the code goes, since there a model tells of results that it never saw."""
    if not (code := code_in(reply)):
        return reply
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", code))])
    return f"{words_before_code(reply)}\n\n{fence}python\n{code}\n{fence}".lstrip()


def code_digest(code: str) -> str:
    return digest(code)[:8]


def fault_in(code: str, given: Collection[str], needs_a_verdict: bool) -> str:
    """Why nobody should be asked to approve it. Small models like to make up their own data."""
    try:
        tree = ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        return f"its code was not valid Python ({getattr(error, 'msg', error)})"
    for name in (name for name in given if _is_replaced(tree, name)):
        return f"{name} is already loaded, so use it, and never make or read another"
    if given and not _reads(tree, given):
        return f"its code did not use {' or '.join(given)}"
    values = [statement.value for statement in _assignments(tree, "holds")]
    is_fixed = len({ast.dump(v) for v in values}) < 2 and not any(map(_can_vary, values))
    if is_fixed and (values or needs_a_verdict):
        return "its code must end with `holds = ...`, a condition on what it has computed"
    return ""


def _is_replaced(tree: ast.Module, name: str) -> bool:
    imported = (node.asname or node.name for node in ast.walk(tree) if isinstance(node, ast.alias))
    return name in imported or any(
        not (_reads(statement.value, [name]) or _reads_above(tree, statement, name))
        for statement in _assignments(tree, name)
    )


def _assignments(tree: ast.AST, name: str) -> Iterator[ast.Assign]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign) and any(getattr(t, "id", "") == name for t in node.targets):
            yield node


def _reads(tree: ast.AST, names: Collection[str]) -> bool:
    found = (node for node in ast.walk(tree) if isinstance(node, ast.Name))
    return any(node.id in names and isinstance(node.ctx, ast.Load) for node in found)


def _reads_above(tree: ast.Module, statement: ast.stmt, name: str) -> bool:
    return any(_reads(other, [name]) for other in tree.body if other.lineno < statement.lineno)


def _can_vary(value: ast.expr) -> bool:
    return any(isinstance(node, ast.Name) for node in ast.walk(value))

"""The worker's program for a model's test: seals itself, takes its variables, and runs the code."""

import ast
import io
import os
import pickle
import random
import sys
import tempfile
import traceback
import warnings
from contextlib import suppress
from numbers import Real
from pathlib import Path
from typing import Any, NoReturn

import cloudpickle  # noqa: F401 - the variables may need it

from .confining.sealing import Seal
from .job import VARIABLES
from .worker import Worker

_KEPT, _MOST_PRINTED = 20_000, 2_000_000  # characters
_NAME = "<test>"
_OVER_ROWS = (ast.Lambda, ast.FunctionDef, ast.For, ast.ListComp, ast.GeneratorExp)
_nans: list[str] = []  # the code of each that was compared


class Test(io.TextIOBase):
    """It is also the code's standard output."""

    def __init__(self) -> None:
        self._worker = Worker(lambda: lambda: None)
        self._printed: list[str] = []
        self._size = 0

    def write(self, text: str) -> int:
        self._printed.append(text + "")
        self._size += len(text)
        if self._size > _MOST_PRINTED:
            self._end("stopped", f"It printed over {_MOST_PRINTED:,} characters, and was stopped.")
        return len(text)

    def _end(self, status: str, problem: str = "", holds: bool | None = None) -> NoReturn:
        self._worker.end(result=[status, problem[:_KEPT], holds, _ends_of("".join(self._printed))])

    def run(self) -> NoReturn:
        folder = Path.cwd()
        os.environ.update(dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR", "TEMP"), str(folder)))
        os.environ.update(MPLBACKEND="agg", JOBLIB_MULTIPROCESSING="0")
        tempfile.tempdir, sys.dont_write_bytecode = None, True
        warnings.simplefilter("ignore")
        with open(folder.parent / VARIABLES, "rb") as file:
            self._worker.confine()
            seal = Seal(folder)  # before any library starts a thread, which would stay free
            try:
                names: dict[str, Any] = pickle.load(file)
            except Exception as error:  # a class of the user's own, as a rule
                self._end("unfit", f"{type(error).__name__}: {error}")
        seal.refusals.clear()
        sys.stdout = self
        given, holds, problem = {*names}, None, ""
        try:
            holds = _verdict(_execute(self._worker.job.cells[0].source, names), given)
        except BaseException as error:  # the model's code, which may even exit
            problem = _described(error)
        if seal.refusals:
            self._end("refused", f"{seal.refusals[0]}, which a test may not.")
        self._end("error" if problem else "ran", problem, holds)


class _Watching(ast.NodeTransformer):
    """Passes what a test compares through `_compared`, but not in code that goes over rows."""

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, _OVER_ROWS):
            return node
        self.generic_visit(node)
        if isinstance(node, ast.Compare):
            node.left, node.comparators = _watched(node.left), [*map(_watched, node.comparators)]
        return node


def _watched(side: ast.expr) -> ast.expr:
    return ast.Call(ast.Name("_compared", ast.Load()), [side, ast.Constant(ast.unparse(side))], [])


def _compared(value: object, code: str) -> object:
    _nans.extend([code] if _is_nan(value) else [])
    return value


def _is_nan(value: object) -> bool:
    return isinstance(value, Real) and bool(value != value)


def _execute(code: str, names: dict[str, Any]) -> dict[str, Any]:
    """As in a cell, the last expression is shown. Draws are seeded, so that a result repeats."""
    random.seed(0)
    if "numpy" in sys.modules or "numpy" in code:
        with suppress(ImportError):
            __import__("numpy.random").random.seed(0)
    names.pop("holds", None)
    names.update(__name__="__main__", display=print, _compared=_compared)
    tree = ast.fix_missing_locations(_Watching().visit(ast.parse(code, _NAME)))
    last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
    exec(compile(tree, _NAME, "exec"), names)
    if isinstance(last, ast.Expr):
        value = eval(compile(ast.Expression(last.value), _NAME, "eval"), names)
        if value is not None:
            print(*(value if isinstance(value, tuple) else [value]))
    return names


def _verdict(names: dict[str, Any], given: set[str]) -> bool | None:
    """Any comparison with NaN is false, and that would pass for a refutation."""
    if "holds" not in names:
        return None
    holds = names["holds"]
    holds = holds.item() if getattr(holds, "shape", None) == () else holds
    if not isinstance(holds, bool):
        raise TypeError(f"holds must be True or False, and is a {type(holds).__name__}")
    made = (name for name, value in names.items() if name not in given and _is_nan(value))
    if nan := next(made, None) or next(iter(_nans), None):
        raise ValueError(f"{nan} is NaN, so holds says nothing")
    return holds


def _described(error: BaseException) -> str:
    frames = [*traceback.walk_tb(error.__traceback__)][::-1]
    line = next((f"Line {n}: " for frame, n in frames if frame.f_code.co_filename == _NAME), "")
    return f"{line}{type(error).__name__}: {error}".removesuffix(": ")


def _ends_of(text: str) -> str:
    """More than is shown, so that a key which straddles the final cut can still be blanked."""
    return text if len(text) <= 2 * _KEPT else f"{text[:_KEPT]}\n{text[-_KEPT:]}"


if __name__ == "__main__":
    Test().run()

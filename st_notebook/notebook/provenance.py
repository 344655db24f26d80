"""What an export says of where a live session came from: its kernel, its cells and its lesson."""

import platform
import sys
import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from functools import cache
from importlib.metadata import version
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from IPython.core.getipython import get_ipython

from ..engine.text import summary
from ..files.notebooks import handed_out_in
from ..files.session_json import CodeCell, Document
from ..page.origins import given_in, origins_of
from ..page.records import Ran
from .live import LivePage

_NOT_THEIRS = {*sys.stdlib_module_names, "IPython", "ipykernel", "st_notebook"}


def now(code: str) -> Ran:
    """With the libraries that the notebook's variables come from."""
    values = [*getattr(get_ipython(), "user_ns", {}).values()]
    names = sorted({_module_of(value).partition(".")[0] for value in values} - _NOT_THEIRS)
    found = ((name, its) for name in names if (its := _version_of(name)))
    return Ran(date.today().isoformat(), (*_our_own(), *found), code)


def _module_of(value: object) -> str:
    """It goes by `type`, so that no object's own code is run."""
    kind = type(value)
    if issubclass(kind, ModuleType):
        return str(vars(value).get("__name__"))
    owner = value if kind is FunctionType or issubclass(kind, type) else kind
    return str(getattr(owner, "__module__", ""))


@cache
def _our_own() -> tuple[tuple[str, str], ...]:
    return ("Python", platform.python_version()), ("st_notebook", version("st-notebook"))


@cache
def _version_of(name: str) -> str:
    with suppress(Exception), warnings.catch_warnings(action="ignore"):
        return summary(str(sys.modules[name].__version__), 40)
    return ""


def with_given(document: Document, page: LivePage[Any], key: str) -> Document:
    """So that an export, handed in, is credited as its notebook would be."""
    name, cells = page.storage.notebook, [result.cell for result in page.built.cells]
    digests = handed_out_in(Path(name)) if name else set()
    numbers = {cell.id: at for at, cell in enumerate(cells, 1)}
    given = {numbers[cell.id] for cell in cells if cell.memory.digest in digests}
    return replace(document, given=given_in(origins_of(page.built.session(key), numbers), given))


def with_code(
    document: Document, page: LivePage[Any], key: str, cells: Sequence[tuple[str | None, CodeCell]]
) -> Document:
    by_id = {known.id: cell.number for id, cell in cells if (known := page.order.get(id))}
    by_text = {cell.source.strip(): cell.number for _, cell in cells}  # in a host with no ids
    numbers = {
        cell.id: by_id.get(cell.id) or by_text.get(cell.source.strip(), 0)
        for cell in page.order.cells
    }
    origins = origins_of(page.built.session(key), numbers)
    return replace(document, origins=origins, code=tuple(cell for _, cell in cells))

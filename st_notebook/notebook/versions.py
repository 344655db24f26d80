"""What a record says of the kernel that ran its claims."""

import platform
import sys
import warnings
from contextlib import suppress
from datetime import date
from functools import cache
from importlib.metadata import version
from types import FunctionType, ModuleType

from IPython.core.getipython import get_ipython

from ..engine.text import summary
from ..page.records import Ran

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

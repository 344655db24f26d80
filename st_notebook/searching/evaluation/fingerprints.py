"""A digest of all that decides what a function does, which is the same after a restart.

It follows a function to its bytecode, defaults and closure, and to the globals and imports that it
names. It follows a class to its methods, and any other object to what pickle would save of it.
Installed packages are not entered: they go by name and version. File names, line numbers, comments
and addresses never count.

Where in doubt it tells two things apart, since that only costs a run.
"""

import copyreg
import dis
import site
import sys
import sysconfig
from collections.abc import Callable, Iterable, Iterator, MappingView
from concurrent.futures import Executor
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from hashlib import sha256
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, MappingProxyType, ModuleType
from typing import Any, NamedTuple

from ...model.settings import Model, behaviour_of
from ...session.api import Session

_ATOMS = frozenset([type(None), bool, float, complex, str])
_BOOKKEEPING = frozenset(
    # What Python or pydantic notes on a module or class about where, and in what order, it was run.
    """
    __builtins__ __cached__ __dict__ __file__ __firstlineno__ __loader__ __module__ __name__
    __package__ __path__ __slotnames__ __spec__ __warningregistry__ __weakref__
    __pydantic_core_schema__ __pydantic_parent_namespace__ __pydantic_serializer__
    __pydantic_validator__ __pydantic_setattr_handlers__
    """.split()  # noqa: SIM905
)
# A public name's module is part of a fingerprint, so one that moves keeps the name that it had.
_STORED_AS = {
    "st_notebook.searching.found": "st_notebook.strategies.found",
    "st_notebook.session.api": "st_notebook.session",
}


class _Visit(NamedTuple):
    value: Any
    parts: Iterator[Any]
    digests: list[bytes]


def fingerprint(value: Any) -> str:
    return _walk(value).hex()[:16]


def fingerprints(values: Iterable[Any]) -> list[str]:
    """Of many values, whose classes are each read once."""
    of_class = cache(_walk)
    return [_walk(value, of_class).hex()[:16] for value in values]


def _walk(root: Any, of_class: Callable[[type], bytes] | None = None) -> bytes:
    """Depth first, with no recursion, since data may be nested to any depth."""
    seen: dict[int, tuple[Any, bytes]] = {}  # it holds each value, so that no id is used twice
    stack = [_Visit(None, iter([root]), [])]
    while True:
        value, parts, digests = stack[-1]
        for part in parts:
            if (atom := _atom(part)) is not None:
                digests.append(sha256(atom).digest())
            elif id(part) in seen:
                digests.append(seen[id(part)][1])
            elif of_class and isinstance(part, type):
                digests.append(of_class(part))
            else:
                seen[id(part)] = part, sha256(b"a cycle to depth %d" % len(stack)).digest()
                stack.append(_Visit(part, iter(_parts(part)), []))
                break
        else:
            stack.pop()
            if not stack:
                return digests[0]
            if type(value) in (set, frozenset):  # whose order changes from one process to the next
                digests.sort()
            seen[id(value)] = value, sha256(b"".join([b"(", *digests])).digest()
            stack[-1].digests.append(seen[id(value)][1])


def _atom(value: Any) -> bytes | None:
    if type(value) in _ATOMS:
        return repr(value).encode()
    if type(value) is int:
        return b"int %x" % value
    return b"bytes " + value if type(value) is bytes else None


def _parts(value: Any) -> list[Any]:
    kind = type(value)
    if kind in (list, tuple, set, frozenset):
        return [kind, *value]
    if kind in (dict, MappingProxyType):
        return [kind, *value.copy().items()]
    for kinds, read in _READERS:
        if issubclass(kind, kinds):
            return read(value)
    try:
        return _as_pickled(value)
    except Exception:  # such as a lock or a socket, which has no content to save
        return [kind, None if _is_installed(kind.__module__) else getattr(value, "__dict__", None)]


def _as_pickled(value: Any) -> list[Any]:
    kind = type(value)
    owner, name = getattr(value, "__self__", None), getattr(value, "__name__", None)
    if owner is not None and _is_exported(value, type(owner).__module__, name):
        return [type(owner), name]  # as `random.choice`, a method of a hidden object
    reducer = copyreg.dispatch_table.get(kind)
    reduced = reducer(value) if reducer else value.__reduce_ex__(4)
    if isinstance(reduced, str):  # only a name, as for what `functools.cache` has wrapped
        package = _package(getattr(value, "__module__", None) or "builtins")
        return [kind, reduced, package, getattr(value, "__dict__", None)]
    if isinstance(value, set | frozenset):
        return [kind, set(value), reduced[2:]]
    return [*reduced[:3], *(list(items or ()) for items in reduced[3:5])]


def _function(function: FunctionType) -> list[Any]:
    names, module = function.__globals__, function.__globals__.get("__name__") or "__main__"
    is_installed = _is_installed(module)
    if is_installed and _is_exported(function, module, function.__name__):
        return [_package(module), function.__name__]
    parts = [function.__code__, function.__defaults__, function.__kwdefaults__, vars(function)]
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # it has no value yet
            parts.append(cell.cell_contents)
    if is_installed:
        return [_package(module), *parts]
    read, imports = _reads(function.__code__)
    if not {"globals", "eval"}.isdisjoint(read):
        read += tuple(sorted(name for name in names if isinstance(names[name], FunctionType)))
    parts.append({name: names[name] for name in read if name in names})
    return [function.__doc__, *parts, *(_imported(names, *statement) for statement in imports)]


@lru_cache(maxsize=4096)
def _reads(code: CodeType) -> tuple[tuple[str, ...], tuple[tuple[Any, ...], ...]]:
    """The globals that the code names, and each import's level, names and module."""
    names, imports = [], []
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for at, step in enumerate(steps):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_FROM_DICT_OR_GLOBALS"):
            names.append(step.argval)
        elif step.opname == "IMPORT_NAME":
            imports.append(tuple(step.argval for step in steps[at - 2 : at + 1]))
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            names += _reads(constant)[0]
            imports += _reads(constant)[1]
    return tuple(names), tuple(imports)


def _imported(names: dict[str, Any], level: int, taken: Any, module: str) -> Any:
    if not level and _is_installed(module):
        return _package(module)
    try:
        return __import__(module, names, None, taken, level)
    except Exception:  # the function will meet this too, if it gets that far
        return None


def _code(code: CodeType) -> list[Any]:
    arguments = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount
    names = code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars
    return [code.co_code, code.co_exceptiontable, code.co_flags, arguments, names, code.co_consts]


def _class(kind: type) -> list[Any]:
    if _is_exported(kind, kind.__module__, kind.__name__):
        return [_package(kind.__module__), kind.__qualname__]
    return [kind.__qualname__, type(kind), kind.__bases__, _members(kind)]


def _module(module: ModuleType) -> list[Any]:
    """All of it, since any of it can be reached from there."""
    return [_package(module.__name__) if _is_installed(module.__name__) else _members(module)]


def _members(owner: Any) -> dict[str, Any]:
    return {name: value for name, value in vars(owner).items() if name not in _BOOKKEEPING}


_READERS: list[tuple[Any, Callable[[Any], list[Any]]]] = [
    (FunctionType, _function),
    (CodeType, _code),
    (type, _class),
    (ModuleType, _module),
    (staticmethod | classmethod, lambda method: [type(method), method.__func__]),
    (property, lambda field: [field.fget, field.fset, field.fdel]),
    (cached_property, lambda field: [field.func]),
    (MappingView, lambda view: [type(view), *view]),
    (Model, behaviour_of),
    (Session, lambda session: [Session, session.to_records()]),
    (Executor, lambda executor: [Executor]),
]


def _is_exported(value: Any, module: str, name: Any) -> bool:
    names = getattr(sys.modules.get(module), "__dict__", {})
    return isinstance(name, str) and names.get(name) is value and _is_installed(module)


def _is_installed(module: str) -> bool:
    """False for a notebook, a script, the modules beside them, and a package under development."""
    top = module.partition(".")[0]
    if top == __name__.partition(".")[0]:
        return True
    try:
        spec = None if top == "__main__" else find_spec(top)
    except (ImportError, ValueError):
        return False
    if spec is None:
        return False
    places = spec.submodule_search_locations or [spec.origin or ""]
    return all(place in ("built-in", "frozen") or _is_in_a_library(place) for place in places)


@cache
def _is_in_a_library(place: str) -> bool:
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return any(Path(place).resolve().is_relative_to(Path(f).resolve()) for f in folders)


@cache
def _package(module: str) -> str:
    top = module.partition(".")[0]
    owners = () if top in sys.stdlib_module_names else _distributions().get(top, ())
    versions = sorted({metadata.version(owner) for owner in owners})
    return " ".join([_STORED_AS.get(module, module), *versions])


_distributions = cache(metadata.packages_distributions)

"""A state's text. Picks go by it, so it holds no address, and no set's order of the moment."""

import re
import reprlib
from dataclasses import fields, is_dataclass
from typing import Any

LONGEST = 10_000  # characters of a state that are drawn
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+(?=>)")


def text_of(state: Any) -> str:
    """Its `str`, unless that is Python's own and would differ in the next run."""
    text = str(state)
    kind: Any = type(state)
    if kind.__str__ is object.__str__ and ("{" in text or _ADDRESS.search(text)):
        return _Steady().repr(state)
    return text


class _Steady(reprlib.Repr):
    """`reprlib` sorts sets and dicts, and would otherwise cut each part very short."""

    def __init__(self) -> None:
        super().__init__()
        vars(self).update({name: LONGEST for name in vars(self) if name.startswith("max")})
        self.maxlevel = 12
        self._shown: set[int] = set()

    def repr_instance(self, value: Any, level: int) -> str:
        name, named = type(value).__name__, _fields_of(value)
        if named is None:
            return _ADDRESS.sub("", repr(value))
        if level <= 0 or id(value) in self._shown:
            return f"{name}(...)"
        self._shown.add(id(value))
        parts = [f"{key}={self.repr1(part, level - 1)}" for key, part in named.items()]
        self._shown.remove(id(value))
        return f"{name}({', '.join(parts)})"


def _fields_of(value: Any) -> dict[str, Any] | None:
    """None for a value whose `repr` somebody wrote."""
    method: Any = type(value).__repr__
    if method is object.__repr__:
        state = object.__getstate__(value)  # with slots, it comes in two parts
        parts: Any = state if isinstance(state, tuple) else [state]
        return {key: part for named in parts if named for key, part in named.items()}
    if is_dataclass(value) and hasattr(method, "__wrapped__"):
        return {field.name: getattr(value, field.name) for field in fields(value) if field.repr}
    if isinstance(value, tuple) and getattr(method, "__module__", "") == "collections":
        return dict(zip(value._fields, value, strict=True))  # type: ignore[attr-defined]
    return None

"""A road's numbers, for comparing it with another: its variables, and all that its cells showed."""

import io
import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256
from numbers import Number
from typing import Any

_NUMBER = re.compile(r"\d+:\d+[:.\d]*|0x[0-9a-f]+|(-?\d+(?:\.\d+)?(?:e[-+]?\d+)?)")


class Numbers(io.TextIOBase):
    """It is also standard output. Times of day and addresses are no numbers."""

    def __init__(self) -> None:
        self.cell = 0
        self._shown: dict[int, Any] = {}

    def write(self, text: str) -> int:
        if numbers := " ".join(filter(None, _NUMBER.findall(text))):
            self._shown.setdefault(self.cell, sha256()).update(f"{numbers} ".encode())
        return len(text)

    def of(self, names: Mapping[str, object], hidden: Mapping[str, object]) -> dict[str, str]:
        """A number is itself, and anything larger is a digest."""
        own = {n: v for n, v in names.items() if n not in hidden and not n.startswith("_")}
        found = {name: text for name, value in own.items() if (text := _text_of(value))}
        shown = self._shown.items()
        return found | {f"the output of cell {n}": f"#{its.hexdigest()}" for n, its in shown}


def _text_of(value: Any, depth: int = 0) -> str:
    with suppress(Exception):  # the value's own code
        value = value.item() if getattr(value, "shape", None) == () else value
        if isinstance(value, Number):
            return f"{value:.10g}" if isinstance(value, float) else str(value)
        library = type(value).__module__.partition(".")[0]
        if isinstance(value, list | tuple | set | dict) and depth < 3:
            items = value.values() if isinstance(value, dict) else value
            content = " ".join(_text_of(item, depth + 1) for item in items).strip().encode()
        elif library == "pandas":
            content = sys.modules["pandas"].util.hash_pandas_object(value).to_numpy().tobytes()
        elif library == "polars":
            content = str(value.hash_rows().to_list()).encode()
        elif library == "numpy" and value.dtype != object:
            content = value.tobytes()
        else:
            return _text_of(value.params, depth + 1) if depth == 0 else ""  # a fitted model
        return f"#{sha256(content).hexdigest()}" if content else ""
    return ""

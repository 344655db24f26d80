"""The first rows of a pandas or polars table, as plain data. Neither library is imported."""

from numbers import Rational, Real
from typing import Any

from . import events as ev
from .errors import EVIDENCE_COLUMNS, EVIDENCE_ROWS
from .text import cut, mended

_LONGEST_CELL = 300


def table_of(name: str, value: Any) -> ev.Evidence | None:
    """Its first rows, if it is a DataFrame or a Series."""
    library = {kind.__module__.partition(".")[0] for kind in type(value).__mro__}
    if library & {"pandas", "polars"} and hasattr(type(value), "shape") and hasattr(value, "head"):
        return _table(name, value, "pandas" in library)
    return None


def _table(name: str, table: Any, has_index: bool) -> ev.Evidence:
    head = table.head(EVIDENCE_ROWS)
    head = head.to_frame() if hasattr(head, "to_frame") else head
    columns: list[tuple[Any, list[Any]]] = []
    if has_index:
        index = head.index
        if any(index.names) or list(index) != list(range(len(index))):
            columns += [
                (n or "", list(index.get_level_values(at))) for at, n in enumerate(index.names)
            ]
        shown = range(min(head.shape[1], EVIDENCE_COLUMNS))
        columns += [(head.columns[at], head.iloc[:, at].tolist()) for at in shown]
    else:
        columns += [(title, head[title].to_list()) for title in head.columns[:EVIDENCE_COLUMNS]]
    width = head.shape[1] + len(columns) - min(head.shape[1], EVIDENCE_COLUMNS)
    del columns[EVIDENCE_COLUMNS:]
    return ev.Evidence(
        name=name,
        kind="table",
        columns=tuple(_cell(title) for title, _ in columns),
        rows=tuple(zip(*(map(_cell, values) for _, values in columns), strict=True)),
        shape=(table.shape[0], width),
        floats=tuple(at for at, (_, values) in enumerate(columns) if _holds_floats(values)),
    )


def _holds_floats(column: list[Any]) -> bool:
    """Beside text, a float stays as it is written, or the text "3.9" could not be told from one."""
    has_floats = any(isinstance(v, Real) and not isinstance(v, Rational) for v in column)
    return has_floats and not any(isinstance(v, str) for v in column)


def _cell(value: Any) -> str:
    text = " ".join(map(str, value)) if isinstance(value, tuple) else str(value)
    return mended(cut(text, _LONGEST_CELL))

"""Takes a snapshot of a table, a figure or anything else, as plain data.

pandas, polars and matplotlib are known by their methods, and never imported.
"""

from base64 import b64decode, b64encode
from collections.abc import Mapping, Sequence
from dataclasses import replace
from io import BytesIO
from numbers import Integral, Real
from types import ModuleType
from typing import Any

from .engine import events as ev
from .engine.errors import EVIDENCE_COLUMNS, EVIDENCE_ROWS, ThinkError, quoted
from .engine.likeness import digest
from .engine.text import cut, figures, mended, summary
from .engine.validity import verify_evidence

_LONGEST_CELL = 300
_PNG = b"\x89PNG\r\n\x1a\n"


def snapshots(values: Mapping[str, Any]) -> tuple[ev.Evidence, ...]:
    if not isinstance(values, Mapping):
        raise ThinkError('Give the evidence by name, as in {"results": table}.')
    taken = []
    for name, value in values.items():
        if isinstance(value, ModuleType):
            raise ThinkError(f"{quoted(name)} is a module. Give a figure or a table that it made.")
        try:
            item = _snapshot(mended(str(name)), value)
        except Exception as error:  # the value's own code
            why = f"{type(error).__name__}: {summary(str(error), 160)}"
            raise ThinkError(f"{quoted(name)} could not be kept as evidence. {why}") from None
        verify_evidence(item)
        cells = (cell for row in item.rows for cell in row)
        key = digest(item.kind, item.text, str(item.shape), *item.columns, *cells)
        taken.append(replace(item, key=key))
    return tuple(taken)


def table_of(name: str, value: Any) -> ev.Evidence | None:
    """Its first rows, if it is a DataFrame or a Series."""
    library = {kind.__module__.partition(".")[0] for kind in type(value).__mro__}
    if library & {"pandas", "polars"} and hasattr(value, "head") and hasattr(value, "shape"):
        return _table(name, value, "pandas" in library)
    return None


def _snapshot(name: str, value: Any) -> ev.Evidence:
    if table := table_of(name, value):
        return table
    if png := _as_png(value):
        return ev.Evidence(name=name, kind="image", text=b64encode(png).decode())
    return ev.Evidence(name=name, kind="text", text=mended(str(value)))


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
        rows=tuple(zip(*(_cells(values) for _, values in columns), strict=True)),
        shape=(table.shape[0], width),
    )


def _cells(values: Sequence[Any]) -> list[str]:
    fractions = [v for v in values if isinstance(v, Real) and not isinstance(v, Integral)]
    shown = dict(zip(map(id, fractions), figures([float(v) for v in fractions]), strict=True))
    return [shown.get(id(value)) or _cell(value) for value in values]


def _cell(value: Any) -> str:
    text = " ".join(map(str, value)) if isinstance(value, tuple) else str(value)
    return mended(cut(text, _LONGEST_CELL))


def _as_png(value: Any) -> bytes | None:
    """Of a figure, or of the figure that some axes are in, or of an image."""
    if isinstance(value, bytes):
        return value if value.startswith(_PNG) else None
    if isinstance(value, type):
        return None
    if getattr(value, "dtype", None) == "O" and value.size:  # as `subplots` gives its axes
        value = value.flat[0] if hasattr(value, "flat") else value
    for each in (value, getattr(value, "figure", None), getattr(value, "figure_", None)):
        if hasattr(each, "savefig"):
            out = BytesIO()
            style = {"dpi": 110, "bbox_inches": "tight", "facecolor": "white"}
            each.savefig(out, format="png", metadata={"Software": None}, **style)  # type: ignore[union-attr]
            return out.getvalue()
    shown = value._repr_png_() if hasattr(value, "_repr_png_") else None
    data = shown[0] if isinstance(shown, tuple) else shown
    return b64decode(data) if isinstance(data, str) else data

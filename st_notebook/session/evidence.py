"""Takes a snapshot of a table, a figure or anything else, as plain data.

pandas, polars and matplotlib are known by their methods, and never imported.
"""

import re
from base64 import b64decode, b64encode
from collections.abc import Mapping
from dataclasses import replace
from io import BytesIO
from types import ModuleType
from typing import Any

from ..engine import events as ev
from ..engine.dataframes import table_of
from ..engine.errors import ThinkError, quoted
from ..engine.identity import digest
from ..engine.text import mended, summary
from ..engine.validity import verify_evidence
from ..files.keys import blanked

_PNG = b"\x89PNG\r\n\x1a\n"
_ADDRESS = re.compile(r"<.* (?:at 0x[0-9a-fA-F]+.*|object)>")
_DRAWN = ("artists", "collections", "images", "legends", "lines", "patches", "tables", "texts")


def snapshots(values: Mapping[str, Any]) -> tuple[ev.Evidence, ...]:
    if not isinstance(values, Mapping):
        raise ThinkError('Give the evidence by name, as in {"results": table}.')
    taken = []
    for name, value in values.items():
        try:
            item = _snapshot(mended(str(name)), value)
        except ThinkError:
            raise
        except Exception as error:  # the value's own code
            why = f"{type(error).__name__}: {summary(str(error), 160)}"
            raise ThinkError(f"{quoted(name)} could not be kept as evidence. {why}") from None
        verify_evidence(item)
        cells = (cell for row in item.rows for cell in row)
        key = digest(item.kind, item.text, str(item.shape + item.floats), *item.columns, *cells)
        taken.append(replace(item, key=key))
    return tuple(taken)


def _snapshot(name: str, value: Any) -> ev.Evidence:
    if isinstance(value, ModuleType):
        raise ThinkError(f"{quoted(name)} is a module. Give a figure or a table that it made.")
    if table := table_of(name, value):
        return table
    parts = _parts(value)
    figures = [figure for part in parts if (figure := _figure_of(part)) is not None]
    if png := (_drawn(name, figures) if figures and len(figures) == len(parts) else _png(value)):
        return ev.Evidence(name=name, kind="image", text=b64encode(png).decode())
    if parts and all(map(_shows_only_an_address, parts)):
        raise ThinkError(
            f"{quoted(name)} shows only as {summary(str(value), 70)}, which is no evidence. "
            "Give the DataFrame, figure, numbers or text that it holds."
        )
    text = mended(str(value))
    verify_evidence(ev.Evidence(name=name, kind="text", text=text))  # before any slow search of it
    return ev.Evidence(name=name, kind="text", text=blanked(text))


def _parts(value: Any) -> list[Any]:
    """What a plain container holds, such as the axes from `subplots`; or else the value itself."""
    if isinstance(value, dict):
        return list(value.values())
    if isinstance(value, list | tuple | set):
        return list(value)
    is_array_of_objects = hasattr(value, "flat") and str(getattr(value, "dtype", "")) == "object"
    return list(value.flat) if is_array_of_objects else [value]


def _shows_only_an_address(value: Any) -> bool:
    return not isinstance(value, str) and bool(_ADDRESS.fullmatch(str(value)))


def _figure_of(value: Any) -> Any:
    """The figure that it is, or is drawn in."""
    if isinstance(value, type):
        return None
    around = (getattr(value, "figure", None), getattr(value, "figure_", None), value)
    return next((each for each in around if hasattr(each, "savefig")), None)


def _drawn(name: str, figures: list[Any]) -> bytes:
    figure = figures[0]
    if any(other is not figure for other in figures):
        raise ThinkError(f"{quoted(name)} holds several figures. Give each a name of its own.")
    if hasattr(figure, "get_axes") and not _has_content(figure):
        raise ThinkError(
            f"{quoted(name)} is an empty figure. Name the figure in the cell that draws it, "
            "as in `fig, ax = plt.subplots()`: in a later cell, `plt.gcf()` is a new one."
        )
    out = BytesIO()
    style = {"dpi": 110, "bbox_inches": "tight", "facecolor": "white"}
    figure.savefig(out, format="png", metadata={"Software": None}, **style)
    return out.getvalue()


def _has_content(area: Any) -> bool:
    """Whether anything is drawn in a figure or some axes, or in those inside them."""
    inside = area.child_axes if hasattr(area, "child_axes") else area.get_axes()
    return any(getattr(area, kind, None) for kind in _DRAWN) or any(map(_has_content, inside))


def _png(value: Any) -> bytes | None:
    if isinstance(value, bytes):
        return value if value.startswith(_PNG) else None
    can_draw = hasattr(value, "_repr_png_") and not isinstance(value, type)
    shown = value._repr_png_() if can_draw else None
    data = shown[0] if isinstance(shown, tuple) else shown
    return b64decode(data) if isinstance(data, str) else data

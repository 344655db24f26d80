"""Rows as a spreadsheet, in which people's text stays text."""

import csv
import io
import re
from collections.abc import Iterable

from ..engine.text import printable

# What a spreadsheet would take for a formula, a number, a date, a time or a truth value.
_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_NOT_TEXT = re.compile(
    rf"\s*(?:[=+\-@'\uff1d\uff0b\uff0d\uff20]|(?:true|false)\s*\Z"
    rf"|(?=.{{0,30}}\d)(?:[\d\W]|e|[ap]m|(?:{_MONTH})[a-z]{{0,6}}){{1,40}}\Z)",
    re.I,
)


def as_csv(rows: Iterable[Iterable[object]]) -> bytes:
    """With a byte order mark, without which Excel would not read it as UTF-8."""
    out = io.StringIO()
    csv.writer(out, quoting=csv.QUOTE_ALL).writerows(map(_as_text, row) for row in rows)
    return out.getvalue().encode("utf-8-sig", "replace")


def _as_text(cell: object) -> object:
    if not isinstance(cell, str):
        return cell
    return f"'{printable(cell)}" if _NOT_TEXT.match(cell) else printable(cell)

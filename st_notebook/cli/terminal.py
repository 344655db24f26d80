"""Printing. Users' text never acts as markup or as a control code."""

import sys
from collections.abc import Iterable, Sequence

from ..engine.text import printable


def warn(message: str) -> None:
    print(printable(message), file=sys.stderr)


def print_table(head: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    listed = list(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for at, title in enumerate(head):
        numeric = all(isinstance(row[at], int | float) for row in listed)
        table.add_column(title, justify="right" if numeric else "left", overflow="fold")
    for row in listed:
        cells = (f"{cell:,}" if isinstance(cell, int | float) else str(cell) for cell in row)
        table.add_row(*(Text(printable(cell)) for cell in cells))
    Console(width=None if sys.stdout.isatty() else 500).print(table)

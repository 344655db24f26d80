"""`compare` on a class, and on ten classes."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from st_notebook.comparing import reports, slides
from tests.support import command
from tests.support.hand_ins import write_class

from .figures import Figure, pair, timed


def _compare(folder: Path) -> float:
    return timed(lambda: slides.as_page(reports.Comparison.of([folder])))


def _command(folder: Path) -> float:
    return timed(lambda: command("compare", folder, "--out", f"{folder}.html", check=True))


def measure(folder: Path) -> Iterator[Figure]:
    for size in (30, 300):
        write_class(folder / str(size), size)
    times = pair(7, partial(_compare, folder / "300"), partial(_compare, folder / "30"))
    yield Figure("300 hand-ins to a page, beside 30, with no time for starting", "s", *times)
    times = pair(5, partial(_command, folder / "300"), partial(_command, folder / "30"))
    yield Figure("The same, as the command", "s", *times, most=10)

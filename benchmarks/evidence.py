"""Evidence must cost no more for a large table, and nothing until it is looked at."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from matplotlib.figure import Figure as Plot

from st_notebook import Session
from st_notebook.render.exhibits import png_of
from st_notebook.session.api import log_of
from st_notebook.workbench.controls import Host
from st_notebook.workbench.painter import Painter

from .figures import Figure, pair, timed


def _snapshot(table: object) -> float:
    return timed(lambda: Session().think("See the table.", evidence={"table": table}))


def _painter(figure: bytes | None) -> Painter:
    session = Session()
    for number in range(200):
        evidence = {"curve": figure + str(number).encode()} if figure else {}  # no two alike
        session.think(f"Step {number} of the reasoning.", evidence=evidence)
    painter = Painter(log_of(session), Host(), lambda **parts: None)
    painter.detach()
    return painter


def measure(folder: Path) -> Iterator[Figure]:
    numbers = np.random.default_rng(0).random((10_000_000, 4))
    for library in (pd, pl):
        large, small = library.DataFrame(numbers), library.DataFrame(numbers[:1000])
        times = pair(25, partial(_snapshot, large), partial(_snapshot, small))
        what = f"A snapshot, {library.__name__}: 10 million rows beside 1,000"
        yield Figure(what, "s", *times, most=2)
    plot = Plot()
    plot.subplots().plot(numbers[:100])
    png = png_of(Session().think("See.", evidence={"plot": plot}).evidence["plot"])
    first, second = (partial(timed, _painter(figure).paint) for figure in (png, None))
    what = "A frame of 200 thoughts with a figure each, beside none"
    yield Figure(what, "s", *pair(51, first, second), most=1.2)

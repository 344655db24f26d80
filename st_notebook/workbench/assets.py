"""The built script and styles, for whichever host shows the workbench."""

from pathlib import Path

from ..engine.errors import MAX_CRITERIA
from ..render.grid import grid_style
from ..render.look import DARK
from ..render.svg import styles


def static(name: str) -> str:
    return Path(__file__).with_name("static").joinpath(name).read_text("utf-8")


def all_styles() -> str:
    return static("widget.css") + styles(DARK) + grid_style(MAX_CRITERIA + 1)

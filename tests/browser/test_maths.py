"""Formulas as Chromium draws them, in the workbench and in the record."""

from io import BytesIO
from pathlib import Path

import pytest
from PIL import Image, ImageStat

from st_notebook import Session

from ..support.stories import LOAD

TEXT = r"""Look.

$$\begin{aligned} a + b &= c \\ d &= e \end{aligned}$$

$$\cancel{\phantom{xx}}$$"""


@pytest.fixture(params=["workbench", "record"])
def thought(request, browser):
    if request.param == "workbench":
        book = request.getfixturevalue("notebook")([LOAD, f"%%think\n{TEXT}"])
        book.run_all()
        book.select("1")
        yield book.bench.locator(".stn-detail")
        return
    session = Session("Title")
    session.think(TEXT)
    session.export("out.html")
    with browser.new_page() as page:
        page.goto(Path("out.html").resolve().as_uri())
        yield page.locator("#n1")


def test_rows_line_up_and_what_is_cancelled_is_struck_out(thought):
    upper, lower = (thought.locator("mo", has_text="=").nth(n).bounding_box() for n in (0, 1))
    assert upper["x"] == pytest.approx(lower["x"], abs=1)
    assert lower["y"] > upper["y"] + upper["height"]
    struck = Image.open(BytesIO(thought.locator("math").last.screenshot())).convert("L")
    darkest, lightest = ImageStat.Stat(struck).extrema[0]
    assert lightest - darkest > 100

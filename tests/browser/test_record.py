"""The HTML record, as its reader gets it: on a desk, on a phone, and on paper."""

from pathlib import Path

import pandas as pd
import pytest

from st_notebook import Session

OPTIONS = ["Postgres: managed, with one read replica", "Dynamo: on demand", "Roach: three nodes"]
CRITERIA = ["monthly_cost_eur", "p99_latency_ms", "migration_weeks", "operations_hours"]
_MEASURE = """() => {
    const all = (css) => [...document.querySelectorAll(css)];
    return {
        clipped: all("html, .stn-grid, .stn-grid td, nav, aside").filter((it) =>
            it.scrollWidth > it.clientWidth + 1 ||
            (it.matches("nav, aside") && it.scrollHeight > it.clientHeight + 1)).length,
        narrowest: Math.min(...all(".stn-grid td:first-child").map((it) => it.clientWidth)),
        smallest: Math.min(...all("nav *").map((it) => parseFloat(getComputedStyle(it).fontSize))),
        branches: all("nav a").filter((it) => it.textContent.includes("Risk")).length,
    };
}"""


@pytest.mark.parametrize(("width", "media"), [(1280, "screen"), (390, "screen"), (680, "print")])
@pytest.mark.parametrize("more", [0, 2, 16])
def test_nothing_is_squeezed_or_clipped(browser, width, media, more):
    session = Session("Which database?")
    session.delegate("Which?", OPTIONS)
    numbers = [[1240, 41, 2, 6], [2980, 18, 9, 1.5], [3400, 66, 5, 22]]
    table = pd.DataFrame(numbers, ["Postgres", "Dynamo", "Roach"], CRITERIA)
    for at in range(more):
        table[f"mean_absolute_error_fold_{at}"] = [302.118351, 302.118352, at / 7]
    session.score(table, minimize=table.columns)
    session.pick("1a", reason="cheap")
    session.think("It is quick enough.")
    for at in range(8):
        session.think(f"Risk {at} is small, as the replica takes over.", branch=f"r{at}", origin=2)
    session.done("Use Postgres.", merge=[])
    session.export("record.html")
    page = browser.new_page(viewport={"width": width, "height": 800})
    page.emulate_media(media=media)
    page.goto(Path("record.html").absolute().as_uri())
    found = page.evaluate(_MEASURE)
    page.close()
    assert (found["clipped"], found["branches"]) == (0, 8)
    assert found["narrowest"] > 180 and found["smallest"] >= 12

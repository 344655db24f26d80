"""The manual's what-if, in JupyterLab."""

import json

from playwright.sync_api import expect

from ..support import JS, eventually
from ..support.roads import SMALL, TOP

CELLS = [
    """%load_ext st_notebook
from statistics import mean, median
from st_notebook import picked

old = [31, 28, 35, 30, 33, 29, 36, 240, 32, 34, 27, 95]  # seconds to check out, day by day
new = [44, 41, 30, 27, 29, 26, 31, 28, 25, 30, 33, 24]""",
    """%%think --delegate --name slow
Do very slow days count?
- Keep: they happened
- Drop: over 90 s, the site was down
- Cap: count them as 60 s""",
    """%%think --delegate --name start
When does the test start?
- At once
- After two days: people were still learning
- After a week""",
    """%%think --delegate --name centre
Which average?
- Mean
- Median""",
    """%think pick slow.keep --reason customers waited on those days too
%think pick start."at once"
%think pick centre.mean""",
    """def typical(days):
    days = days[picked("start", {"At once": 0, "After two days": 2, "After a week": 7}) :]
    if picked("slow") == "Drop":
        days = [day for day in days if day <= 90]
    if picked("slow") == "Cap":
        days = [min(day, 60) for day in days]
    return picked("centre", {"Mean": mean, "Median": median})(days)


saved = typical(old) - typical(new)""",
    """%%think --done --name quicker --format --holds "saved > 5"
The new checkout saves {saved:.0f} seconds.""",
    "%think whatif --all --show saved",
    "%think export checkout.html",
]


def test_from_a_first_run_all_to_another_road_and_a_page_to_hand_over(notebook, node):
    book = notebook(CELLS)
    book.run_all()
    book.activate(7)
    view = book.page.get_by_role("region", name="What if")
    expect(view).to_contain_text("Holds on 8 of 18 roads")
    expect(view).not_to_contain_text("as they last ran")
    curve = view.get_by_role("slider")
    curve.click()
    curve.press("Home")
    expect(view.locator(".stn-road")).to_contain_text("it fails")
    expect(curve).to_have_attribute("aria-valuetext", "slow: Drop")
    curve.press("ArrowRight")
    expect(curve).to_have_attribute("aria-valuenow", "2")
    curve.press("End")
    expect(curve).to_have_attribute("aria-valuetext", "start: After a week")
    book.page.evaluate((JS / "node_modules/axe-core/axe.min.js").read_text("utf-8"))
    found = book.page.evaluate("axe.run('.stn-whatif')")["violations"]
    assert [each["id"] for each in found if each["impact"] in ("serious", "critical")] == []

    view.get_by_label("Reason (optional)").fill("it had settled")
    view.get_by_role("button", name="Take this road").click()
    expect(view).to_contain_text("This what-if is stale")
    assert '%think pick start."after a week" --reason it had settled' in book.sources[4]
    view.get_by_role("button", name="Run again").click()
    record = book.folder / "checkout.html"
    eventually(lambda: "On your road it is 57.6" in record.read_text())
    assert "what-if is stale" not in record.read_text()
    book.dock()
    book.select("1")
    expect(book.option("1b")).to_contain_text("If picked: the claim fails · saved 3")


def test_an_interrupt_keeps_the_roads_that_ended_and_a_saved_page_shows_them(notebook):
    stall = "import time\nif x == 3: time.sleep(600)"
    book = notebook([TOP, *SMALL, stall, "%think whatif --all", "print('below')"])
    book.run(*range(len(SMALL) + 4), wait=False)
    book.activate(9)
    expect(book.cell(9)).to_contain_text("5 of 6 roads, about", timeout=60_000)
    book.command("notebook:interrupt-kernel")
    expect(book.page.get_by_role("region", name="What if")).to_contain_text("only the 5 roads")
    book.settle()
    cells = json.loads(book.save().read_text())["cells"]
    assert "Holds on 2 of 5 roads" in json.dumps(cells[9]["outputs"]) and not cells[10]["outputs"]

"""The manual's what-if, in JupyterLab."""

import json

from playwright.sync_api import expect

from ..support import JS, ROOT, eventually
from ..support.roads import SMALL, TOP
from ..test_manual import blocks

CELLS = [cell.strip() for cell in blocks(ROOT / "docs" / "whatif.md", "python", "ipython")]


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

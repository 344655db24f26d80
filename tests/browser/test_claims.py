"""Evidence, a grid and a failing claim, in the dock."""

from playwright.sync_api import expect

from ..support.stories import LOAD

DATA = """import pandas as pd
from matplotlib.figure import Figure
best = 0.96
results = pd.DataFrame({"recall": [best, 0.93], "<b>kb": [90, 2]}, ["Logistic", "Forest"])
curve = Figure(figsize=(3, 2)); _ = curve.subplots().plot([1, 3, 2])"""
CELLS = [
    LOAD,
    DATA,
    "%%think --delegate --name family\nWhich family?\n- Logistic\n- Forest",
    "%think score family results --max recall --min <b>kb",
    '%%think --evidence curve results --holds "best > 0.95"\nIt meets the target.',
    "%%think --done\nShip it.",
]


def test_new_data_shows_in_the_dock_and_a_pick_is_confirmed_with_a_new_reason(notebook):
    book = notebook(CELLS)
    book.run_all()
    book.dock()
    book.click("1a", "the best recall")
    book.select("2")
    inspector = book.bench.get_by_role("region", name="Inspector")
    expect(inspector.get_by_alt_text("The figure curve")).to_be_visible()
    expect(inspector.locator("th").last).to_have_text("<b>kb")
    book.select("1")
    inspector.get_by_label("<b>kb").check()
    first, second = (row.bounding_box()["y"] for row in inspector.locator("tbody tr").all())
    assert second < first

    book.edit(1, DATA.replace("0.96", "0.9"))
    book.restart()
    book.run_all()
    expect(book.bench.locator(".stn-flag")).to_have_text(
        ["Pick outdated", "Claim fails", "In doubt"]
    )
    book.select("1")
    book.bench.get_by_label("Reason (optional)").fill("easier to audit")
    book.button("Confirm", exact=True).click()
    expect(book.bench.get_by_text("Picked by user: easier to audit")).to_be_visible()
    expect(book.bench.locator(".stn-flag")).to_have_text(["Claim fails", "In doubt"])


def test_an_edited_claim_stops_require_and_heads_the_record(notebook):
    small = '%%think --holds "x < 5"\nx is small.'
    book = notebook([f"{LOAD}\nx = 1", CELLS[-1], small, "%think export out.md", "%think require"])
    book.run_all()
    book.dock()
    assert book.trouble() == {}
    book.edit(2, small.replace("<", ">"))
    book.run(3, 4)
    for at in (3, 4):
        expect(book.cell(at)).to_contain_text("Edited since it ran")
    expect(book.bench.locator(".stn-flag")).to_have_text(["In doubt"])
    expect(book.bench).to_contain_text("Edited since it ran")
    book.edit(2, small)
    book.run(3, 4)
    assert book.trouble() == {}
    expect(book.cell(3)).not_to_contain_text("vouched for")
    expect(book.bench.locator(".stn-flag")).to_have_count(0)

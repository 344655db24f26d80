"""In JupyterLab, an analysis follows each changed click, and old numbers are always marked."""

import re

from playwright.sync_api import expect

from ..support.stories import LOAD

ANALYSIS = [
    f"{LOAD}\nimport pandas as pd\nfrom st_notebook import all_picked, picked\n"
    "df = pd.DataFrame({'deaths': [1, 2, 6, 91], 'wind': [10] * 4, 'year': [100] * 4})",
    "%%think --delegate --name rows\nWhich storms count?\n- All\n- No outlier: it dwarfs the rest",
    "%think pick rows.b --reason one storm would decide it",
    'df = df[df.deaths < picked("rows", {"All": 1000, "No outlier": 50})]\nprint(len(df), "rows")',
    "%%think --delegate --name centre\nWhich average?\n- Mean\n- Median",
    "%think pick centre.mean",
    "%%think --delegate --name extra\nWhat is added?\n- Wind\n- Year",
    "%think pick extra.wind",
    'x = df.deaths.agg(picked("centre").lower())\n'
    'x += sum(df[name.lower()][0] for name in all_picked("extra"))',
    "print(x)",
    "%%think --done --format\nIt comes to {x}.",
]

_NO_WORD_OF_IT = '!jupyterapp.shell.currentWidget.model.toString().includes("another pick")'


def marked(book):
    return [at for at in range(len(book.sources)) if "another pick" in book.mark(at)]


def conclusion(book):
    return book.records()[-1]["text"]


def run_again(book, button):
    before = book.python("import os; print(os.getpid())")
    button.click()
    expect(book.page.locator(".stn-mark")).to_have_count(0, timeout=60_000)
    expect(book.page.locator(".stn-dock .stn")).to_contain_text("It comes to", timeout=60_000)
    book.settle()
    assert book.python("import os; print(os.getpid())") != before


def test_three_forks_follow_every_changed_click(notebook):
    book = notebook(ANALYSIS)
    book.run_all()
    book.dock()
    assert conclusion(book) == "It comes to 13.0."
    book.click("1a", "it really happened")
    assert book.sources[2].endswith("\n%think pick rows.all --reason it really happened")
    assert marked(book) == list(range(3, 11))
    book.run(3, 8, 9)  # the row that was filtered out does not come back
    book.settle()
    assert (book.python("print(len(df))"), marked(book)) == ("3\n", list(range(3, 11)))
    book.activate(3)
    run_again(book, book.cell(3).get_by_role("button", name="Run again"))
    assert conclusion(book) == "It comes to 35.0."
    book.click("2b")
    assert marked(book) == [8, 9, 10]
    book.select("3b")
    book.option("3b").click(modifiers=["Shift"])
    book.settle()
    run_again(book, book.button("Run again"))
    assert conclusion(book) == "It comes to 114.0."
    book.select("4")
    expect(book.bench).to_contain_text("written under another pick")
    book.button("Confirm").click()
    book.settle()
    assert book.python("import st_notebook; print(st_notebook.current().check())") == "[]\n"
    book.select("1")
    book.button(re.compile("Go to the code: df = df")).first.click()
    assert book.active == 3


def test_the_marks_are_saved_and_show_with_no_kernel(notebook):
    book = notebook(ANALYSIS)
    book.run_all()
    book.dock()
    book.click("2b")
    book.restart()
    assert marked(book) == [8, 9, 10]
    book.save()
    book.page.reload()
    expect(book.page.locator(".stn-mark").first).to_be_attached(timeout=60_000)
    assert marked(book) == [8, 9, 10]
    book.wait_for_kernel()
    book.run(0)
    book.dock()
    book.undo()
    assert marked(book) == []
    book.page.wait_for_function(_NO_WORD_OF_IT)  # figures are redrawn once the page is still
    assert "another pick" not in book.save().read_text()


def test_keep_follows_a_changed_label(notebook):
    asked = "%%think --delegate --name how\nHow?\n- Buss\n- Tram"
    book = notebook([LOAD, asked, "%think pick how.buss --reason cheap", "%%think --from 1a\nOn."])
    book.run_all()
    book.dock()
    book.edit(1, asked.replace("Buss", "Bus"))
    book.run(1)
    expect(book.bench).to_contain_text("Buss is now Bus")
    book.button("Keep").click()
    expect(book.bench).to_contain_text("Picked by user: cheap")
    assert book.sources[2:] == ["%think pick how.bus --reason cheap", "%%think --from how.bus\nOn."]
    assert book.trouble() == {}

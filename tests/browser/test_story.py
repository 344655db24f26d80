"""The first five minutes, and keeping what was clicked."""

import re
import subprocess
import sys

import nbformat
import pytest
from playwright.sync_api import expect

from st_notebook import load

from ..support import eventually
from ..support.stories import STORY, STORY_PARENTS, parents, shape

pytestmark = pytest.mark.tour


def tell_story(book):
    book.run(0, 1, 2)
    book.bench.get_by_label("Reason (optional)").fill("the slow log")
    book.pick("Database")
    assert book.sources[3] == "%think pick where.database --reason the slow log"
    for _ in STORY[3:]:
        book.next()  # the click has left the cell below its own as the active one
    expect(book.node("6")).to_be_visible()


def nbconvert(book, *flags):
    program = [sys.executable, "-m", "nbconvert", *flags, "--output", "converted", book.path]
    subprocess.run(program, check=True, capture_output=True, timeout=120)


def shows_pictures_and_no_error(page, count=5):
    pictures = page.locator(".stn-picture img:visible")
    expect(pictures).to_have_count(count)
    assert all(pictures.evaluate_all("all => all.map(image => image.naturalWidth > 0)"))
    trouble = re.compile("Loading widget|model not found|Error displaying|Workbench")
    expect(page.get_by_text(trouble).locator("visible=true")).to_have_count(0)


@pytest.mark.parametrize("app", ["lab", "notebook"])
def test_a_click_puts_thought_3_under_2b_and_survives_restart_and_run_all(notebook, app):
    book = notebook(STORY, app=app, fresh=True)
    tell_story(book)
    exported = load(book.folder / "latency.json")
    assert parents(exported.to_records()) == STORY_PARENTS
    assert exported[2].choice.reason == "the slow log"
    expect(book.bench).to_have_count(1)

    book.restart()
    book.run_all()
    expect(book.bench.get_by_text("the slow log", exact=False).first).to_be_visible()
    expect(book.bench).to_have_count(1)
    assert shape(book.records()) == shape(exported.to_records())


def test_a_pick_changed_halfway_survives_a_partial_run_and_nbconvert(notebook):
    book = notebook([*STORY[:4], "%%think\nThe hops add 200 ms.", STORY[-1]])
    book.run(0, 1, 2)
    book.pick("Database")
    book.run(4)
    book.node("2a").click()
    book.button("Pick this").click()
    book.settle()
    assert book.sources[5] == "%think pick where.network"
    book.run(6)
    before = book.records()
    assert parents(before) == {"1": [], "2": ["1"], "3": ["2b"], "4": ["2a"]}
    book.restart()
    book.run(0, 1)
    book.restart()
    book.run_all()
    assert shape(book.records()) == shape(before)

    (book.folder / "latency.json").unlink()
    book.save()
    nbconvert(book, "--execute", "--to", "html")
    assert shape(load(book.folder / "latency.json").to_records()) == shape(before)
    book.page.route(re.compile("^https:"), lambda route: route.abort())  # nbconvert's own scripts
    book.page.goto((book.folder / "converted.html").as_uri())
    shows_pictures_and_no_error(book.page, 3)
    book.foreign_requests.clear()


def test_a_colleague_needs_only_the_notebook(notebook):
    book = notebook(STORY)
    tell_story(book)
    assert load(book.save()).to_records() == book.records()
    copy = notebook(book.sources)
    copy.python("import os; os.environ['ST_NOTEBOOK_STORE'] = 'empty.sqlite3'")
    copy.run_all()
    assert shape(copy.records()) == shape(book.records())
    assert (copy.folder / "empty.sqlite3").exists()


def test_a_reopened_notebook_shows_its_pictures(notebook):
    book = notebook(STORY, viewport={"width": 1280, "height": 5000})
    tell_story(book)
    book.command("docmanager:save")
    saved = nbformat.read(book.path, 4)
    assert "widgets" not in saved.metadata
    assert "an index  [picked: the slow log]" in saved.cells[3].outputs[0].data["text/plain"]

    book.restart()
    book.open()
    shows_pictures_and_no_error(book.page)

    saved.cells.append(nbformat.v4.new_markdown_cell("An edit elsewhere voids the signature."))
    nbformat.write(saved, book.folder / "untrusted.ipynb")
    book.open("untrusted.ipynb")
    shows_pictures_and_no_error(book.page)

    for name in ("notebook.ipynb", "untrusted.ipynb"):
        book.open_without_kernel(name)
        shows_pictures_and_no_error(book.page)

    nbconvert(book, "--to", "html")
    book.page.route(re.compile("^https:"), lambda route: route.abort())
    book.page.goto((book.folder / "converted.html").as_uri())
    shows_pictures_and_no_error(book.page)
    book.foreign_requests.clear()


def test_after_a_page_reload_the_view_works_and_moves_on(notebook):
    book = notebook(STORY)
    book.run(0, 1, 2)
    expect(book.bench).to_be_visible()
    book.command("docmanager:save")
    book.open()
    book.pick("Database")
    book.run(4)
    expect(book.node("3")).to_be_visible()
    expect(book.bench).to_have_count(1)
    expect(book.page.locator(".stn-picture:visible")).to_have_count(2)
    assert parents(book.records())["3"] == ["2b"]


def test_a_long_notebook_scrolled_away_and_back(notebook):
    book = notebook([*STORY[:3], *(f"print('line\\n' * 9, {n})" for n in range(80))])
    book.run_all()
    for index in (82, 2):
        book.page.evaluate("at => jupyterapp.shell.currentWidget.content.scrollToItem(at)", index)
    book.pick("Runtime")
    book.node("2c").scroll_into_view_if_needed()
    expect(book.node("2c")).to_be_in_viewport()


def test_a_click_says_when_the_kernel_is_busy_or_gone(notebook):
    waiting = "import os, time\nwhile not os.path.exists('go'): time.sleep(0.05)"
    book = notebook([*STORY[:3], waiting])
    book.run(0, 1, 2)
    book.run(3, wait=False)
    book.button("Database").click()
    expect(book.bench.get_by_text("The kernel is busy")).to_be_visible()
    (book.folder / "go").touch()
    expect(book.button("Database")).to_have_attribute("aria-pressed", "true")
    expect(book.bench.get_by_text("The kernel is busy")).to_have_count(0)
    book.restart()
    book.button("Network").click()
    eventually(lambda: "gone" in book.bench.inner_text())

"""Small things in the workbench that stop a person's work."""

import nbformat
import pytest
from playwright.sync_api import expect

from ..support.chat import Fails
from ..support.stories import LOAD

ASK = "%%think --delegate --name way\nWhich way?\n- Cache\n- Split\n- Wait"


def width(locator):
    return locator.bounding_box()["width"]


def test_jupyters_shortcuts_pass_and_its_plain_keys_do_not(notebook):
    book = notebook([LOAD, ASK])
    book.run_all()
    book.button("Cache").focus()
    for key in ("x", "ControlOrMeta+Backspace"):
        book.page.keyboard.press(key)
    assert book.sources[:2] == [LOAD, ASK]
    book.dock()
    book.pick("Split")
    assert book.page.evaluate("document.activeElement.closest('.stn-dock') !== null")
    with book.page.expect_response(
        lambda reply: reply.request.method == "PUT" and ".ipynb" in reply.url
    ):
        book.page.keyboard.press("ControlOrMeta+s")
    assert "%think pick way.split" in [cell.source for cell in nbformat.read(book.path, 4).cells]


def test_a_change_of_mind_about_writing_leaves_no_empty_thought(notebook):
    book = notebook([LOAD, "%%think\nFirst."])
    book.run_all()
    book.dock()
    book.button("Continue").dblclick(delay=120)
    for way, line in (("Branch", "--from 1"), ("Conclude", "--done")):
        book.button(way).click()
        expect(book.page.locator(".jp-mod-editMode .cm-focused")).to_contain_text(line)
    book.page.keyboard.type("So.")
    book.button("Ask").click()
    expect(book.page.locator(".jp-mod-editMode .cm-focused")).to_contain_text("--delegate")
    assert sorted(filter(None, book.sources[2:])) == ["%%think --delegate\n", "%%think --done\nSo."]


@pytest.mark.parametrize("app", ["lab", "notebook"])
def test_a_narrow_window_keeps_its_page_and_closing_keeps_the_focus(notebook, app):
    book = notebook([LOAD, ASK], app=app, fresh=True, viewport={"width": 700, "height": 800})
    book.run_all()
    if app == "lab":
        book.command("filebrowser:activate")
    book.dock()
    book.page.wait_for_function("jupyterapp.shell.currentWidget.node.clientWidth > 250")
    book.button("Close the dock").focus()
    book.page.keyboard.press("Enter")
    expect(book.page.locator(".jp-NotebookPanel:focus-within")).to_have_count(1)
    if app == "lab":
        book.dock()
        book.command("filebrowser:activate")
        expect(book.page.locator(".stn-dock")).to_be_hidden()


def test_search_follows_a_replay_and_scores_say_what_they_are(notebook):
    score = "cost = {'Cache': 12.5, 'Split': 40.25, 'Wait': 3}\n%think score way cost --lower"
    book = notebook([f"{LOAD}\n%think new Slow checkout", ASK, score, "%%think --from 1\nA cache."])
    book.run_all()
    book.dock()
    expect(book.bench).to_contain_text("Score: cost; lower is better")
    assert book.option("1b").bounding_box()["height"] < 34
    book.bench.get_by_label("Search").fill("cache")
    expect(book.bench).to_contain_text("2 found")
    assert width(book.bench.locator(".stn-title")) > 90
    book.bench.get_by_role("slider").fill("1")
    expect(book.bench).to_contain_text("1 found")


def test_after_resume_only_the_live_tree_shows(notebook, chat):
    chat.script = [Fails(401, "Bad key.")]
    book = notebook([LOAD, f"%think model m --url {chat.url}", "%%think --auto\nWhich way?"])
    book.run_all()
    book.button("Resume").click()
    expect(book.option("2a")).to_be_visible()
    expect(book.page.locator(".stn-picture:visible")).to_have_count(0)


def test_run_again_comes_back_to_the_tree_of_the_active_cell(notebook):
    reader = "from st_notebook import picked\npicked('way')"
    cells = [f"{LOAD}\n%think new First", ASK, "%think pick way.cache", reader]
    book = notebook([*cells, "%think new Second", "%%think\nOther work."])
    book.run_all()
    book.dock()
    book.activate(1)
    book.click("1b")
    with book.page.expect_response("**/restart*"):
        book.button("Run again").click()
    book.page.wait_for_function(
        "jupyterapp.shell.currentWidget.model.cells.get(3).outputs.toJSON()"
        ".some(output => output.data?.['text/plain'] === `'Split'`)"
    )
    book.settle()
    expect(book.bench.locator(".stn-title")).to_contain_text("First")

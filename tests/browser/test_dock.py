"""The docked workbench, writing from the tree, and what the page looks like."""

import pytest
from playwright.sync_api import expect

from ..page.cells import A, B
from ..support import ROOT
from ..support.analyses import ANALYSIS
from ..support.stories import LOAD, STORY, STORY_PARENTS, parents

pytestmark = pytest.mark.tour

LAPTOP = {"viewport": {"width": 1366, "height": 768}}
GROW = f"""import sys; sys.path.insert(0, {str(ROOT)!r})
from st_notebook import current
from tests.support.analyses import grow
grow(current(), 200, 10)
%think"""


def active_source(book):
    code = "jupyterapp.shell.currentWidget.content.activeCell.model.sharedModel.getSource()"
    return book.page.evaluate(code)


class Mouse:
    def __init__(self, book):
        self.book = book

    def press(self, name):
        self.book.button(name).click()

    def select(self, ref):
        self.press(f"Select {ref}")


class Keyboard(Mouse):
    def press(self, name):
        keys, target = self.book.page.keyboard, self.book.button(name)
        expect(target).to_be_visible()
        keys.press("ControlOrMeta+;")
        for _ in range(30):
            if target.evaluate("element => element === document.activeElement"):
                return keys.press("Enter")
            keys.press("Tab")
        pytest.fail(f"Tab never gets to {name}.")

    def select(self, ref):
        assert ref == "2c"
        for key in ("ControlOrMeta+;", "Home", *["ArrowDown"] * 4):
            self.book.page.keyboard.press(key)
            self.book.settle()


@pytest.mark.parametrize(("hand", "app"), [(Mouse, "lab"), (Keyboard, "lab"), (Mouse, "notebook")])
def test_the_whole_story_is_built_from_the_dock_by_typing_only_prose(notebook, hand, app):
    book = notebook([LOAD], app=app, **LAPTOP)
    book.run(0)
    book.dock()
    hand = hand(book)

    def write(way, cell):
        hand.press(way)
        expect(book.page.locator(".stn-thought .cm-content:focus")).to_be_visible()
        book.page.keyboard.type(cell.partition("\n")[2])
        book.next()

    write("Continue", STORY[1])
    write("Ask", STORY[2])
    hand.press("Database")
    book.settle()
    write("Continue", STORY[3])
    hand.select("2c")
    expect(book.bench.get_by_text("From 2c", exact=True)).to_be_visible()
    write("Branch", STORY[4])
    write("Merge", STORY[5])
    write("Conclude", STORY[6])
    assert parents(book.records()) == STORY_PARENTS
    expect(book.button("Legend")).to_be_in_viewport(ratio=1)
    assert [source.partition("\n")[0] for source in book.sources[1:] if source] == [
        "%%think",
        "%%think --delegate",
        "%think pick database",
        "%%think",
        "%%think --from 2.runtime",
        "%%think --merge",
        "%%think --done",
    ]
    expect(book.bench).to_have_count(1)


def test_the_dock_follows_the_active_cell_and_a_node_leads_to_its_cell(notebook):
    book = notebook([*ANALYSIS, "%think new Another", A], **LAPTOP)
    book.run_all()
    book.dock()
    expect(book.bench).to_contain_text("Another")
    book.activate(3)
    expect(book.bench.get_by_text("From 3", exact=True)).to_be_visible()
    book.node("25").click(position={"x": 60, "y": 8})
    expect(book.cell(len(ANALYSIS) - 1)).to_be_in_viewport()
    assert active_source(book) == ANALYSIS[-1]
    expect(book.bench.locator(".stn-view:focus-within")).to_be_visible()

    book.restart()
    expect(book.bench).to_have_count(0)
    book.run(0)
    expect(book.bench.get_by_text("25 thoughts")).to_be_attached()
    book.save()
    book.page.reload()
    expect(book.page.locator(".stn-dock").get_by_text("25 thoughts")).to_be_attached()


def test_the_workbench_moves_between_the_dock_and_the_page(notebook):
    book = notebook([LOAD, A, B])
    book.run_all()
    inline = book.page.locator(".jp-Cell .stn")
    for _ in range(2):
        book.button("Dock").click()
        expect(inline).to_have_count(0)
        book.button("Close the dock").click()
        expect(book.cell(2).locator(".stn")).to_be_visible()
    book.delete(2)
    expect(book.cell(1).locator(".stn")).to_be_visible()


@pytest.mark.parametrize("width", [1366, 700])
@pytest.mark.parametrize("docked", [True, False], ids=["docked", "inline"])
def test_at_25_thoughts_every_fork_is_in_view_and_labelled(notebook, docked, width):
    book = notebook(ANALYSIS, viewport={"width": width, "height": 768})
    book.run_all()
    if docked:
        book.dock()
    book.bench.scroll_into_view_if_needed()
    for row in book.records():
        if row["kind"] == "proposal" or row["mode"] in ("delegate", "merge"):
            expect(book.node(row["ref"])).to_be_in_viewport(ratio=0.99)
    expect(book.bench.get_by_text("they wrote the importer")).to_have_count(1)


def test_at_200_thoughts_the_whole_shape_is_in_view_and_zoom_adds_words(notebook):
    book = notebook([LOAD, GROW], **LAPTOP)
    book.run_all()
    book.dock()
    rows = book.records()
    questions = {row["parents"][0] for row in rows if row["kind"] == "proposal"}
    for ref in questions | {"1", "200"}:
        expect(book.node(ref)).to_be_in_viewport()
    for ref in (row["ref"] for row in rows if row["state"] == "open"):
        expect(book.node(ref)).to_be_in_viewport()
    labels = book.bench.locator(".stn-text:visible")
    before = labels.count()
    book.button("Zoom in").click()
    assert labels.count() > before
    book.button("Fit").click()
    assert labels.count() == before


def test_plain_cells_are_quiet_small_and_kept_true(notebook):
    cells = [f"%%think\nStep {n} of the argument, which takes a sentence or so." for n in range(50)]
    book = notebook([LOAD, *cells])
    book.run_all()
    assert book.save().stat().st_size < 100_000
    book.activate(2)
    output = book.cell(2).locator(".jp-Cell-outputArea")
    expect(output).to_contain_text("Thought 2 · follows 1, “Step 0")
    assert output.bounding_box()["height"] <= 120
    book.move(3, 1)
    expect(output).to_contain_text("Thought 2 · follows 1, “Step 2")


def test_a_thought_is_edited_as_wrapped_prose_and_tab_completes(notebook):
    book = notebook([*STORY[:3], "for x in (): pass"])
    book.run(0, 1, 2)
    editor, keys = book.cell(3).locator(".cm-content"), book.page.keyboard
    editor.click()
    keys.press("ControlOrMeta+a")
    keys.type("%%think --from where.da")
    keys.press("Tab")
    book.page.locator(".jp-Completer-item", has_text="where.database").click()
    expect(editor).to_have_text("%%think --from where.database")
    keys.press("Enter")
    keys.insert_text("This is for " + "a long time " * 40)
    body = editor.locator(".cm-line").last
    assert body.bounding_box()["height"] > 40
    expect(body.locator("span")).to_have_count(0)  # Python would colour "is" and "for"
    keys.press("ControlOrMeta+a")
    keys.insert_text("x is None")
    expect(editor.locator("span", has_text="is")).to_have_count(1)


def test_after_a_cell_has_run_the_buttons_go_on_from_its_thought(notebook):
    book = notebook([LOAD, A, "%%think --from 1\nAside."], **LAPTOP)
    book.run_all()
    book.dock()
    book.select("1")
    for text in ("Second.", "Third."):
        book.button("Continue").click()
        expect(book.page.locator(".stn-thought .cm-content:focus")).to_be_visible()
        book.page.keyboard.type(text)
        book.next()
    assert parents(book.records()) == {"1": [], "2": ["1"], "3": ["2"], "4": ["1"]}


def test_an_option_that_moves_under_the_pointer_is_not_picked_by_a_second_click(notebook):
    book = notebook(ANALYSIS, **LAPTOP)
    book.run_all()
    book.dock()
    box = book.node("11").bounding_box()
    for _ in range(2):
        book.page.mouse.click(box["x"] + 150, box["y"] + 10)
        book.settle()
    assert book.sources == ANALYSIS

"""Looking and deciding, by mouse and by keyboard."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from st_notebook import Session, load

from ..support import JS, eventually
from ..support.analyses import ANALYSIS, grow
from ..support.stories import AWKWARD, LOAD, STORY

SESSION = LOAD + "\nfrom st_notebook import *\ns = current()"
CHAIN = "for n in range(1, 1001): s.think(f'Step {n}, ' + 'and so on ' * 9)\n%think"
OVERFLOWING = """nodes => nodes.flatMap(node => {
    const box = node.querySelector("rect").getBoundingClientRect();
    return [...node.querySelectorAll("text")].filter(text => {
        const { left, right, top, bottom } = text.getBoundingClientRect();
        return left < box.left || right > box.right || top < box.top || bottom > box.bottom;
    }).map(text => text.textContent);
})"""


@pytest.fixture
def story(notebook):
    book = notebook(STORY, permissions=["clipboard-read", "clipboard-write"])
    book.run(0, 1, 2)
    expect(book.node("2c")).to_be_visible()
    return book


def transform(book):
    style = book.bench.locator(".stn-sheet").get_attribute("style")
    return [float(number) for number in re.findall(r"-?[\d.]+", style)]


def inspector(book):
    return book.bench.get_by_role("region", name="Inspector")


def test_own_option_changed_pick_and_undo(story):
    story.button("None of these").click()
    story.button("Add and pick").click()
    expect(story.bench.locator(".stn-problem")).to_contain_text("empty")
    story.bench.get_by_label("Your own option").fill("Cache: it's <b>cold</b>")
    story.button("Add and pick").click()
    own = story.button("Cache: it's <b>cold</b>")
    expect(own).to_have_attribute("aria-pressed", "true")
    story.button("Network").click(modifiers=["Shift"])
    expect(story.bench.locator(".stn-option[aria-pressed=true]")).to_have_count(2)
    story.button("Runtime").click()
    expect(own).to_have_attribute("aria-pressed", "false")
    picked = story.sources
    for _ in range(3):
        story.button("Undo").click()
    expect(own).to_have_count(0)
    assert {row["state"] for row in story.records()} == {"active", "open"}
    for _ in range(3):
        story.button("Redo").click()
        story.settle()
    expect(story.button("Runtime")).to_have_attribute("aria-pressed", "true")
    expect(story.button("Redo")).to_be_disabled()
    assert story.sources == picked


def test_inspector_slider_legend_and_downloads(story, tmp_path):
    story.button("Select 2c without picking it").click()
    expect(inspector(story)).to_contain_text("longer GC pauses")
    expect(story.button("Pick this")).to_have_css("border-radius", "7px")
    story.button("Close the inspector").click()

    story.bench.get_by_role("slider").press("Home")
    expect(story.node("2")).to_have_count(0)
    story.button("Back to latest").click()
    expect(story.node("2")).to_be_visible()
    story.button("Legend").click()
    expect(story.bench.get_by_text("Not taken")).to_be_visible()

    for extension in ("json", "png"):
        with story.page.expect_download() as download:
            story.bench.get_by_label("Download").select_option(extension)
        download.value.save_as(tmp_path / download.value.suggested_filename)
    assert load(tmp_path / "thoughts.json").to_records() == story.records()
    assert (tmp_path / "thoughts.png").read_bytes().startswith(b"\x89PNG")


def test_a_proposal_is_picked_from_the_inspector(story):
    story.node("2").click()
    expect(inspector(story)).to_contain_text("Where does the time go?")
    expect(story.button("Pick this")).to_have_count(0)
    story.bench.get_by_label("Reason").fill("Slow log")
    story.button("Select 2b").click()
    story.button("Pick this").click()
    expect(story.button("Database")).to_have_attribute("aria-pressed", "true")
    expect(story.bench.locator(".stn-verdict")).to_contain_text("Slow log")
    expect(inspector(story)).to_have_count(0)


def test_a_new_thought_keeps_zoom_selection_and_a_half_typed_reason(story):
    for pressed in ("false", "true"):  # cards stay, once they have been asked for
        story.button("Show as cards").click()
        expect(story.button("Show as cards")).to_have_attribute("aria-pressed", pressed)
    story.button("Select 2a").click()
    expect(inspector(story)).to_be_visible()
    story.button("Zoom in").click()
    scale = transform(story)[2]
    story.bench.get_by_label("Reason (optional)").fill("half a")
    story.run(3)
    expect(story.node("3")).to_be_attached()
    assert transform(story)[2] == scale > 1
    expect(inspector(story)).to_contain_text("cross-zone")
    reason = story.bench.get_by_label("Reason (optional)")
    reason.press("End")
    story.python("import st_notebook; st_notebook.current().think('Meanwhile.')")
    expect(story.node("4")).to_be_attached()
    story.page.keyboard.type(" reason")
    expect(reason).to_have_value("half a reason")


def test_everything_by_keyboard(story):
    keys = story.page.keyboard

    def tab_to(target):
        for _ in range(25):
            if target.evaluate("element => element === document.activeElement"):
                return
            keys.press("Tab")
        pytest.fail("Tab never gets there.")

    story.bench.get_by_label("Search").focus()
    tab_to(story.bench.get_by_role("group", name="Thought tree"))
    for key, text in [("Home", "Tuesday"), ("ArrowDown", "Where"), ("End", "GC pauses")]:
        keys.press(key)
        expect(inspector(story)).to_contain_text(text)
    keys.press("+")
    assert transform(story)[2] > 1
    keys.press("Escape")
    expect(inspector(story)).to_be_hidden()
    tab_to(story.button("Database"))
    keys.press("Space")
    story.settle()
    expect(story.button("Database")).to_have_attribute("aria-pressed", "true")
    expect(story.button("Database")).to_be_focused()
    tab_to(story.bench.get_by_label("Reason (optional)"))
    keys.type("add dd x m\n")  # Jupyter's own shortcuts must not hear these
    expect(story.bench.get_by_text("Picked by user: add dd x m")).to_be_visible()
    assert story.sources == [
        *STORY[:3],
        "%think pick where.database --reason add dd x m",
        *STORY[3:],
    ]


def test_jupyters_shortcuts_hear_no_key_that_is_pressed_in_the_workbench(story):
    keys = story.page.keyboard
    story.pick("Database")
    cells = story.sources
    keys.type("x")
    story.node("2").click()
    keys.type("ddx")
    text = inspector(story).locator(".stn-detail")
    text.click()
    for key in ("ArrowDown", "ArrowUp", "x"):
        keys.press(key)
    expect(text).to_be_focused()
    keys.press("Escape")
    expect(inspector(story)).to_be_hidden()
    expect(story.bench.get_by_role("group", name="Thought tree")).to_be_focused()
    story.bench.get_by_role("slider").press("ArrowLeft")
    expect(story.bench.get_by_text("Step 2 of 3")).to_be_visible()
    assert story.sources == cells


def test_the_slider_holds_still_and_nothing_is_undone_from_the_past(notebook):
    book = notebook(ANALYSIS[:12])
    book.run_all()
    slider = book.bench.get_by_role("slider")
    slider.scroll_into_view_if_needed()
    box, mouse = slider.bounding_box(), book.page.mouse
    mouse.move(box["x"] + box["width"] - 6, box["y"] + 12)
    mouse.down()
    mouse.move(box["x"], box["y"] + 12, steps=8)
    expect(book.bench.get_by_text("Step 1 of")).to_be_visible()
    assert slider.bounding_box() == box
    mouse.up()
    expect(book.button("Undo")).to_be_disabled()
    assert slider.bounding_box() == box


def test_in_a_narrow_window_a_hit_and_its_inspector_are_both_in_sight(notebook):
    table = (
        "| Criterion | Unremarkable | Extraordinarily |\n| - | - | - |\n" + "| a | b | c |\n" * 30
    )
    tall = [f"%%think\nTable {n}, where $a*b + c*d$ holds:\n\n{table}" for n in (1, 2)]
    book = notebook([*ANALYSIS, *tall], viewport={"width": 700, "height": 800})
    book.run_all()
    search, text = book.bench.get_by_label("Search"), book.bench.locator(".stn-detail")
    search.fill("imports")
    search.press("Enter")
    expect(text).to_be_in_viewport(ratio=1)
    expect(book.node("6")).to_be_in_viewport(ratio=1)
    book.select("26")
    expect(text.locator("math mi")).to_have_text(list("abcd"))
    assert text.locator("th").last.bounding_box()["height"] < 30
    text.evaluate("element => element.scrollTo(0, 200)")
    book.select("27")
    assert text.evaluate("element => element.scrollTop") == 0


def test_axe_finds_nothing_serious(story, node):
    story.page.evaluate((JS / "node_modules/axe-core/axe.min.js").read_text("utf-8"))

    def violations():
        found = story.page.evaluate("axe.run('.stn')")["violations"]
        return [
            (v["id"], v["nodes"][0]["html"])
            for v in found
            if v["impact"] in ("serious", "critical")
        ]

    assert violations() == []
    story.pick("Database")
    story.run(4, 5, 6, 7)
    story.select("2")
    for name in ("Legend", "None of these"):
        story.button(name).click()
    expect(inspector(story)).to_be_visible()
    for dark in (True, False):
        story.dark(dark)
        for _ in ("cards", "map"):
            assert violations() == []
            story.button("Show as cards").click()
            story.settle()
    story.dock()
    assert violations() == []


def test_a_large_tree_folds_pans_zooms_and_is_searched(notebook):
    book = notebook([SESSION, CHAIN, *["pass"] * 30])
    book.run(0, 1)
    expect(book.node("1000")).to_be_in_viewport()
    book.button("Show as cards").click()
    expect(book.bench.locator(".stn-canvas")).to_be_visible()
    nodes = book.bench.locator("[data-ref]")
    drawn = nodes.count()
    assert drawn <= 110

    x, y, scale = transform(book)
    box = book.node("999").bounding_box()
    mouse = book.page.mouse
    mouse.move(box["x"] + 9, box["y"] + 9)
    mouse.down()
    mouse.move(box["x"] + 9, box["y"] + 69, steps=3)
    mouse.up()
    assert transform(book) == [x, y + 60, scale]
    top = book.bench.bounding_box()["y"]
    mouse.wheel(0, 40)
    eventually(lambda: book.bench.bounding_box()["y"] < top)
    assert transform(book) == [x, y + 60, scale]
    book.page.keyboard.down("Control")
    mouse.wheel(0, -40)
    book.page.keyboard.up("Control")
    eventually(lambda: transform(book)[2] > scale)

    book.button("Fit").click()
    expect(book.node("1")).to_be_in_viewport()
    book.bench.locator('[data-ref^="+"]').first.click()
    eventually(lambda: nodes.count() > drawn)
    book.button("Fit").click()

    book.bench.get_by_label("Search").fill("step 321,")
    book.page.keyboard.press("Enter")
    expect(inspector(book)).to_contain_text("Step 321,")
    expect(book.node("321")).to_be_in_viewport()
    book.button("Fold what follows").click()
    expect(book.node("322")).to_have_count(0)
    book.button("Unfold").click()
    expect(book.node("322")).to_be_attached()


def test_a_burst_is_coalesced_and_its_end_is_painted(notebook):
    count = "bench = Workbench(s); frames = []; bench.observe(frames.append, '_tree'); bench"
    book = notebook([SESSION, count, "for n in range(1000): s.think(f'Step {n}')"])
    book.run_all()
    expect(book.node("1000")).to_be_in_viewport()
    assert 1 <= int(book.python("print(len(frames))")) < 100


def test_awkward_text_stays_text_and_inside_its_node(notebook):
    texts = [*AWKWARD, "W" * 300, "思考" * 200, "😀" * 90, "@%&M " * 60, "x" * 100_000]
    write = "for text in texts: s.explore(text, texts[-5:-1]); s.branch(text, origin=1)"
    book = notebook([SESSION, "s.explore('All', texts[:-1])\n" + write + "\n%think"])
    book.python(f"texts = {texts!r}")
    book.run_all()
    expect(book.bench.locator(".stn-map")).to_be_visible()
    expect(book.bench.locator("img, script")).to_have_count(0)
    book.button("Show as cards").click()
    expect(book.bench.locator(".stn-canvas")).to_be_visible()
    nodes = book.bench.locator("[data-ref]")
    assert nodes.count() > 80
    assert nodes.evaluate_all(OVERFLOWING) == []
    book.bench.get_by_label("Search").fill("onerror")
    book.page.keyboard.press("Enter")
    expect(inspector(book)).to_contain_text("<script>alert(1)</script> <img src=x")
    expect(book.bench.locator("img, script")).to_have_count(0)


def test_the_exported_page_works_offline(story):
    story.python("import st_notebook; st_notebook.current().export('tree.html')")
    story.page.goto((story.folder / "tree.html").as_uri())
    story.page.get_by_role("navigation").get_by_role("link").nth(1).click()
    expect(story.page.locator(":target")).to_have_id("n2")


@pytest.mark.parametrize("width", [1366, 390])
def test_a_wide_picture_opens_on_its_root(browser, width):
    session = Session()
    grow(session, 60, 30)
    session.export("wide.svg")
    page = browser.new_page(viewport={"width": width, "height": 768})
    page.goto(Path("wide.svg").absolute().as_uri())
    expect(page.locator('[data-ref="1"]')).to_be_in_viewport(ratio=0.9)
    page.close()

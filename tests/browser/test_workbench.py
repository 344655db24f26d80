"""Looking and deciding, by mouse and by keyboard."""

import re

import pytest
from playwright.sync_api import expect

from st_notebook import load

from ..support import JS, eventually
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
    for _ in range(3):
        story.button("Undo").click()
    expect(own).to_have_count(0)
    assert {row["state"] for row in story.records()} == {"active", "open"}


def test_inspector_copy_slider_legend_and_downloads(story, tmp_path):
    story.node("2c").click()
    expect(inspector(story)).to_contain_text("longer GC pauses")
    expect(story.button("Copy a cell to branch")).to_have_css("border-radius", "7px")
    expect(story.button("Network")).to_have_css("border-radius", "9px")
    story.button("Copy a cell to branch").click()
    expect(story.bench.get_by_text("Copied.")).to_be_visible()
    assert story.page.evaluate("navigator.clipboard.readText()") == "%%think --from where.runtime\n"
    story.button("Close the inspector").click()

    story.bench.get_by_role("slider").press("Home")
    expect(story.node("2")).to_have_count(0)
    story.button("Back to latest").click()
    expect(story.node("2")).to_be_visible()
    story.button("Legend").click()
    expect(story.bench.get_by_text("Passed over")).to_be_visible()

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
    story.node("2b").click()
    story.button("Pick this").click()
    expect(story.button("Database")).to_have_attribute("aria-pressed", "true")
    expect(story.bench.locator(".stn-verdict")).to_contain_text("Slow log")
    expect(inspector(story)).to_have_count(0)


def test_a_new_thought_keeps_zoom_selection_and_a_half_typed_reason(story):
    story.node("2a").click()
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
    tab_to(story.bench.get_by_role("application"))
    for key, text in [("Home", "Tuesday"), ("ArrowDown", "Where"), ("End", "GC pauses")]:
        keys.press(key)
        expect(inspector(story)).to_contain_text(text)
    keys.press("+")
    assert transform(story)[2] > 1
    keys.press("Escape")
    expect(inspector(story)).to_be_hidden()
    tab_to(story.button("Database"))
    keys.press("Space")
    expect(story.button("Database")).to_have_attribute("aria-pressed", "true")
    tab_to(story.bench.get_by_label("Reason (optional)"))
    keys.type("add dd x m\n")  # Jupyter's own shortcuts must not hear these
    expect(story.bench.get_by_text("Picked by user: add dd x m")).to_be_visible()
    assert story.sources == [
        *STORY[:3],
        "%think pick where.database --reason add dd x m",
        *STORY[3:],
    ]
    story.button("Outline view").press("Enter")
    tab_to(story.bench.get_by_role("listbox", name="Outline"))
    keys.press("Home")
    expect(story.bench.get_by_role("option", name="Tuesday")).to_have_attribute(
        "aria-selected", "true"
    )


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
    for name in ("Legend", "None of these"):
        story.button(name).click()
    story.node("4").click()
    expect(inspector(story)).to_be_visible()
    for dark in (True, False):
        story.dark(dark)
        for _ in ("drawing", "outline"):
            assert violations() == []
            story.button("Outline view").click()


def test_a_large_tree_folds_pans_zooms_and_is_searched(notebook):
    book = notebook([SESSION, CHAIN, *["pass"] * 30])
    book.run(0, 1)
    expect(book.node("1000")).to_be_in_viewport()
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
    expect(book.node("1")).to_be_attached()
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
    story.page.locator('[data-ref="2b"]').click()
    expect(story.page.locator(":target")).to_contain_text("a new query misses an index")

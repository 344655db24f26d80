"""A double click is one click, and clicks that are meant to repeat still do."""

import pytest
from playwright.sync_api import expect

from ..support.peers import DELEGATION
from ..support.stories import STORY


def clicks(control, count=2, between=lambda: None):
    """As a mouse makes them: on one spot, whatever comes to be there, and numbered as one run."""
    control.hover()
    mouse = control.page.mouse
    for nth in range(1, count + 1):
        if nth > 1:
            between()
        mouse.down(click_count=nth)
        mouse.up(click_count=nth)


def test_an_agent_hears_each_control_once(view):
    bench, start = view
    own, picked = bench.get_by_label("Your own option"), bench.locator("[aria-pressed=true]")
    picked = picked.and_(bench.locator(".stn-option"))

    def button(name):
        return bench.get_by_role("button", name=name)

    def heard():
        """Commands keep their order, so once this note shows, all before it have been obeyed."""
        expect(own).to_be_hidden()  # the reply to an offer moves the focus, and the Send button
        bench.get_by_label("A note for the agent").fill("Over.")
        clicks(button("Send"))
        expect(bench.locator(".stn-agent small")).to_contain_text("Over.")
        reply = agent.call(asked, "await_decision")
        expect(bench.locator(".stn-agent small")).to_be_empty()
        assert [item["message"] for item in reply["feedback"]].count("Over.") == 1
        return [option["text"] for option in reply["proposals"][3:]], reply["decision"]["picks"]

    with start("agent") as agent:
        waiting = agent.begin(DELEGATION)
        clicks(button("None of these"))
        own.fill("Flat files")
        clicks(button("Add and pick"))
        asked = waiting.result(60)
        expect(picked).to_contain_text("Flat files")
        assert heard() == (["Flat files"], ["1d"])
        expect(bench.locator(".stn-problem")).to_have_count(0)

        button("None of these").click()
        own.fill("Paper")
        own.evaluate(
            """input => { for (const _ of "12")
                input.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" })) }"""
        )
        expect(picked).to_contain_text("Paper")
        assert heard() == (["Flat files", "Paper"], ["1e"])

        for name in ("Postgres", "SQLite", "Redis"):
            button(name).click()
            expect(picked).to_contain_text(name)
        clicks(button("Undo"))
        assert heard()[1] == ["1b"]
        button("Undo").click()
        button("Undo").click()
        assert heard()[1] == ["1e"]


@pytest.mark.parametrize("docked", [False, True])
def test_each_control_acts_once_on_the_page(notebook, docked):
    book = notebook(STORY[:3])
    book.run_all()
    if docked:
        clicks(book.button("Dock"), between=book.settle)
        expect(book.page.locator(".stn-dock .stn")).to_be_visible()

    clicks(book.button("Legend"))
    expect(book.button("Legend")).to_have_attribute("aria-expanded", "true")
    clicks(book.node("2").get_by_text("Where does").first, between=book.settle)
    expect(book.bench.locator(".stn-facts b")).to_contain_text("Thought 2")
    clicks(book.button("Close the inspector"), between=book.settle)
    book.settle()
    assert book.sources == STORY[:3]

    clicks(book.button("None of these"))
    book.bench.get_by_label("Your own option").fill("Cache")
    clicks(book.button("Add and pick"))
    book.settle()
    assert [row["ref"] for row in book.records()] == ["1", "2", "2a", "2b", "2c", "2d"]

    cells = len(book.sources)
    clicks(book.button("Continue"), between=book.settle)
    book.page.keyboard.type("Typed.")
    assert [cell.split("\n")[-1] for cell in book.sources[cells:]] == ["Typed."]


def test_quick_runs_and_selecting_a_word_still_work(notebook):
    book = notebook(STORY[:3])
    book.run_all()
    sheet = book.bench.locator(".stn-sheet")
    scale = "sheet => new DOMMatrix(sheet.style.transform).a"
    before = sheet.evaluate(scale)
    reason = book.bench.get_by_label("Reason (optional)")
    reason.fill("word")
    reason.dblclick(position={"x": 20, "y": 10})
    book.page.keyboard.press("Delete")
    expect(reason).to_have_value("")
    clicks(book.button("Zoom in"), 3)
    assert sheet.evaluate(scale) == pytest.approx(before * 1.25**3, rel=0.01)

    book.dock()
    for ref in ("2a", "2b", "2c"):
        book.click(ref)
    clicks(book.button("Undo"), 3)
    book.settle()
    assert [row["ref"] for row in book.records() if row["state"] == "picked"] == ["2a"]

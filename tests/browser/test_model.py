"""A scripted model in the workbench: its words, Stop, and what can be asked about a node."""

import threading

from playwright.sync_api import expect

from ..support.chat import Fails, Says
from ..support.stories import LOAD, parents

AUTO = "%%think --auto\nHow do we halve the build time?"


def test_two_clicks_take_a_model_to_its_conclusion(notebook, chat):
    book = notebook([LOAD, f"%think model scripted --url {chat.url}", AUTO])
    book.run_all()
    book.bench.get_by_label("Hint (optional)").fill("no new hardware")
    book.button("More options").click()
    book.option("2e").click()
    book.option("3a").click()
    expect(book.node("4")).to_contain_text("Scripted conclusion.")
    expect(book.bench.locator(".stn-run")).to_contain_text("scripted is done.440 tokens")
    assert parents(book.records()) == {"1": [], "2": ["1"], "3": ["2e"], "4": ["3a"]}
    assert "%think retry 2 no new hardware" in book.sources and "hardware" in chat.prompts[1]
    book.select("4")
    book.bench.get_by_text("Sent", exact=True).click()
    expect(book.bench.get_by_text("Now answer the question itself")).to_be_visible()
    book.restart()
    book.run_all()
    assert parents(book.records())["4"] == ["3a"]
    assert len(chat.requests) == 4


def test_words_appear_as_they_come_and_stop_keeps_no_half_thought(notebook, chat):
    release = threading.Event()

    def halting():
        return Says(["Half a <b>", "sentence", lambda: release.wait(60), ".\n- A\n- B\n- C"])

    chat.script = [None, None, halting(), halting(), Fails(401, "Bad key.")]
    book = notebook([LOAD, f"%think model scripted --url {chat.url} --chooser model", AUTO])
    book.run(0, 1)
    book.run(2, wait=False)
    words, bar = book.bench.get_by_text("Half a <b>sentence"), book.bench.locator(".stn-run")
    for asked in (3, 4):  # first while the cell waits for it, then in the background
        expect(words).to_be_visible()
        book.button("Stop").dblclick(delay=150)
        expect(bar).to_contain_text("Stopped.")
        book.settle()
        expect(words).to_have_count(0)
        assert (len(chat.requests), list(parents(book.records()))) == (asked, ["1", "2"])
        book.button("Resume").click()
    release.set()
    expect(bar).to_contain_text("Bad key.")
    book.button("Resume").click()
    expect(book.node("4")).to_contain_text("done")
    for error in ("The tree is kept", "Bad key."):
        expect(book.page.get_by_text(error)).to_have_count(0)


def test_each_action_on_a_node_survives_run_all_with_no_request(notebook, chat):
    ask = "%%think --delegate --name way\nWhich way?\n- Cache\n- Split"
    book = notebook([LOAD, f"%think model scripted --url {chat.url}", ask])
    book.run_all()
    for at, (ref, action) in enumerate(
        [("1a", "Challenge"), ("2", "Go deeper"), ("1b", "Suggest a test")], 2
    ):
        book.select(ref)
        book.button(action).click()
        expect(book.node(str(at))).to_be_visible()
        book.settle()
    records = book.records()
    assert [parents(records)[ref] for ref in "234"] == [["1a"], ["2"], ["1b"]]
    test = next(at for at, source in enumerate(book.sources) if "wrote this test" in source)
    assert book.sources[test - 1] == "%think test way.split"
    assert not (book.folder / "was-run").exists()
    book.restart()
    book.run_all()
    assert (book.records(), len(chat.requests), book.trouble()) == (records, 3, {})
    assert sum("wrote this test" in source for source in book.sources) == 1

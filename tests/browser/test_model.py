"""A scripted model in the workbench: its words, Stop, and what can be asked about a node."""

import re
import threading

from playwright.sync_api import expect

from ..support import eventually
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
    assert book.sources[-1] == "%think test way.split"
    book.restart()
    book.run_all()
    assert (book.records(), len(chat.requests), book.trouble()) == (records, 3, {})
    assert not (book.folder / "was-run").exists()
    book.button("Insert cell").click()
    expect(book.page.get_by_text("scripted wrote this")).to_be_visible()
    assert not (book.folder / "was-run").exists()


def test_the_run_stays_in_view_and_a_click_does_not_wait_for_it(notebook, chat):
    release = threading.Event()
    long = Says("Which?\n" + "".join(f"- {name}: {'a long way round, ' * 9}\n" for name in "ABC"))
    halting = Says(["Half a ", "sentence", lambda: release.wait(60)])
    chat.script = [long, long, halting, halting]
    cells = [LOAD, f"%think model scripted --url {chat.url}", AUTO]
    book = notebook(cells, viewport={"width": 1366, "height": 660})
    book.run_all()
    book.option("2a").click()
    book.option("3a").click()
    for part in (book.bench.get_by_text("Half a sentence"), book.button("Stop")):
        expect(part).to_be_in_viewport(ratio=0.99)
    book.option("3b").click()
    eventually(lambda: len(chat.requests) == 4)
    assert "Go deeper into: B" in chat.prompts[3]
    release.set()


def test_a_test_is_read_tried_and_refutes(notebook, chat):
    chat.script = [Says("```python\nprint(df.x.mean())\nholds = df.x.mean() > 5\n```")]
    data = "import pandas as pd\ndf = pd.DataFrame({'x': [1, 2]})"
    book = notebook(
        [LOAD, f"%think model scripted --url {chat.url}", data, "%%think\nX is over 5."]
    )
    book.run_all()
    book.button("Suggest a test").click()
    book.button("df", exact=True).click()
    expect(book.bench.get_by_label("A test to read")).to_contain_text("holds = df.x.mean() > 5")
    book.button("Try it").click()
    expect(book.page.locator(".stn-test")).to_have_text([re.compile("^Refuted: X is over 5")])
    book.restart()
    book.run_all()
    expect(book.node("2")).to_contain_text("Refuted: 1.5")
    assert (len(chat.requests), book.trouble()) == (1, {})


def test_a_review_of_a_plain_notebook_is_tried_and_accepted(notebook, chat):
    chat.script = [Says("Question: Which ages count?\nNow: a < 80\nInstead: a < 90 # Under 90")]
    plain = ["ages = [20, 30, 85]\noldest = max(a for a in ages if a < 80)"]
    book = notebook([*plain, LOAD, f"%think model scripted --url {chat.url}\n%think"])
    book.run_all()
    book.button("Review the code").click()
    review = book.page.get_by_role("region", name="Review")
    review.get_by_role("button", name="Try it").click()
    expect(review).to_contain_text("oldest 30 → 85")
    review.get_by_role("button", name="Accept").click()
    expect(review).to_contain_text("Accepted.")
    book.settle()
    assert book.sources[0] == LOAD and "a < ages_count" in book.sources[3]
    book.add("%think whatif --show oldest")
    expect(book.page.get_by_role("region", name="What if")).to_contain_text("from 30 to 85")
    book.restart()
    book.run_all()
    assert (len(chat.requests), book.trouble()) == (1, {})

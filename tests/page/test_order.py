"""With the companion, the tree follows the page."""

from contextlib import closing
from pathlib import Path

import pytest

from st_notebook import current, load
from st_notebook.engine.events import Spent
from st_notebook.notebook.editor import Editor
from st_notebook.notebook.live import LivePage
from st_notebook.notebook.state import kernel_state
from st_notebook.storage.store import Store

from .cells import QUESTION, A, B, C, links, outline, picked

ASKED = "Where does the time go?"


def chain(*texts):
    return [(None, ASKED), *zip(("Database", *texts), texts, strict=False)]


@pytest.mark.parametrize("host", ["lab", "vscode"])
@pytest.mark.parametrize(
    ("change", "order"),
    [
        (lambda book, a: book.delete(a), "BC"),
        (lambda book, a: book.move(a, a + 1), "BAC"),
        (lambda book, a: book.insert(a, "%%think\nStep X."), "XABC"),
    ],
    ids=["delete", "swap", "insert"],
)
def test_thoughts_stay_under_a_later_click_whatever_their_order(page, host, change, order):
    book = page(QUESTION, A, B, C, host=host)
    book.click("1b")
    change(book, book.sources.index(A))
    book.again()
    assert outline() == chain(*(f"Step {letter}." for letter in order))


def test_an_inserted_cell_follows_the_one_above(page):
    book = page(A, C, "%%think --done\nThe end.")
    book.insert(2, B)
    book.run(2)
    assert [text for _, text in outline()] == ["Step A.", "Step B.", "Step C.", "The end."]
    assert links() == {"1": [], "2": ["1"], "3": ["2"], "4": ["3"]}


def test_a_move_or_a_deletion_shows_at_once_and_can_be_put_back(page):
    book = page(A, B, C)
    book.move(3, 2)
    assert outline()[1:] == [("Step A.", "Step C."), ("Step C.", "Step B.")]
    cut = book.cells[2]
    book.delete(2)
    assert outline()[1:] == [("Step A.", "Step B.")]
    book.cells.append(cut)
    book.move(3, 3)
    assert outline()[2] == ("Step B.", "Step C.")


def test_references_are_rewritten_when_numbers_shift(page):
    book = page(A, QUESTION, "%%think --from 2c\nStep B.", "%%think --revise 3\nStep C.")
    book.insert(2, "%%think\nInserted.")
    book.run(2)
    assert book.sources[4:] == ["%%think --from 3c\nStep B.", "%%think --revise 4\nStep C."]
    assert current()[5].revises.text == "Step B."


def test_references_are_rewritten_in_the_middle_of_run_all(page):
    book = page(A, QUESTION, "%think pick 2b", B)
    book.insert(2, "%%think\nInserted.")
    book.again()
    assert (book.sources[4], links()["4"]) == ("%think pick 3b", ["3b"])


def test_a_new_cell_at_the_bottom_of_a_new_kernel_is_not_the_root(page):
    book = page(QUESTION, "%%think --from 1c\nStep A.")
    book.restart()
    book.run(0)
    book.add(B)
    wanted = [(None, ASKED), ("Runtime", "Step A."), ("Step A.", "Step B.")]
    assert outline() == wanted
    book.run_all()
    assert (outline(), book.trouble()) == (wanted, {})


def test_a_cell_above_what_it_refers_to_is_marked_and_loses_nothing(page):
    book = page(A, QUESTION, "%think pick where.database --reason the slow log", B)
    before = outline()
    book.move(3, 2)
    assert f"It refers to “{ASKED}”, which is not above it." in book.mark(2)
    assert picked(2) is None
    book.move(2, 3)
    assert (outline(), picked(2), book.trouble()) == (before, ("Database", "the slow log"), {})


def test_a_number_never_comes_to_mean_another_thought(page):
    book = page(A, B, C, "%%think --revise 2\nStep B, better.")
    book.delete(2)
    assert book.sources[-1].startswith("%%think --revise missing:2")
    assert [t.state for t in current().thoughts] == ["active", "active"]


def test_a_cell_that_fails_adds_nothing(page):
    book = page(A)
    book.add("%%think --format\n{nope}", "%think pick 1a")
    for session in (current(), load(book.save())):
        assert [thought.text for thought in session.thoughts] == ["Step A."]


@pytest.mark.parametrize("host", ["lab", "vscode", "colab"])
def test_a_verb_acts_on_the_session_above_it(page, host):
    score = "costs = {'Network': 1, 'Database': 2, 'Runtime': 3}\n%think score 1 costs"
    other = QUESTION.replace("Where does the time go?", "And now?")
    cells = ["%think new One", QUESTION, score, "%think export one.json", "%think new Two", other]
    book = page(*cells, host=host)
    Path("one.json").unlink()
    book.run(3, 4)
    assert (load("one.json").title, load("one.json")["1c"].score) == ("One", 3)
    book.run(6)
    assert (current().title, current()["1c"].score) == ("Two", None)


@pytest.mark.parametrize("host", ["lab", "vscode"])
def test_an_author_who_is_named_late_signs_the_work(page, host):
    book = page("%think new Lunch", A, "%think export a.json", host=host)
    book.edit(1, "%think new Lunch --author Pair 3")
    book.run(1)
    assert current()[1].author == "Pair 3"
    book = page("%think open Lunch --author Pair 4", B, host=host, name="other.ipynb")
    assert [thought.author for thought in current().thoughts] == ["Pair 3", "Pair 4"]
    page("%think load a.json --author Pair 5", host=host, name="third.ipynb")
    assert current()[1].author == "Pair 5"


def test_only_the_browser_that_spoke_last_is_asked_to_change_a_shared_document(page):
    book = page(A, QUESTION, "%think pick 2b")
    sent = []
    book._comm.send = sent.append
    book._comm.callback({"content": {"data": book._view() | {"who": "other", "hello": True}}})
    order = [cell.id for cell in book.cells if cell.source != A]
    book._comm.callback({"content": {"data": book._view() | {"who": "other", "order": order}}})
    assert [message["to"] for message in sent if "rewrite" in message] == ["other"]


def interrupt_once(monkeypatch, owner, name, after):
    real = getattr(owner, name)

    def interrupted(*arguments):
        monkeypatch.setattr(owner, name, real)
        if after:
            real(*arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(owner, name, interrupted)


@pytest.mark.parametrize("host", ["lab", "vscode"])
@pytest.mark.parametrize("after", [False, True])
@pytest.mark.parametrize("where", [Editor, LivePage])
def test_an_interrupt_at_a_cells_start_does_not_write_it_twice(
    page, monkeypatch, host, where, after
):
    book = page(A, B, C, host=host)
    interrupt_once(monkeypatch, where, "start", after)
    book.run(2)
    assert [text for _, text in outline()] == ["Step A.", "Step B.", "Step C."]


@pytest.mark.parametrize("first", [False, True])
def test_an_interrupt_just_after_a_write_to_the_store_makes_no_copy(
    page, monkeypatch, store, first
):
    book = page() if first else page(A)
    interrupt_once(monkeypatch, Store, "save", after=True)
    said = book.shell._execute(B, "interrupted")[1] + book.add(C)
    assert "KeyboardInterrupt" in said and "elsewhere" not in said
    with closing(Store(store)) as stored:
        (row,) = stored.sessions()
        assert stored.log(row).tree.newest.text == "Step C."


def test_a_page_that_was_unloaded_writes_no_more(page, store, capsys):
    book = page(A)
    old = kernel_state().log
    book.again()
    book.add(B)
    old.add(Spent(thought=1, prompt=1, completion=1, author="a slow model", via="model"))
    with closing(Store(store)) as stored:
        assert len(stored.sessions()) == 1
    assert capsys.readouterr().err == ""

"""The companion in JupyterLab: the tree follows the page, and clicks write cells."""

from playwright.sync_api import expect

from st_notebook import load

from ..page.cells import QUESTION, A, B, C
from ..support import eventually
from ..support.stories import LOAD, parents


def outline(book):
    rows = book.records()
    texts = {row["ref"]: row["text"] for row in rows}
    return [(texts[r["parents"][0]], r["text"]) for r in rows[1:] if r["kind"] == "thought"]


def test_moving_inserting_and_deleting_rearrange_the_tree_at_once(notebook):
    book = notebook([LOAD, QUESTION, A, B])
    book.run_all()
    book.pick("Database")
    assert book.sources[1:5] == [QUESTION, "%think pick where.database", A, B]
    book.move(4, 3)
    assert outline(book) == [("Database", "Step B."), ("Step B.", "Step A.")]
    book.insert(4, C)
    book.run(4)
    book.delete(3)
    assert outline(book) == [("Database", "Step C."), ("Step C.", "Step A.")]
    book.command("notebook:undo-cell-action")
    book.settle()
    assert outline(book)[0] == ("Database", "Step B.")
    assert load(book.save()).to_records() == book.records()


def test_references_are_kept_up_and_a_cell_out_of_place_is_marked(notebook):
    branch = "%%think --branch side --from {}\nAside."
    book = notebook([LOAD, A, QUESTION, "%think pick where.runtime", branch.format("2a")])
    book.run_all()
    book.insert(2, B)
    book.run(2)
    book.edit(3, QUESTION.replace("Runtime", "Run time"))
    book.run(3)
    book.settle()
    assert book.sources[4] == "%think pick where.runtime"
    book.button("Keep").click()
    book.settle()
    assert book.sources[4:6] == ['%think pick where."run time"', branch.format("3a")]
    before = book.records()
    book.move(5, 1)
    assert "not above it" in book.mark(1)
    book.move(1, 5)
    assert (book.trouble(), book.records()) == ({}, before)


def test_a_click_rewrites_a_suggested_pick_and_undo_puts_it_back(notebook):
    suggested = "%think pick where.network --reason the lesson says so"
    book = notebook([LOAD, QUESTION, suggested, A])
    book.run(0, 1)
    book.bench.get_by_label("Reason (optional)").fill("it's $5")
    book.pick("Runtime")
    assert book.sources[2:4] == ["%think pick where.runtime --reason it's $5", A]
    book.button("Undo").click()
    expect(book.button("Runtime")).to_have_attribute("aria-pressed", "false")
    assert book.sources[2] == suggested


def test_undo_leaves_a_typed_thought_until_asked_to_delete_its_cell(notebook):
    book = notebook([LOAD, A, B])
    book.run_all()
    book.button("Undo").click()
    expect(book.button("Delete its cell")).to_be_visible()
    assert book.sources[1:] == [A, B] and len(book.records()) == 2
    book.button("Delete its cell").click()
    book.settle()
    assert [source for source in book.sources if source] == [LOAD, A]
    assert parents(book.records()) == {"1": []}


def test_after_a_restart_one_new_cell_follows_the_saved_ones(notebook):
    book = notebook([LOAD, A, B])
    book.run_all()
    book.restart()
    book.run(0)
    book.settle()
    book.add(C)
    # The saved steps come by a comm, which a busy machine may let the cell overtake.
    eventually(lambda: outline(book) == [("Step A.", "Step B."), ("Step B.", "Step C.")])

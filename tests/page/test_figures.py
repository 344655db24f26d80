"""What each cell keeps on the page, and that it stays true."""

import pytest

from st_notebook import Session
from st_notebook.render.look import corner
from st_notebook.render.view import view_of
from st_notebook.session.api import log_of

from ..support.person import SETUP
from .cells import AUTO, QUESTION, A, B, C


def is_pictured(book, at):
    return "stn-picture" in book.cells[at].outputs[0][1]["text/html"]


def test_the_tree_is_pictured_only_where_its_shape_changes(page):
    cells = {
        A: False,
        QUESTION: True,
        "%think pick where.database --reason the slow log": True,
        B: False,
        "%%think --branch gc --from where.runtime\nGC?": True,
        C: False,
        "%%think --merge\nBoth.": True,
        "%%think --done\nSo.": True,
    }
    book = page(*cells)
    assert [is_pictured(book, at) for at in range(1, 9)] == list(cells.values())
    assert "[picked: the slow log]" in book.shown(3) and "[not taken]" in book.shown(3)
    assert book.shown(4) == "Thought 3 · follows 2b, “Database”"
    assert book.shown(6) == "Thought 5 · follows 4, “GC?” · on gc"


def test_text_that_was_filled_in_is_shown(page):
    assert page("%%think --format\n{6 * 7} it is.").shown(1).endswith("\n42 it is.")


@pytest.mark.parametrize("host", ["lab", "vscode"])
def test_an_earlier_figure_follows_a_correction_and_a_models_work(page, host):
    book = page(SETUP, A, QUESTION, AUTO, host=host)
    book.edit(2, "%%think\nA better start.")
    book.run(2)
    assert "A better start." in book.shown(3) and "Step A." not in book.shown(3)
    book.click("4a")
    assert "5a  Way" in book.shown(4 + (host == "lab"))


def test_figures_follow_a_move_also_after_a_restart(page):
    book = page(A, B, C)
    book.restart()
    book.run(0)
    assert book.shown(3) == "Thought 3 · follows 2, “Step B.”"
    book.delete(2)
    assert book.shown(2) == "Thought 2 · follows 1, “Step A.”"


def test_without_the_companion_each_output_says_how_to_get_the_workbench(page):
    hint = "%think shows the workbench"
    assert hint in page(A, host="vscode").cells[1].outputs[0][1]["text/html"]
    assert hint not in page(A).cells[1].outputs[0][1]["text/html"]


@pytest.mark.parametrize("concluded", [False, True])
def test_a_rejected_line_is_not_drawn_as_chosen_however_far_up_the_pick_is(concluded):
    session = Session()
    session.delegate("Which?", ["One", "Two"])
    session.pick("1a")
    line = [session.think(f"Step {n}.") for n in range(8)]
    if concluded:
        session.done("So.")
    tree = log_of(session).tree
    assert line[-1] in view_of(tree, budget=5).chosen
    session.pick("1b")
    assert {item.ref for item in view_of(tree, budget=5).chosen} == {"1", "1b"}


def test_a_layer_is_marked_only_where_it_begins():
    session = Session()
    session.delegate("Which?", ["One", "Two"])
    session.pick("1a")
    session.think("Down a layer.")
    session.think("The same layer.")
    assert [corner(thought) for thought in session.thoughts] == ["", "L2", ""]


def test_a_cell_deleted_with_no_kernel_leaves_the_figures_below(page):
    book = page("%%think\nA start.", "%%think\nPRIVATE.", "%%think --done\nThe end.")
    assert "PRIVATE" in book.shown(3)
    book.restart()
    book.delete(2)
    book.run(0)
    assert "The end" in book.shown(2) and "PRIVATE" not in book.save().read_text()


def test_a_table_of_scores_holds_nothing_from_the_cells_below(page):
    score = "n = {'A': 1, 'B': 2}\n%think score 1 n"
    book = page("%%think --delegate\nWhich?\n- A\n- B", score, "%%think --supports 1a\nYes.")
    book.offer("1", "PRIVATE")
    book.run_all()
    assert "PRIVATE" not in book.shown(2) and "Supported" not in book.shown(2)

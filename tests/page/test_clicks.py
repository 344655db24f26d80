"""What a click writes, whose question it reaches, and what Undo takes back."""

import pytest

from st_notebook import current

from ..support.peers import DELEGATION, ours
from ..support.person import SETUP
from .cells import AUTO, HOSTS, QUESTION, A, B, links, outline, picked

YES_OR_NO = "%%think --delegate --name q\n{}\n- Yes\n- No"


def test_a_first_pick_goes_under_its_question_and_a_change_after_what_was_built(page):
    book = page(QUESTION, A, B, "print('unrelated')")
    book.click("1b", "it's the --slow log")
    book.click("1a")
    assert [source.partition(" --reason")[0] for source in book.sources[2:]] == [
        "%think pick where.database",
        A,
        B,
        "%think pick where.network",
        "print('unrelated')",
    ]
    assert current()[1].choices[0].reason == "it's the --slow log"


def test_a_pick_that_nothing_is_built_on_is_rewritten(page):
    book = page(QUESTION)
    book.click("1b")
    book.click("1c", "the pauses")
    assert book.sources[2:] == ["%think pick where.runtime --reason the pauses"]


def test_a_suggested_pick_that_has_not_run_becomes_ones_own(page):
    book = page(QUESTION)
    book.insert(2, "# Or click.\n%think pick where.database --reason the lesson says so")
    book.click("1a", "mine")
    assert book.sources[2:] == ["# Or click.\n%think pick where.network --reason mine"]
    book.undo()
    assert (book.sources[2].endswith("the lesson says so"), picked()) == (True, None)


def test_an_option_of_ones_own_is_added_and_picked_in_one_cell(page):
    book = page(QUESTION)
    book.offer("1", "Cold cache: after the deploy", "a hunch")
    book.again()
    assert (len(book.sources), picked()) == (3, ("Cold cache", "a hunch"))


@pytest.mark.parametrize("host", HOSTS)
def test_a_name_never_carries_a_pick_to_another_question(page, host):
    page(YES_OR_NO.format("Ship on Friday?"), host=host).click("1a", "it is ready")
    book = page(YES_OR_NO.format("Delete the backups?"), host=host, name="other.ipynb")
    assert picked() is None
    assert "awaits your pick" in book.add("%think require q")


def test_a_reworded_question_is_open_and_the_old_pick_is_offered(page):
    book = page(YES_OR_NO.format("Move from Postgres to MySQL?"), host="vscode")
    book.click("1a", "cheaper")
    book.edit(1, YES_OR_NO.format("Move from MySQL to Postgres?"))
    assert "This is another question" in book.again()
    assert picked() is None
    assert book.panel["questions"][0]["earlier"]["reason"] == "cheaper"


@pytest.mark.parametrize("host", ["lab", "vscode"])
def test_a_copy_and_its_original_keep_their_own_clicks(page, host):
    book = page(QUESTION, host=host)
    book.click("1b", "the original")
    book.save()
    cells = book.sources[1:]
    book.save_as("copy.ipynb")
    book.edit(1, QUESTION.replace("time", "money"))
    book.run_all()
    book.offer("1", "Licences", "the copy")
    page(*cells, host=host)
    assert (picked(), len(current()[1].proposals)) == (("Database", "the original"), 3)


def test_shifted_ids_leave_each_answer_with_its_question_and_no_path_in_a_file(page, tmp_path):
    cells = [f"%%think --delegate\n{text}\n- Yes\n- No" for text in ("Tea?", "Cake?", "Wine?")]
    book = page(*cells, "%think export a.json", host="vscode")
    book.click("1a")
    book.click("2b")
    book.again()
    assert [picked(n) for n in (1, 2, 3)] == [("Yes", ""), ("No", ""), None]
    assert tmp_path.name not in (tmp_path / "work/a.json").read_text()


def test_colab_knows_a_cell_again(page):
    book = page(A, host="colab")
    book.edit(1, B)
    book.run(1, 1)
    assert outline() == [(None, "Step B.")]


@pytest.mark.parametrize("host", ["vscode", "colab"])
def test_an_undone_thought_stays_undone_and_its_text_stays_on_the_page(page, host):
    book = page(A, B, host=host)
    book.undo()
    book.again()
    assert (outline(), B in book.sources) == ([(None, "Step A.")], True)


def test_undo_offers_to_delete_the_cell(page):
    book = page(A, B)
    book.undo()
    assert (book.panel["undone"]["offer"], book.sources[1:]) == ("Delete its cell", [A, B])
    book.press("accept")
    assert (book.sources[1:], outline()) == ([A], [(None, "Step A.")])


@pytest.mark.parametrize("host", HOSTS)
def test_after_run_all_undo_still_takes_the_last_click(page, host):
    book = page(QUESTION, A, B, host=host)
    book.click("1b")
    book.again()
    book.undo()
    assert (picked(), len(outline())) == (None, 3)


@pytest.mark.parametrize("host", HOSTS)
def test_undo_between_clicks_and_a_typed_pick_is_the_same_after_a_restart(page, host):
    book = page(QUESTION, host=host)
    book.click("1c")
    book.add("%%think --pick 1a\nStep A.")
    book.click("1b")
    book.undo()
    assert picked() == ("Network", "")
    book.again()
    assert picked() == ("Network", "")


@pytest.mark.parametrize("host", HOSTS)
def test_a_typed_pick_that_a_click_changed_costs_nothing_at_run_all(page, host):
    book = page(SETUP, AUTO, "%think pick 2b", "%think pick 3a", host=host)
    book.click("2c")
    book.click("5b")
    before = outline()
    assert current()[6].mode == "done"
    book.again()
    assert (outline(), book.python("print(requests)")) == (before, "[]\n")


@pytest.mark.parametrize("host", ["lab", "vscode"])
def test_a_typed_pick_never_lands_in_another_round(page, host):
    book = page(SETUP, AUTO, "%think pick 2b", "%think pick 3b", host=host)
    book.edit(2, AUTO.replace("build time", "cloud bill"))
    book.again()
    assert [thought.choice for thought in current().thoughts] == [None, None]
    assert set(book.trouble()) >= {3, 4}


@pytest.mark.parametrize("host", HOSTS)
def test_a_click_on_a_loaded_question_lasts(page, host):
    page(QUESTION, "%think export open.json", host=host)
    book = page("%think load open.json", host=host, name="other.ipynb")
    book.click("1b", "the slow log")
    book.again()
    assert picked() == ("Database", "the slow log")


@pytest.mark.parametrize("host", HOSTS)
def test_python_after_open_adds_its_thought_once(page, host):
    page("%think new Lunch", A, host=host)
    python = "from st_notebook import current\n_ = current().think('Step B.')"
    book = page("%think open Lunch", python, host=host, name="other.ipynb")
    for rerun in (book.run_all, book.again, book.again):
        rerun()
        assert links() == {"1": [], "2": ["1"]}


@pytest.mark.parametrize("host", HOSTS)
def test_a_run_goes_on_after_open(page, host):
    page(SETUP, "%think new Build", AUTO, host=host)
    book = page("%think open Build", "%think pick 2a", SETUP, host=host, name="other.ipynb")
    book.add("%think resume")
    assert links()["3"] == ["2a"]


@pytest.mark.parametrize("host", HOSTS)
def test_a_cell_answers_an_agent_only_once(page, host):
    book = page("%think watch", host=host)
    with ours("--wait", "0.1") as agent:
        first = agent.call(DELEGATION)
        assert "Picked for the agent" in book.add("%think pick 1a --reason it is small")
        again = {"sessionId": first["sessionId"]}
        assert agent.call(again, "await_decision")["decision"]["picks"] == ["1a"]
        wipe = {"thought": "Wipe the database?", "proposals": ["Wipe it", "Keep it"]}
        second = agent.call(DELEGATION | wipe | {"thoughtNumber": 1})
        for rerun in (book.run_all, book.again):
            assert "does nothing now" in rerun()
        again = {"sessionId": second["sessionId"]}
        assert agent.call(again, "await_decision")["decision"]["status"] == "pending"


@pytest.mark.parametrize("host", HOSTS)
def test_a_pick_that_was_refused_never_answers_a_later_question(page, host):
    book = page("%think watch", host=host)
    assert "No agent" in book.add("%think pick 1a")
    with ours("--wait", "0.1") as agent:
        again = {"sessionId": agent.call(DELEGATION)["sessionId"]}
        for rerun in (book.run_all, book.again):
            assert "has run before" in rerun()
        assert agent.call(again, "await_decision")["decision"]["status"] == "pending"
        book.edit(2, "%think pick 1a --reason now I have read it")
        assert "Picked for the agent" in book.run(2)


def test_after_a_move_or_a_deletion_undo_takes_nothing_else_unasked(page):
    book = page(QUESTION)
    book.click("1a")
    book.add(A, B)
    book.delete(3)
    book.undo()
    assert "move or delete" in book.panel["undone"]["message"]
    book.undo()
    assert "to type thought 2" in book.panel["undone"]["message"] and picked()
    book.undo()
    assert (book.sources[1:], picked()) == ([QUESTION, B], None)
    book.add(A)
    assert "undone" not in book.panel and not book.panel["canRedo"]

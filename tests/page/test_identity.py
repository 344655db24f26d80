"""A pick, a reason or an answer reaches only what it was made for. Likeness may only offer."""

from pathlib import Path

import pytest

from st_notebook import Session, current

from ..support.person import SETUP
from .cells import AUTO, HOSTS, A, B, links, outline, picked

HOW = "%%think --delegate --name how\nHow do we go?\n- Buss: cheap\n- Tram: quick"
FIXED = HOW.replace("Buss", "Bus")
YES_OR_NO = "%%think --delegate\n{}\n- Yes\n- No"


def requests(book):
    return len(book.shell.names["requests"])


def renamed(book):
    return book.panel["questions"][0]["renamed"]


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize("host", ["lab", "vscode"])
def test_a_changed_label_is_asked_about_and_keep_loses_nothing(page, host, restarts):
    book = page(HOW, host=host)
    book.click("1a", "it is cheap")
    book.add(A)
    book.edit(1, FIXED)
    book.again() if restarts else book.run(1)
    assert (picked(), renamed(book)["said"]) == (None, "Buss is now Bus")
    book.press("keep", ref="1")
    for _ in range(2):
        assert (picked(), links()["2"], book.trouble()) == (("Bus", "it is cheap"), ["1a"], {})
        book.again()


def test_keep_rewrites_every_cell_of_ours_and_names_the_python(page):
    code = "from st_notebook import picked\nfare = picked('how', {'Buss': 1, 'Tram': 2})"
    scores = "n = {'1a': 2, '1b': 1}\n%think score how n"
    cells = ["%think pick 1a --reason why", "%%think --supports how.buss\nYes.", code]
    book = page(HOW, scores, *cells)
    book.insert(6, "%%think --from how.buss\nNot yet run.")
    book.edit(1, FIXED)
    book.run(1, 2)
    assert "fare = picked('how'" in book.press("keep", ref="1")
    assert [source.count("how.bus") for source in book.sources[3:]] == [1, 1, 0, 1]
    assert "buss" not in "".join(book.sources) and book.sources[5] == code
    assert (picked(), current()[1].choice.outdated) == (("Bus", "why"), False)


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize("pick", ["%think pick how.buss --reason old", "%think pick 1a"])
def test_a_click_on_another_option_rewrites_the_dead_pick(page, pick, restarts):
    book = page(HOW, pick, A)
    book.edit(1, FIXED)
    book.again() if restarts else book.run(1)
    book.click("1b", "new")
    assert book.sources[2:] == ["%think pick how.tram --reason new", A]
    book.again()
    assert (picked(), book.trouble()) == (("Tram", "new"), {})


def test_a_thought_that_picked_the_old_label_does_not_stop_run_all(page):
    book = page(HOW, "%%think --pick how.buss\nOn.")
    book.edit(1, FIXED)
    book.run(1)
    book.click("1b", "new")
    book.again()
    assert (picked(), book.trouble()) == (("Tram", "new"), {})


def test_a_label_that_is_alike_never_takes_the_pick_and_the_old_one_gets_it_back(page):
    asked = "%%think --delegate --name who\nWho pays?\n- Employee\n- State"
    book = page(asked, "%think pick 1a --reason by law")
    book.edit(1, asked.replace("Employee", "Employer"))
    book.run(1)
    assert (picked(), "employer" in book.sources[2]) == (None, False)
    book.edit(1, asked.replace("Employee", "EMPLOYEE : in full"))
    book.run(1)
    assert (picked(), book.trouble()) == (("EMPLOYEE", "by law"), {})
    session = Session()
    session.delegate("Who pays?", ["Employee", "State"], name="who")
    session.pick("1a")
    assert session.delegate("Who pays?", ["Employer", "State"], name="who").choice is None


@pytest.mark.parametrize("host", ["lab", "vscode"])
def test_options_whose_labels_would_be_equal_go_by_their_text(page, host):
    asked = "%%think --delegate --name m\nMatch how?\n- 1:1 matching\n- 1:4 matching"
    book = page(asked, host=host)
    book.click("1b")
    book.edit(1, "%%think --delegate --name m\nMatch how?\n- 1:4 matching\n- 1:1 matching")
    book.again()
    assert picked()[0] == "1:4 matching"
    book.edit(1, asked.replace("1:4 matching", "No matching"))
    book.again()
    assert picked() is None


@pytest.mark.parametrize("host", ["vscode", "colab"])
def test_a_click_is_only_offered_to_a_question_that_is_alike(page, host):
    book = page(YES_OR_NO.format("Promote Mark?"), host=host)
    book.click("1a", "he is ready")
    book.edit(1, YES_OR_NO.format("Promote Mary?"))
    book.run(1)
    assert (picked(), book.panel["questions"][0]["earlier"]["reason"]) == (None, "he is ready")
    book.edit(1, YES_OR_NO.format("promote  MARK?"))
    book.again()
    assert picked() == ("Yes", "he is ready")


def test_a_click_needs_the_picks_that_led_to_it(page):
    book = page(HOW, "%think pick how.buss", YES_OR_NO.format("Buy a ticket?"), host="vscode")
    book.click("2a", "for the bus")
    book.edit(2, "%think pick how.tram")
    book.run(2)
    assert (picked(2), book.panel["questions"][-1]["earlier"]["reason"]) == (None, "for the bus")


def test_a_first_pick_made_later_above_it_keeps_a_click(page):
    book = page(HOW, YES_OR_NO.format("Buy a ticket?"), host="vscode")
    book.click("2a")
    book.click("1b")
    book.again()
    assert picked(2) == ("Yes", "")


def test_an_option_added_after_the_pick_was_not_weighed(page):
    book = page(HOW, "%think pick 1a", "%think add 1 Walk", "%think export a.md")
    with open("a.md") as record:
        rows = {line.split(" | ")[1]: line for line in record if line.startswith("| 1")}
    assert "Not taken" in rows["Tram: quick"] and "Added after the pick" in rows["Walk"]
    assert "Walk  [added after the pick]" in book.add("%think")


def test_a_thought_under_an_unrun_new_does_not_join_the_tree_above(page):
    book = page(A, "%think new Second", B)
    book.restart()
    for cell in book.cells:  # Run All stopped above the second session
        cell.outputs.clear()
    book.run(0, 1)
    book.run(3)
    assert (current().title, outline()) == ("Second", [(None, "Step B.")])
    book.delete(2)
    book.run(2)
    assert outline()[1:] == [("Step A.", "Step B.")]


# A model's answers

WITH = "%%think --auto --rounds 1 --with data\nWhat stands out?"


def options():
    return [option.text for option in current()[2].proposals]


def test_a_question_that_is_alike_gets_its_own_answers(page):
    book = page(SETUP, "%%think --auto --name visa\nVisa for Iran?")
    before = options()
    book.edit(2, "%%think --auto --name visa\nVisa for Iraq?")
    book.run(2)
    assert (requests(book), options() == before) == (2, False)


@pytest.mark.parametrize("host", ["nbconvert", "colab"])
def test_another_notebook_reuses_answers_only_if_all_is_equal(page, monkeypatch, host):
    monkeypatch.setattr("st_notebook.notebook.editor.notebook_file", lambda *_: "")
    page(SETUP, "data = 1", WITH, host=host, name="a.ipynb")
    theirs = options()
    assert requests(page(SETUP, "data = 2", WITH, host=host, name="b.ipynb")) == 1
    assert options() != theirs
    book = page(SETUP, "data = 1", WITH, host=host, name="c.ipynb")
    assert (requests(book), options()) == (0, theirs)


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize(
    ("at", "source", "said"),
    [
        (2, "data = 2", "The data has changed since scripted answered."),
        (1, f"{SETUP} better", "scripted answered this, and the model is now better."),
        (1, f"{SETUP} --instructions Be brief", "The instructions have changed"),
    ],
    ids=["data", "model", "instructions"],
)
def test_an_answer_stands_but_is_stale_until_it_is_asked_again(page, host, at, source, said):
    book = page(SETUP, "data = 1", WITH, "%think pick 2a", host=host)
    before = options()
    book.edit(at, source)
    book.again()
    assert (requests(book), options(), current()[3].state) == (0, before, "stale")
    assert said in book.shown(4) and book.panel["run"]["message"] == "scripted is done."
    assert "In doubt" in book.shown(4)
    book.press("errand", act="again", ref="3", hint="")
    for asked in (1, 0):
        states = [thought.state for thought in current().thoughts[2:]]
        assert (requests(book), states, links()["4"]) == (asked, ["revised", "active"], ["2a"])
        book.again()


def test_retry_asks_again_for_stale_options_and_otherwise_for_more(page):
    book = page(SETUP, "data = 1", WITH, "%think retry 2")
    assert (len(current().thoughts), len(options()) > 3) == (2, True)
    book.edit(2, "data = 2")
    book.again()
    book.add("%think retry 2")
    for _ in range(2):
        assert [thought.state for thought in current().thoughts] == ["active", "revised", "active"]
        book.edit(2, "data = 2 ")
        book.again()
    assert requests(book) == 0


def test_asking_again_after_a_conclusion_breaks_no_rule_and_can_be_exported(page):
    book = page(SETUP, "data = 1", WITH, "%think pick 2a")
    book.edit(2, "data = 2")
    book.again()
    book.add("%think retry 2", "%think pick 4a", "%think export a.html", "%think export a.md")
    assert (current().check(), book.trouble()) == ([], {})
    assert "asked again" in Path("a.md").read_text()


def test_each_cell_keeps_its_own_answers(page):
    book = page(SETUP, "%think new One", AUTO, AUTO)
    second = current()[4].text
    book.delete(3)
    assert current()[2].text == second
    book.again()
    assert (current()[2].text, requests(book)) == (second, 0)


def test_going_back_to_an_earlier_pick_asks_nothing_and_leaves_one_sound_conclusion(page):
    book = page(SETUP, AUTO.replace("2", "1"))
    for ref in ("2a", "2b", "2a"):
        book.click(ref)
    assert (requests(book), current().check()) == (3, [])
    doubted = ["In doubt" in book.shown(at) for at in (3, 4)]
    assert doubted == [False, True] and "Paused" not in book.shown(2)


def test_a_figure_says_paused_for_only_as_long_as_that_is_so(page):
    book = page(SETUP, AUTO)
    assert "Paused for your pick on thought 2" in book.shown(2)
    book.click("2a")
    assert "Paused" not in book.shown(2) and "Paused" in book.shown(3)
    book.undo()
    assert "Paused" in book.shown(2)


def test_a_stopped_request_is_not_sent_again_by_run_all(page, monkeypatch):
    stall = "import time\ndef slow(messages, schema):\n    requests.append(1)\n    time.sleep(2)"
    book = page(SETUP, f"{stall}\n%think model --callable slow", HOW)

    def interrupt(run, timeout=None):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr("st_notebook.Run.wait", interrupt)
        book.add("%think retry how")
    book.delete(2)
    assert "was stopped" in book.again() and (requests(book), book.trouble()) == (0, {})
    book.add("%think resume")
    assert (requests(book), len(current()[1].proposals) > 2) == (1, True)


def test_a_reload_during_an_answer_does_not_lose_it(page):
    book = page(SETUP, AUTO)
    before = options()
    book.cells[2].outputs.clear()  # it came while the browser was away
    book.run(2)
    book.cells[2].outputs.clear()
    book.reload()
    assert before[0] in book.save().read_text()


# Two things that are alike


def promote(name):
    return f"%%think --delegate --name {name}\nPromote {name}?\n- Yes\n- No"


def test_an_answer_about_an_option_is_for_its_own_question(page):
    book = page(SETUP, promote("mark"), "%think challenge mark.yes")
    said = current()[2].text
    book.delete(3)
    book.add(promote("mary"), "%think challenge mary.yes")
    assert current()[3].text != said


def test_an_undo_in_the_journal_is_for_its_own_question(page):
    book = page(promote("mark"), "%think pick mark.yes", host="vscode")
    book.undo()
    book.delete(2)
    book.add(promote("mary"), "%think pick mary.yes --reason ready")
    book.again()
    assert picked(2) == ("Yes", "ready")


def test_keep_leaves_another_question_with_the_same_text_alone(page):
    book = page(HOW, HOW.replace("how", "back"), host="vscode")
    book.click("2a", "two")
    book.click("1a", "one")
    book.edit(1, FIXED)
    book.run(1)
    book.keep("1")
    assert (picked(1), picked(2)) == (("Bus", "one"), ("Buss", "two"))


def test_a_click_does_not_overwrite_a_misspelt_pick_that_may_be_for_another_question(page):
    asked = (f"%%think --delegate\nWhich?\n- {label}\n- Car" for label in ("Train", "Trains"))
    book = page(*asked, "%think pick trainss --reason for the second")
    book.click("1b")
    assert "for the second" in book.sources[-1]


def test_a_click_stays_with_its_question_when_a_twin_is_put_above_it(page):
    book = page("%%think\nMark.", YES_OR_NO.format("Promote?"), host="vscode")
    book.click("2a", "Mark is ready")
    book.insert(1, "%%think\nMary.")
    book.insert(2, YES_OR_NO.format("Promote?"))
    book.again()
    assert (picked(2), picked(4)) == (None, ("Yes", "Mark is ready"))


@pytest.mark.parametrize("pick", ["%think pick how.buss", "%%think --pick how.buss\nOn."])
def test_undo_brings_back_the_dead_pick_that_a_click_replaced(page, pick):
    book = page(HOW, pick)
    book.edit(1, FIXED)
    book.run(1)
    book.click("1b")
    book.undo()
    assert (picked(), book.sources[2:]) == (None, [pick])
    book.redo()
    assert (picked(), book.trouble()) == (("Tram", ""), {})


def test_a_click_in_a_saved_output_holds_no_deleted_words(page):
    book = page("%%think --delegate\nHow?\n- Bus: SECRET\n- Tram\n- SECRET", host="vscode")
    book.click("1a")
    book.edit(1, "%%think --delegate\nHow?\n- Bus: cheap\n- Tram")
    book.again()
    assert picked() and "secret" not in book.save().read_text().lower()


@pytest.mark.parametrize("failed_before", [0, 1, 2])
def test_cells_with_the_same_text_and_no_ids_keep_their_answers_in_order(page, failed_before):
    book = page(SETUP, host="vscode")
    for _ in range(failed_before):  # which shifts the names that the kernel has for the others
        book.insert(2, "%think retry 1")
        book.run(2)
        book.delete(2)
    for source in (HOW, *["%think retry 1"] * 3):
        book.add(source)
    before = current().to_records()
    for _ in range(2):
        book.again()
        book.run(3, 5, 4)
        assert (current().to_records(), requests(book)) == (before, 0)

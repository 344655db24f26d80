"""Code follows the pick, and the page never shows one pick beside another's numbers unmarked."""

import json
import re
from copy import deepcopy
from pathlib import Path

import pytest

from st_notebook import ThinkError, current, load
from st_notebook.files.sources import read_chains

from ..support.person import SETUP
from .cells import picked

IMPORT = "from st_notebook import all_picked, is_picked, picked, rule_out\ndata = [1, 2, 3, 94]"
ROWS = "%%think --delegate --name rows\nWhich rows?\n- Drop: the outlier\n- Keep: all of them"
DROP = "%think pick rows.drop --reason it is a typo"
FILTER = 'data = [x for x in data if x < picked("rows", {"Drop": 50, "Keep": 100})]'
MEAN = "mean = sum(data) / len(data)"
CLAIM = '%%think --format --holds "mean > 0"\nThe mean is {mean}.'
DONE = "%%think --done\nIt is small."
ANALYSIS = (IMPORT, ROWS, DROP, FILTER, MEAN, CLAIM, DONE)
CONTROLS = "%%think --delegate --name controls\nWhich controls?\n- Wind\n- Year\n- Damage"
MARK = "Ran under another pick: rows was Drop, and is now Keep."


def verdict(path):
    (chain,), _ = read_chains(path)
    found = chain.document.verdict
    return found.status, [finding.code for finding in found.faults]


def marked(book):
    return [at for at in range(len(book.cells)) if "another pick" in book.mark(at)]


def test_a_click_changes_the_pick_above_the_code_and_marks_all_below(page):
    book = page(*ANALYSIS)
    assert (current()[2].text, verdict(book.save())) == ("The mean is 2.0.", (0, []))
    book.click("1b", "it is real")
    assert book.sources[3] == f"{DROP}\n%think pick rows.keep --reason it is real"
    assert [choice.reason for choice in current()[1].choices] == ["it is a typo", "it is real"]
    assert (marked(book), book.mark(5), book.panel["ranUnder"]) == ([4, 5, 6, 7], MARK, MARK)
    assert verdict(book.save()) == (2, ["other-pick"] * 3 + ["old-pick"])
    assert "another pick" in book.add("%think require")
    book.again()
    assert (current()[2].text, current()[2].parents[0].label) == ("The mean is 25.0.", "Keep")
    assert (marked(book), book.panel["ranUnder"]) == ([], "")


def test_only_a_fresh_kernel_clears_the_marks(page):
    book = page(*ANALYSIS)
    book.click("1b")
    book.run(4, 5, 6, 7)  # the rows don't come back
    assert (current()[2].text, marked(book)) == ("The mean is 2.0.", [4, 5, 6, 7])
    book.undo()  # and by now its code has had both
    assert marked(book) == [4, 5, 6, 7]
    book.run_all()
    assert marked(book) == [4, 5, 6, 7]


def test_going_back_with_nothing_run_clears_them(page):
    book = page(*ANALYSIS)
    book.click("1b")
    book.undo()
    assert (marked(book), book.sources[3], verdict(book.save())) == ([], DROP, (0, []))


@pytest.mark.parametrize("changed_before_the_restart", [True, False])
def test_the_marks_outlast_a_restart_and_go_one_cell_at_a_time(page, changed_before_the_restart):
    book = page(*ANALYSIS)
    if changed_before_the_restart:
        book.click("1b")
    book.restart()
    book.run(0)
    if not changed_before_the_restart:
        book.click("1b")
    assert marked(book) == [4, 5, 6, 7]
    book.run(1, 4)
    book.restart()
    book.run(0, 1, 4, 7)  # which skips the mean
    assert (marked(book), verdict(book.save())[0]) == ([5, 6, 7], 2)
    book.run(5, 6, 7)
    assert marked(book) == []


@pytest.mark.parametrize("host", ["lab", "vscode", "colab", "nbconvert"])
def test_an_edited_pick_is_followed_and_the_old_words_are_in_doubt(page, host):
    book = page(*ANALYSIS, host=host)
    book.edit(3, "%think pick rows.keep")
    book.again()
    assert (current()[2].text, verdict(book.save())) == ("The mean is 25.0.", (1, ["old-pick"]))
    assert "written under another pick: rows was Drop" in book.shown(7)
    current().export("out.json")
    assert [finding.code for finding in load("out.json").check()] == ["old-pick"]
    book.edit(7, "%%think --done\nIt is large.")
    book.again()
    assert verdict(book.save()) == (0, [])


def test_an_unsaved_conclusion_is_in_doubt_too(page):
    book = page(*ANALYSIS)
    book.save()
    book.edit(7, "%%think --done\nIt is very small.")
    book.run(7)
    book.click("1b")
    book.again()
    assert [finding.code for finding in current().check()] == ["old-pick"]


def test_a_confirmed_conclusion_holds_only_under_that_pick(page):
    book = page(IMPORT, f"{ROWS}\n- Cap", DROP, 'rows = picked("rows")', DONE)
    book.click("1b")
    book.again()
    book.press("confirm", ref="2")
    assert "In doubt" not in book.shown(5)
    book.again()
    assert ("In doubt" in book.shown(5), verdict(book.save())) == (False, (0, []))
    book.click("1c")
    book.again()
    assert verdict(book.save()) == (1, ["old-pick"])


@pytest.mark.parametrize("host", ["lab", "vscode"])
@pytest.mark.parametrize(
    "late",
    [
        "%think pick rows.keep",
        "%think pick rows --none",
        "%%think --pick rows.keep\nOn.",
        "%think undo",
        "from st_notebook import current\ncurrent().pick('rows.keep')",
        ROWS.replace("Drop", "Trim"),
    ],
)
def test_a_pick_cannot_change_below_its_code(page, host, late):
    book = page(IMPORT, ROWS, DROP, FILTER, host=host)
    assert "Edit the cell “%think pick rows.drop" in book.add(late)
    assert picked() == ("Drop", "it is a typo")
    assert "can't change" not in book.add("%think pick rows.drop --reason a better one")


def test_a_pick_that_is_dragged_below_its_code_is_left_out(page):
    book = page(IMPORT, ROWS, DROP, FILTER)
    book.move(3, 4)
    assert "rows was Drop, and is now open" in book.mark(3) and picked() is None
    book.again()
    assert "awaits your pick" in book.trouble()[3]
    assert "is below this cell" in book.run(3)


def test_a_click_stays_above_code_that_has_not_run(page):
    book = page(IMPORT, ROWS, DROP, "%%think\nOne.", "%%think\nTwo.")
    book.insert(5, FILTER)
    book.click("1b")
    book.again()
    assert (picked()[0], book.trouble()) == ("Keep", {})


def test_questions_that_were_all_asked_first_go_along_with_a_changed_pick(page):
    book = page(IMPORT, ROWS, CONTROLS, "%think pick controls.wind", DROP, FILTER, DONE)
    book.click("1b")
    book.again()
    assert [thought.parents[0].label for thought in current().thoughts[1:]] == ["Keep", "Wind"]


def test_with_no_companion_a_typed_pick_wins_and_a_click_gives_its_line(page):
    book = page(IMPORT, ROWS, DROP, host="vscode")
    book.click("1b", "before there was code")
    book.add(FILTER, MEAN)
    assert (picked()[0], book.shell.names["mean"]) == ("Drop", 2)
    with pytest.raises(ThinkError, match=re.escape("paste: %think pick rows.keep --reason why")):
        book.click("1b", "why")


def test_with_no_companion_code_follows_a_clicked_pick(page):
    book = page(IMPORT, ROWS, FILTER, host="vscode")
    assert "awaits your pick: 1a Drop, 1b Keep" in book.trouble()[3]
    book.click("1a")
    book.run(3)
    book.add(MEAN, CLAIM)
    book.click("1b")
    assert (marked(book), verdict(book.save())[0]) == ([3, 5], 2)
    assert MARK in book.shown(3) and MARK in book.shown(5)
    book.again()
    assert (current()[2].text, book.trouble()) == ("The mean is 25.0.", {})


def test_with_no_companion_a_pick_typed_after_the_error_is_read(page):
    book = page(IMPORT, ROWS, FILTER, host="vscode")
    book.insert(3, DROP)
    book.run(3, 4)
    assert (book.shell.names["data"], book.trouble()) == ([1, 2, 3], {})


def test_several_picks_and_none(page):
    read = 'got = all_picked("controls"), is_picked("controls.year")'
    book = page(IMPORT, CONTROLS, "%think pick controls.damage controls.wind", read)
    assert book.shell.names["got"] == (["Wind", "Damage"], False)
    assert "use all_picked('controls')" in book.add('picked("controls")')
    book.delete(5)
    book.press("pick", options=[], reason="none helps", ref="1")
    assert book.sources[3].endswith("\n%think pick controls --none --reason none helps")
    book.add(DONE)
    book.again()
    assert (book.shell.names["got"], verdict(book.save())) == (([], False), (0, []))
    for name in ("a.json", "a.ipynb", "a.md", "a.html", "a.svg", "a.mmd", "a.jsonl"):
        current().export(name)
    for name in ("a.json", "a.ipynb"):
        assert load(name).to_records() == current().to_records()


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ('picked("row")', "Did you mean rows?"),
        ('picked("rows") == "drop"', "Did you mean Drop?"),
        ('"Kep" != picked("rows")', "with 'Kep'"),
        ('picked("rows") in ("Drop", "All")', "with 'All'"),
        ('rows = picked("rows")\nif rows == "Keep all": pass', "with 'Keep all'"),
        ('match picked("rows"):\n    case "Drop" | "Trim": pass', "with 'Trim'"),
        ('"Dorp" in all_picked("rows")', "with 'Dorp'"),
        ('from st_notebook import picked as p\np("rows") == 0', "with 0"),
        ('picked("rows", {"Drop": 1})', "'Keep' is missing"),
        ('picked("rows", {"Drop": 1, "Keep": 2, "Kept": 3})', "'Kept' is no option"),
        ('picked("rows", ["Drop"])', "Give a dict"),
        ('is_picked("rows.trim")', "has no proposal 'trim'"),
        ('is_picked("rows")', "Name the question and its option"),
        ('rule_out("too few rows")', "Your own picks are ruled out: too few rows"),
    ],
)
def test_a_mistake_in_the_code_is_an_error(page, code, said):
    assert said in page(IMPORT, ROWS, DROP, code).trouble()[4]


def test_what_is_no_mistake(page):
    code = (
        'assert picked("rows") == "Drop" and "ro" in picked("rows")\n'
        'assert picked("rows", {"drop": "a", " KEEP": "b"}) != "c"\n'
        'x = picked("rows")\nx = x.lower()\nassert x == "drop"'
    )
    assert page(IMPORT, ROWS, DROP, code).trouble() == {}


def test_a_read_in_a_module_is_a_step_of_the_cell_that_calls_it(page, monkeypatch):
    source = "from st_notebook import picked\ndef keeps(x):\n    return picked('rows') == 'Keep'"
    Path("cleaning.py").write_text(source)
    monkeypatch.syspath_prepend(".")
    code = "kept = [cleaning.keeps(x) for x in range(5000)]"
    book = page("import cleaning", ROWS, DROP, "1 + 1", code)
    assert book.panel["questions"][0]["readers"] == [{"cell": book.cells[5].id, "line": code}]
    book.click("1b")
    assert marked(book) == [5]


def test_two_sessions_may_each_have_the_name(page):
    second = ("%think new Two", ROWS, "%think pick rows.keep", 'b = picked("rows")', MEAN)
    book = page(IMPORT, ROWS, DROP, 'a = picked("rows")', *second)
    assert (book.shell.names["a"], book.shell.names["b"], book.trouble()) == ("Drop", "Keep", {})


def test_a_reader_that_was_edited_or_has_no_output_is_not_vouched_for(page):
    book = page(IMPORT, ROWS, DROP, FILTER)
    book.edit(4, FILTER.replace("50", "2"))
    assert verdict(book.save()) == (2, ["edited"])
    notebook = json.loads(book.path.read_text())
    for cell in notebook["cells"]:
        cell.update(outputs=[], execution_count=None)
    book.path.write_text(json.dumps(notebook))
    assert verdict(book.path) == (2, ["needs-run"])


def test_a_question_that_no_code_reads_keeps_its_road_not_taken(page):
    book = page(IMPORT, ROWS, DROP, FILTER, CONTROLS, "%think pick controls.wind", DONE)
    book.click("2b")
    assert (marked(book), current()[3].parents[0].label) == ([], "Wind")


def test_a_question_that_is_typed_anew_is_still_the_one_that_code_read(page):
    book = page(*ANALYSIS)
    book.delete(2)
    assert "rows was Drop, and is now gone" in book.mark(4)
    book.insert(2, ROWS)
    book.edit(3, "%think pick rows.keep")
    book.run(2, 3, 4, 5, 6)
    assert marked(book) == [4, 5, 6, 7]


@pytest.mark.parametrize("place", [4, 5])
def test_a_conclusion_is_in_doubt_wherever_and_whenever_the_code_came(page, place):
    book = page(IMPORT, ROWS, DROP, DONE)
    book.insert(place, FILTER)
    book.run(place)
    book.click("1b")
    book.again()
    assert verdict(book.save()) == (1, ["old-pick"])


@pytest.mark.parametrize("host", ["lab", "vscode"])
@pytest.mark.parametrize(
    ("late", "ref"),
    [
        ("%think pick rows.drop --reason better", "1b"),
        ("%%think --pick rows.drop\nOn.", "1b"),
        ("%think add rows Cap", "1c"),
    ],
)
def test_a_click_that_would_stop_run_all_names_the_cell_in_its_way(page, host, late, ref):
    book = page(IMPORT, ROWS, DROP, 'x = picked("rows")', late, host=host)
    with pytest.raises(ThinkError, match="below that code"):
        book.click(ref)
    book.again()
    assert (picked()[0], book.trouble()) == ("Drop", {})


def test_a_new_reason_below_the_code_can_be_undone(page):
    book = page(IMPORT, ROWS, DROP, FILTER, "%think pick rows.drop --reason better", host="vscode")
    book.undo()
    book.again()
    assert (picked(), book.trouble()) == (("Drop", "it is a typo"), {})


def test_a_corrected_label_leaves_the_conclusion_sound_and_no_trace(page):
    book = page(IMPORT, ROWS.replace("Drop", "Dorp"), "%think pick 1a", 'x = picked("rows")', DONE)
    book.edit(2, ROWS)
    book.run(2)
    book.keep("1")
    book.again()
    assert verdict(book.save()) == (0, []) and "dorp" not in book.path.read_text().lower()


@pytest.mark.parametrize("host", ["lab", "vscode", "nbconvert"])
def test_a_cell_with_two_picks_has_one_figure_and_saves_both_at_every_run(page, host):
    both = f"{DROP}\n%think pick rows.keep"
    book = page(IMPORT, ROWS, both, FILTER, DONE, host=host)
    for _ in range(3):
        assert (verdict(book.save()), book.shown(3).count("Which rows?")) == ((0, []), 1)
        book.again()


def test_a_host_that_names_no_file_keeps_a_conclusions_doubt(page, monkeypatch):
    book = page(*ANALYSIS)
    book.click("1b")
    book.again()
    book.save()
    monkeypatch.setattr("st_notebook.notebook.editor.notebook_file", lambda *_: "")
    assert verdict(page(*book.sources[1:], host="nbconvert").save()) == (1, ["old-pick"])


def test_an_open_question_marks_nothing_and_several_clicks_make_one_line(page):
    book = page(IMPORT, CONTROLS, 'got = all_picked("controls")', MEAN)
    book.click("1a")
    book.press("pick", options=book.panel["questions"][0]["options"][:2], reason="")
    assert (marked(book), book.sources[3]) == ([], "%think pick controls.wind controls.year")


def test_a_pick_whose_text_is_not_what_ran_is_marked(page):
    book = page(*ANALYSIS)
    book.edit(3, "%think pick rows.keep")
    assert "Edited since it ran" in book.mark(3)


def test_a_reload_never_takes_the_marks_off_old_numbers(page):
    book = page(*ANALYSIS)
    book.click("1b")
    saved = deepcopy(book.cells)
    book.again()
    book.cells = saved
    book.reload()
    assert marked(book) == [4, 5, 6, 7] and "25" not in book.shown(6)


def test_a_conclusion_is_sound_under_each_pick_that_its_words_were_meant_for(page):
    book = page(IMPORT, ROWS, DROP, 'rows = picked("rows")', DONE)
    book.click("1b")
    book.again()
    book.press("confirm", ref="2")
    book.click("1a")
    book.again()
    assert verdict(book.save()) == (0, [])
    book.edit(5, "%%think --done\nOther words.")
    book.run(5)
    book.click("1b")
    book.again()
    assert verdict(book.save()) == (1, ["old-pick"])


def test_a_model_is_not_shown_another_picks_data_and_its_question_takes_the_old_cell(page):
    book = page(SETUP, IMPORT, ROWS, DROP, FILTER)
    same = "scripted = lambda *_: {'thought': 'How?', 'proposals': ['Cache', 'Wait', 'Skip']}"
    book.edit(1, f"{same}\n%think model --callable scripted")
    book.run(1)
    book.add("%%think --auto --rounds 1 --with data\nWhat now?")
    book.click("3a")
    book.click("1b")
    assert "is of another pick" in book.add("%think resume")
    book.delete(len(book.cells) - 1)
    book.again()
    book.click("3a")
    book.again()
    assert (book.sources[7:], book.trouble()) == (["%think pick cache"], {})


def test_a_conclusion_names_every_pick_that_has_changed(page):
    asked = [f"%%think --delegate --name {n}\nWhich {n}?\n- One\n- Two" for n in "xy"]
    code = "from st_notebook import picked\nboth = picked('x'), picked('y')"
    book = page(*asked, "%think pick x.one", "%think pick y.one", code, "%%think --done\nSo.")
    book.click("1b")
    book.click("2b")
    book.again()
    said = " ".join(finding.message for finding in current().check())
    assert "x was One, and is now Two" in said and "y was One, and is now Two" in said

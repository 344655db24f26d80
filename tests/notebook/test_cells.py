import json
import subprocess
import sys
from pathlib import Path

import pytest

from st_notebook import current, load

from ..support.stories import AWKWARD, STORY, STORY_PARENTS, parents

QUESTION = "%%think --delegate --name dish\nWhich dish?\n- Soup: quick\n- Pie: slow\n- Salad: cold"


def texts():
    return [row["text"] for row in current().to_records()]


def test_the_story_in_a_terminal():
    cells = [*STORY[:3], "%think pick where.database", *STORY[3:]]
    typed = "".join(cell + "\n" * (3 if cell.startswith("%%") else 1) for cell in cells)
    ipython = [sys.executable, "-m", "IPython", "--simple-prompt", "--no-banner"]
    shown = subprocess.run(ipython, input=typed, capture_output=True, text=True, timeout=120)
    assert "2b  Database: a new query misses an index  [picked]" in shown.stdout
    assert parents(load("latency.json").to_records()) == STORY_PARENTS


def test_running_every_cell_again_changes_nothing(shell):
    shell.run_all(STORY[:3])
    shell.click("2b")
    shell.run_all(STORY)
    first = Path("latency.json").read_text()
    shell.run_all(STORY)
    assert (shell.parents, Path("latency.json").read_text()) == (STORY_PARENTS, first)


@pytest.mark.parametrize("text", [*AWKWARD, "x" * 100_000], ids=lambda text: ascii(text[:12]))
def test_text_arrives_as_typed(shell, text):
    shell.run(f"%%think\n{text}")
    shell.run(f"%%think --name n\n{text}\n")
    assert texts() == [text, text]


@pytest.mark.parametrize(
    ("cell", "text"),
    [
        ("%%think Is it $5, or {x}?", "Is it $5, or {x}?"),
        ("%%think it's here\nand here", "it's here\nand here"),
        ("%%think --layer 2 -- Why --not?", "Why --not?"),
        ("\n# A comment\n%%think\r\nTwo\r\nlines\r\n", "Two\nlines"),
        ("%%think -5 degrees", "-5 degrees"),
        (
            "%%think --format\nMean {sum(xs) / 2:.1f}, {{kept}}, C:\\new",
            "Mean 1.5, {kept}, C:\\new",
        ),
    ],
)
def test_ways_to_give_text(shell, cell, text):
    shell.run("x, xs = 1, [1, 2]")
    shell.run(cell)
    assert texts() == [text]


@pytest.mark.parametrize(
    ("body", "question", "proposals"),
    [
        ("Q?\n* a\n+ b\n1. c\n2) d", "Q?", ["a", "b", "c", "d"]),
        ("Q?\n\n- a\n  more\n\n- b\n  - nested", "Q?", ["a\nmore", "b\n- nested"]),
        ("Facts:\n- x\n\nQ?\n- a\n- b", "Facts:\n- x\n\nQ?", ["a", "b"]),
        ("Q?\n- a\n- b\n\n```\n- code\n```", "Q?\n\n```\n- code\n```", ["a", "b"]),
        ("- a\n- b", "a or b?", ["a", "b"]),
    ],
)
def test_the_last_list_is_the_proposals(shell, body, question, proposals):
    shell.run(f"%%think --explore\n{body}")
    assert texts() == [question, *proposals]


def test_flags_reach_the_thought(shell):
    shell.run(QUESTION)
    shell.run("%%think --pick dish.pie --confidence 90% --layer 3\nPie.")
    assert "starts at the newest thought, 2" in shell.run("%%think --branch oven\nIs it hot?")
    shell.run("%%think --from 1a --strategy converge\nOr soup.")
    shell.run("%%think --merge\nAll told.")
    shell.run("%%think --revise 2 --done blocked\nNo flour.")
    s = current()
    assert (s[2].confidence, s[2].layer, s[4].branch, s[6].revises) == (0.9, 3, "alt-2", s[2])
    assert list(shell.parents.values()) == [[], ["1b"], ["2"], ["1a"], ["2", "3", "4"], ["5"]]


@pytest.mark.parametrize(
    ("cell", "advice"),
    [
        ("%%think", "empty"),
        ("%%think --deleg\nx", "Did you mean --delegate?"),
        ("%%think —delegate\nx", "two hyphens"),
        ("%%think --explore\nNo list.", "nothing to explore"),
        ("%%think --explore 9\nx\n- a", "from 1 to 7"),
        ("%%think --pick dish.sop\nx", "Did you mean 1a (Soup)?"),
        ("%%think --pick dsh.soup\nx", "Did you mean dish?"),
        ("%%think --from 7\nx", "The nearest is 1"),
        ("%%think --done suficient\nx", "Did you mean sufficient?"),
        ("%%think --confidence high\nx", "0.9 or 90%"),
        ("%%think --name a b\nx", "goes in the body"),
        ("%%think Why? --delegate", "Put the text in the body"),
        ("%%think --format\n{nope}", "NameError"),
        ("%%think --auto\nx", "No model is connected"),
        ("%think exprot a.json", "Did you mean %think export?"),
        ("%think Why is it slow?", "two signs"),
        ("%think export a.docx", "one of .json"),
        ("%think export nowhere/a.json", "Can't write"),
        ("%think load missing.json", "Can't read"),
        ("%think pick 1", "1a Soup, 1b Pie"),
        ("%think require dish", "awaits your pick"),
        ("%think context huge", "compact, normal, expanded"),
        ("%think open abc", "No stored session"),
    ],
)
def test_a_mistake_names_its_fix_and_changes_nothing(shell, cell, advice):
    shell.run(QUESTION)
    before = shell.shape
    assert advice in shell.refused(cell)
    assert shell.shape == before


def test_likely_slips_get_a_note(shell):
    assert "Add --delegate" in shell.run("%%think\nWhich?\n- a\n- b")
    assert "second thought" in shell.run("%%think\nWhat if neither?")
    shell.run("%%think --done\nNeither.")
    assert "reopens" in shell.run("%%think\nOne more thing.")


def test_a_reason_needs_no_quotes(shell):
    shell.run(QUESTION)
    shell.run("%think pick dish.pie --reason it's $5 {cheaper}, isn't it?")
    assert current()[1].choice.reason == "it's $5 {cheaper}, isn't it?"
    assert shell.run("%think require dish") == ""


def test_an_edit_keeps_the_number_the_history_and_the_newest(shell):
    shell.run_all(["%%think\nOne.", "%%think\nTwo.", "%%think --branch b\nThree."])
    shell.run("%%think\nTwo, better.", "c1")
    shell.run("%%think\nFour.", "c3")
    assert (texts()[1], current()[2].history[0].text) == ("Two, better.", "Two.")
    assert (shell.parents["4"], current()[4].branch) == (["3"], "b")


def test_an_edited_placement_moves_what_follows_unless_that_makes_a_cycle(shell):
    shell.run_all([f"%%think\nStep {n}." for n in range(1, 5)])
    shell.run("%%think --branch b --from 1\nStep 3.", "c2")
    assert (shell.parents["3"], shell.parents["4"], current()[4].branch) == (["1"], ["3"], "b")
    assert "no thought 4 before this step" in shell.refused(
        "%%think --branch c --from 4\nStep 3.", "c2"
    )


def test_a_pick_follows_its_label_and_reopens_when_that_is_gone(shell):
    shell.run_all([QUESTION, "%think pick 1b", "%%think\nMake pastry."])
    shell.run("%%think --delegate --name dish\nWhich?\n- Stew\n- Soup\n- pie: with apples", "c0")
    assert (current()["1c"].state, shell.parents["2"]) == ("picked", ["1c"])
    note = shell.run("%%think --delegate --name dish\nWhich?\n- Stew\n- Soup", "c0")
    assert "no longer listed" in note
    assert (current()["1a"].state, shell.parents["2"]) == ("open", ["1"])


def test_a_cell_is_known_by_name_then_id_or_not_at_all(shell):
    shell.run("%%think --name q\nFirst.", "a")
    assert "edits thought 1" in shell.run("%%think --name q\nSecond.", "b")
    shell.run_all(["%%think\nSame."] * 2, ids=False)
    assert texts() == ["Second.", "Same.", "Same."]


def test_verbs_that_describe(shell):
    shell.run_all([QUESTION, "%%think\nOnward."])
    assert "undecided" in shell.run("%think check")
    assert "3 alternatives considered" in shell.run("%think stats")
    assert shell.run("%think context compact") == "1  Which dish?\n2  Onward.\n"
    assert "--revise REF" in shell.run("%think help")
    assert "Took back thought 2" in shell.run("%think undo")
    assert "1a  Soup: quick" in shell.run("%think")


def test_a_cell_leaves_a_picture_and_then_the_one_widget(kernel):
    first, second = (kernel.attempt(cell).bundles for cell in STORY[1:3])
    picture, live = second
    assert "data:image/svg+xml;base64," in picture["text/html"]
    assert "2b  Database" in picture["text/plain"]
    assert live == first[1]
    assert set(live) == {"text/plain", "application/vnd.jupyter.widget-view+json"}


def test_imports_are_light(kernel):
    heavy = "[m for m in ('IPython', 'anywidget', 'mcp', 'openai') if m in sys.modules]"
    code = f"import json, sys, st_notebook; print(json.dumps({heavy}))"
    assert json.loads(subprocess.check_output([sys.executable, "-c", code])) == []
    kernel.run("import sys")
    kernel.run(STORY[1])
    assert kernel.value(heavy) == ["IPython", "anywidget"]


def test_an_earlier_cell_runs_in_the_session_that_it_wrote_to(shell):
    shell.run_all(["%think new Lunch", QUESTION, "%think new Bread", "%%think\nWhy so flat?"])
    assert "belongs to “Lunch”" in shell.run(QUESTION.replace("Which dish", "What"), "c1")
    shell.run("%%think\nOld yeast.", "c4")
    assert texts() == ["Why so flat?", "Old yeast."]
    shell.run("%think new Lunch")
    assert (texts()[0], len(texts())) == ("What?", 4)


@pytest.mark.parametrize("again", ["%think new Renamed", "%think new Lunch --fresh"])
def test_cells_run_again_into_a_new_session_go_there(shell, again):
    cells = ["%%think\nOne.", "%%think\nTwo."]
    shell.run_all(["%think new Lunch", *cells])
    assert "belongs" not in shell.run_all([again, *cells])
    assert texts() == ["One.", "Two."]


@pytest.mark.parametrize(
    ("cell", "advice"),
    [
        ("%%think --branch b --form 1\nx", "Did you mean --from?"),
        ("%think pick b because crust", "after --reason"),
        ("%think pick dish.shepherd", "Did you mean 1b"),
        ("%think score dish frame.set_index('name')", "Assign it to a variable"),
    ],
)
def test_advice_fits_the_slip(shell, cell, advice):
    shell.run(QUESTION.replace("Pie: slow", "Shepherd's pie with peas and a thick crust"))
    assert advice in shell.refused(cell)


def test_a_thought_says_when_it_lands_somewhere_unexpected(shell):
    shell.run_all([QUESTION, "%think pick 1a", "%%think\nBoil stock.", "%think pick 1b"])
    assert "follows 1b. To go on from thought 2" in shell.run("%%think\nMake pastry.", "c4")
    assert "follows" not in shell.run("%%think\nBake it.")
    shell.run("%%think --from 2\nMake pastry.", "c4")
    assert shell.parents["3"] == ["2"]
    shell.run("%%think --branch linux --from 1\nx")
    assert "Did you mean linux?" in shell.run("%%think --branch linx\ny")


def test_a_number_that_an_inserted_cell_has_shifted_draws_a_note(shell):
    cells = {"a": "%%think\nOne.", "b": "%%think\nTwo.", "c": "%%think --revise 2\nTwo, better."}
    for id in "abc":
        shell.run(cells[id], id)
    shell.restart()
    shown = [shell.run(cells.get(id, "%%think\nInserted."), id) for id in "axbc"]
    assert "2 now means “Inserted.”; last time it was “Two.”" in shown[-1]


@pytest.mark.parametrize("above", ["%reload_ext st_notebook", 'note = """Why?"""'])
def test_a_title_may_ask_a_question_in_any_cell(shell, above):
    shell.run("%unload_ext st_notebook" if "%" in above else "pass")
    said = shell.run(
        f"{above}\n%think new Or heavier?\n%think new Are Biscoe's penguins heavier?\nabsent?"
    )
    assert current().title == "Are Biscoe's penguins heavier?"
    assert "`absent` not found" in said and "`heavier` not found" in shell.run("heavier?")

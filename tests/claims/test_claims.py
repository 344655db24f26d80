"""Claims that can fail, the verdicts that they give, and the doubts that come of them."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from st_notebook import Session, current, load

from ..support import command

CAUSE = "%%think --explore --name cause\nWhy?\n- Threshold\n- Imbalance"
CLAIM = '%%think --holds "missed / 212 <= 0.03" --supports cause.threshold\nWe meet the target.'
DONE = "%%think --done --confidence 85%\nShip it."


def record(session, extension="md"):
    session.export(f"out.{extension}")
    return Path(f"out.{extension}").read_text("utf-8")


@pytest.mark.parametrize("host", ["lab", "vscode"])
def test_new_data_fails_the_claim_and_puts_the_conclusion_in_doubt(page, host):
    book = page("missed = 6", CAUSE, CLAIM, DONE, host=host)
    assert (current()["1a"].verdict, command("check", book.save()).returncode) == ("supported", 0)
    assert "doubt" not in record(current())
    book.edit(1, "missed = 13")
    book.again()
    assert (current()[2].state, current()["1a"].verdict) == ("failed", None)
    assert ("missed", "13") in current()[2].claim.values
    assert book.shown(4).startswith("In doubt. The claim of thought 2 fails")
    for text in (record(current()), record(current(), "html")):
        assert text.index("in doubt") < text.index("Ship it.")
    result = command("check", book.save())
    assert (result.returncode, "claim-fails" in result.stdout) == (1, True)


def test_a_loaded_claim_is_never_run(shell):
    shell.run_all(["%%think --holds \"open('MARKER', 'w').closed\"\nIt is closed."])
    shell.run("%think export s.json")
    Path("MARKER").unlink()
    shell.restart()
    shell.run_all(["%think load s.json", "%think check", "%think export out.ipynb"])
    shell.restart()
    for cell in json.loads(Path("out.ipynb").read_bytes())["cells"]:
        shell.run(cell["source"])
    assert (current()[1].state, Path("MARKER").exists()) == ("failed", False)


def test_bare_require_stops_at_a_failed_claim_or_an_open_delegation(page):
    book = page("missed = 13", CAUSE, CLAIM, "%think require")
    assert "Thought 2: Its claim fails" in book.trouble()[4]
    book.edit(1, "missed = 6")
    book.run_all()
    assert book.trouble() == {}
    assert "awaits your pick" in book.add("%%think --delegate\nGo?\n- Yes\n- No", "%think require")


@pytest.mark.parametrize(
    ("expression", "advice"),
    [
        ("nowhere > 1", "NameError"),
        ("1 / 0", "ZeroDivisionError"),
        ("1 <", "SyntaxError"),
        ("np.arange(3) > 1", ".all() or .any()"),
        ("pd.Series([1]) > 0", ".all() or .any()"),
        ("0.5", "not True or False"),
    ],
)
def test_a_bad_claim_is_a_short_error(shell, expression, advice):
    shell.run("import numpy as np, pandas as pd")
    assert advice in shell.refused(f'%%think --holds "{expression}"\nIt is so.')
    assert current().thoughts == []


def test_a_claim_keeps_no_text_that_it_saw(shell):
    shell.run_all(["key = 'sk-secret'", '%%think --holds "len(key) > 3 and key != str()"\nSet.'])
    assert "sk-secret" not in record(current(), "json")


def test_verdicts():
    session = Session()
    session.explore("Why?", ["A", "B", "C", "D"])
    session.think("For A and C.", supports=["1a", "1c"])
    against = session.think("Against B and C.", refutes=["1b", "1c"])

    def verdicts():
        return [row["verdict"] for row in session.to_records() if row["kind"] == "proposal"]

    assert verdicts() == ["supported", "refuted", "disputed", None]
    session.revise("That test was wrong.", against)
    assert verdicts() == ["supported", None, "supported", None]


def test_a_conclusion_under_a_refuted_or_abandoned_option_says_so():
    session = Session()
    session.delegate("Which?", ["A", "B"])
    session.pick("1a")
    session.done("Go with A.")
    session.pick("1b")
    session.done("Go with B.")
    text = record(session)
    assert "doubt" not in text.partition("## Decisions")[0]
    assert "It follows 1a (A), which was not taken." in text
    session.think("B can't work.", refutes="1b")
    session.done("Still B.")
    assert "It rests on 1b (B), which is refuted." in record(session).partition("## Decisions")[0]


@pytest.mark.parametrize("ref", [2, 17])
def test_one_confirmation_clears_what_a_revision_made_stale(page, ref):
    steps = [f"%%think\nStep {n}." for n in range(15)]
    book = page(*steps, "%%think --revise 1\nStep nought.", DONE)
    assert "came before a revision" in record(current())
    book.press("confirm", ref=str(ref))
    for _ in range(2):
        assert {thought.state for thought in current().thoughts[1:]} == {"active"}
        assert "doubt" not in record(current())
        book.again()


@pytest.mark.parametrize(
    "typed", ['"x > 9" and x > 0', 'not "x < 9"', '"x > 9" # a remark', "x > 9", "'x > 9' or 0 > x"]
)
def test_a_claim_is_tested_however_it_is_quoted(shell, typed):
    shell.run_all(["x = 1", f"%%think --holds {typed}\nIt is large."])
    assert current()[1].state == "failed"


def test_a_flag_on_the_second_line_is_pointed_out(shell):
    assert "only text" in shell.run("%%think\n--holds x > 9\nIt is large.")


def test_check_does_not_pass_a_claim_that_nobody_has_tested(page):
    book = page("missed = 6", CAUSE, CLAIM)
    for cell in book.cells:
        cell.outputs.clear()
    result = command("check", book.save())
    assert (result.returncode, "to test its claim" in result.stderr) == (2, True)


def test_an_exported_notebook_reads_whole_without_a_run(page):
    page("%think new --author Analyst", "missed = 13", CAUSE, CLAIM, "%think pick 1b", DONE)
    current().export("out.ipynb")
    assert load("out.ipynb").to_records() == current().to_records()


def test_the_manuals_recipe_marks_a_pick_on_a_machine_that_has_only_the_file(page, monkeypatch):
    Path("data.txt").write_text("2")
    scores = "scores = {'Threshold': int(open('data.txt').read()), 'Imbalance': 1}"
    book = page(scores, CAUSE, "%think score cause scores")
    book.click("1a", "the highest")
    book.save()
    Path("data.txt").write_text("0")
    monkeypatch.setenv("ST_NOTEBOOK_STORE", str(Path("empty.sqlite3").absolute()))
    del os.environ["JPY_SESSION_NAME"]  # the simulated page set it, and puts back what was there
    run = [sys.executable, "-m", "nbconvert", "--execute", "--inplace", "notebook.ipynb"]
    subprocess.run(run, check=True, capture_output=True)
    assert "rule outdated" in command("check", "notebook.ipynb").stdout


def test_a_pick_is_not_pictured_as_outdated_by_tests_further_down(page):
    book = page("missed = 6", CAUSE, CLAIM)
    book.click("1a", "it passed")
    book.again()
    assert "picked" in book.shown(3) and "outdated" not in book.shown(3)


def test_the_record_keeps_a_conclusion_that_a_later_step_reopened():
    session = Session()
    session.think("A start.")
    session.done("Ship it.")
    session.revise("A better start.", 1)
    for text in (record(session), record(session, "html")):
        assert text.index("open again") < text.index("Ship it.") < text.index("revised in step 3")

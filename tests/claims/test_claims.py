"""Claims that can fail, the verdicts that they give, and the doubts that come of them."""

import json
from pathlib import Path

import pytest

from st_notebook import Session, current, load

from ..support import command

CAUSE = "%%think --explore --name cause\nWhy?\n- Threshold\n- Imbalance"
CLAIM = '%%think --holds "missed / 212 <= 0.03" --supports cause.threshold\nWe meet the target.'
DONE = "%%think --done --confidence 85%\nShip it."


def codes(session):
    return [finding.code for finding in session.check() if finding.kind == "rule"]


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


def test_check_tests_the_claims_again_and_loading_never_does(page):
    book = page("missed = 6", CAUSE, CLAIM, "missed = 13")
    assert codes(current()) == codes(load(book.save())) == []
    assert "claim-fails" in book.add("%think check")
    assert codes(current()) == codes(load(book.save())) == ["claim-fails"]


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
    assert "thought 2 fails" in book.trouble()[4]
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

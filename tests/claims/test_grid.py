"""Several criteria side by side, and picks that no longer see what they saw."""

import re
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

from st_notebook import Session, ThinkError, current, load

QUESTION = "%%think --delegate --name q\nWhich?\n- A\n- B\n- C"
SCORES = "scores = {'A': 3, 'B': 2, 'C': 1}"
SCORE, PICK = "%think score q scores", "%think pick q.a --reason highest profit"
ROWS = {"model": ["A", "B", "C"], "recall": [0.9, 0.8, float("nan")], "size": [5, 9, 1]}


def asked():
    session = Session()
    session.delegate("Which?", ["A", "B", "C"], name="q")
    return session


def bests(session):
    session.export("out.md")
    return re.findall(r"\*\*([\d.,]+)\*\*", Path("out.md").read_text("utf-8"))


@pytest.mark.parametrize(
    "source",
    [
        pd.DataFrame(ROWS),
        pd.DataFrame(ROWS).set_index("model"),
        pl.DataFrame(ROWS),
        lambda option: {name: column["ABC".index(option.label)] for name, column in ROWS.items()},
    ],
    ids=["column", "index", "polars", "function"],
)
def test_a_grid_marks_the_best_and_the_beaten_and_never_a_nan(source):
    session = asked()
    session.score(source, maximize=["recall"], minimize=["size"])
    assert [(p.dominated, p.score) for p in session[1].proposals] == [
        (False, None),
        (True, None),
        (False, None),
    ]
    assert bests(session) == ["0.9", "1"]


def test_a_wrong_column_is_named():
    with pytest.raises(ThinkError, match=r"no column .recal.*recall"):
        asked().score(pd.DataFrame(ROWS), maximize=["recal"])


@pytest.mark.parametrize("host", ["lab", "vscode"])
@pytest.mark.parametrize("clicked", [True, False], ids=["clicked", "typed"])
@pytest.mark.parametrize(
    ("before", "after"),
    [
        ((SCORES, SCORE), ("scores = {'B': 2, 'C': 1}", SCORE)),
        (("scores = {'A': 3, 'B': 2}", SCORE), (SCORES, SCORE)),
        ((SCORES, "pass"), (SCORES, SCORE)),
        ((SCORES, SCORE), (SCORES, f"{SCORE} --lower")),
        ((SCORES, SCORE), (SCORES.replace("2", "9"), SCORE)),
    ],
    ids=["its row went", "a rival's came", "first scores", "lower", "new data"],
)
def test_a_pick_is_outdated_once_what_it_saw_has_changed(page, host, clicked, before, after):
    book = page(QUESTION, *before, host=host)
    if clicked:
        book.click("1a", "highest profit")
    else:
        book.add(PICK)
    book.save()
    book.again()
    assert not current()[1].choice.outdated
    for old, new in zip(before, after, strict=True):
        book.edit(book.sources.index(old), new)
    for _ in range(2):
        book.save()
        book.again()
        assert current()[1].choice.outdated and load(book.save())[1].choice.outdated
    book.click("1a")
    for _ in range(2):
        choice = current()[1].choice
        assert (choice.outdated, choice.reason) == (False, "highest profit")
        book.save()
        book.again()


def test_a_confirmation_holds_only_for_the_numbers_that_it_saw(page):
    book = page(QUESTION, SCORES, SCORE, PICK)
    book.edit(2, SCORES.replace("2", "0"))
    book.again()
    book.add("%think confirm q")
    book.again()
    assert (current()[1].choice.outdated, current()[1].choice.reason) == (False, "highest profit")
    book.edit(2, SCORES.replace("2", "9"))
    assert "changed again" in book.again()
    assert current()[1].choice.outdated
    book.press("confirm", ref="1")
    book.again()
    assert not current()[1].choice.outdated


@pytest.mark.parametrize("host", ["lab", "vscode"])
def test_undo_and_redo_approve_nothing(page, host):
    book = page(QUESTION, SCORES, SCORE, host=host)
    book.click("1a", "highest profit")
    book.edit(2, SCORES.replace("2", "9"))
    book.run(2, 3)
    book.click("1b")
    book.undo()
    assert (current()[1].picks[0].label, current()[1].choice.outdated) == ("A", True)
    book.undo()
    book.redo()
    assert current()[1].choice.outdated

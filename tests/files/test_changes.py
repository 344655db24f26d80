""" "Nothing changed" is a promise."""

import random
from contextlib import suppress

import pytest

from st_notebook import Session, ThinkError
from st_notebook.cli import main

from ..support.generated import random_session, random_step

LONG = "The same words. " * 60


def analysis(path, **changed):
    values = {
        "trim": "Trim: beyond 3 SD",
        "question": "Which rows?",
        "score": 1049.99,
        "reason": LONG + "One.",
        "text": LONG + "It is small.",
        "holds": True,
        "table": "mean 3",
        "supports": "1a",
        "confidence": 0.9,
        "ending": "complete",
    } | changed
    session = Session(author=values.get("author", "user"))
    session.delegate(values["question"], [values["trim"], "Keep"])
    session.score({"Trim": values["score"], "Keep": 1})
    session.pick("1a", reason=values["reason"])
    backing = {"evidence": {"table": values["table"]}, "supports": values["supports"]}
    session.think(values["text"], holds=values["holds"], **backing)
    session.done("Ship it.", values["ending"], confidence=values["confidence"])
    session.export(path)


def compared(capsys):
    assert main(["compare", "old.json", "new.json"]) == 0
    return capsys.readouterr().out


@pytest.mark.parametrize("author", ["user", "Pair 3"])
@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"holds": False}, "Claim now: fails"),
        ({"trim": "Trim: beyond 2 SD"}, "Trim, text now: Trim: beyond 2 SD"),
        ({"question": "Which cows?"}, "Worded now: Which cows?"),
        ({"score": 1049.98}, "Trim, score now: 1049.98"),
        ({"reason": LONG + "Two."}, "Two.)"),
        ({"text": LONG + "It is large."}, "It is large."),
        ({"table": "mean 4"}, "Evidence table now: mean 4"),
        ({"supports": "1b"}, "Supports 1a (Trim) before, and now 1b (Keep)"),
        ({"confidence": 0.5}, "Confidence now: 0.5"),
        ({"ending": "blocked"}, "Kind now: done blocked"),
    ],
)
def test_each_kind_of_change_is_told(capsys, change, said, author):
    analysis("old.json", author=author)
    analysis("new.json", author=author, **change)
    text = compared(capsys)
    assert text.startswith("What changed") and said in text


@pytest.mark.parametrize("seed", range(80))
def test_any_step_that_changes_the_tree_is_told(capsys, seed):
    session, dice = random_session(seed), random.Random(-seed)
    session.think("So that an undo can't empty it.")
    session.export("old.json")
    session.export("new.json")
    assert compared(capsys).startswith("Nothing changed")
    before = session.to_records()
    while session.to_records() == before:
        with suppress(ThinkError):
            random_step(session, dice)
    session.export("new.json", force=True)
    assert compared(capsys).startswith("What changed")


def test_an_inserted_thought_is_the_only_change(capsys):
    for name, texts in (("old", "ABC"), ("new", "AXBC")):
        session = Session()
        for text in texts:
            session.think(text)
        session.export(f"{name}.json")
    assert compared(capsys).splitlines()[1:] == ["", "New thoughts", "  X"]


def test_an_edited_cell_is_not_taken_for_no_change(capsys, page):
    book = page("x = 1", '%%think --holds "x < 5"\nSmall.')
    book.save().rename("old.ipynb")
    book.edit(2, '%%think --holds "x > 5"\nSmall.')
    assert main(["compare", "old.ipynb", str(book.save())]) == 0
    out, errors = capsys.readouterr()
    assert out.startswith("Can't tell what changed") and "cell 3" in errors


def test_a_change_of_mind_reads_as_one(capsys):
    session = Session()
    session.delegate("Which?", ["A", "B"])
    session.pick("1a")
    session.done("A it is.")
    session.export("old.json")
    session.pick("1b")
    session.done("B it is.")
    session.export("new.json")
    text = compared(capsys)
    assert "Was: A it is.\n  Now: B it is." in text and "Follows" not in text
    assert text.endswith("New thoughts\n  B it is.\n")


@pytest.mark.parametrize("column", ["evidence", "verdict"])
def test_a_grids_column_is_compared_whatever_it_is_called(capsys, column):
    for name, value in (("old", 1), ("new", 2)):
        session = Session()
        session.explore("Which?", ["A"])
        session.score(lambda _, value=value: {column: value}, maximize=[column])
        session.export(f"{name}.json")
    assert f"A, column {column} now: 2.0" in compared(capsys)


def test_the_order_of_a_signed_pick_is_compared(capsys):
    for name, picks in (("old", ["1a", "1b"]), ("new", ["1b", "1a"])):
        session = Session(author="Pair 3")
        session.explore("Which?", ["A", "B"])
        session.pick(*picks)
        session.export(f"{name}.json")
    assert "Was: A, B\n  Now: B, A" in compared(capsys)

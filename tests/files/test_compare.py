"""`compare`: a class at a glance, and what changed between two."""

import csv
import shutil
from pathlib import Path

import pytest

from st_notebook import current

from ..support.hand_ins import QUESTION, decided, picks_in, write_class


@pytest.mark.parametrize("seed", range(3))
def test_thirty_hand_ins(compare, seed):
    expected = write_class("class", 30, seed)
    data = compare("class", "--json")
    question, misspelt = data["questions"]
    assert misspelt["sessions"] == 1
    assert picks_in(data) == expected and len(expected) == 28
    assert (question["text"], question["undecided"]) == (QUESTION, ["Pair 28"])
    assert sorted(option["listed"] for option in question["options"]) == [3, 28, 28, 28]
    text = compare(*map(str, sorted(Path("class").iterdir())))
    assert "cut-short.ipynb can't be read" in text and "Pair 28: Unfinished" in text
    assert f"Is it “{QUESTION}”?" in text
    assert "listed only by group-0, Pair 10, Pair 20" in text


def test_the_spreadsheet_keeps_text_as_text(compare):
    reasons = ["=1+1", "+x", "-2 is less", "@a", " =x", "007", "1/2", "3 Mar", "1e5", "TRUE", "'a"]
    plain = ["3 is enough", 'é, "b"\nc', "May be"]
    for at, reason in enumerate([*reasons, *plain]):
        decided(f"class/{at:02}.json", "Rent", reason)
    compare("class", "--out", "picks.csv")
    with open("picks.csv", encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["reason"] for row in rows] == [*(f"'{r.strip()}" for r in reasons), *plain]
    assert (rows[0]["author"], rows[0]["conclusion"]) == ("'00", "Rent it is.")
    compare("class", "--out", "picks.csv")
    Path("picks.csv").write_text("question,option,mark\n")
    assert "--force" in compare("class", "--out", "picks.csv", status=2)


def test_peoples_text_stays_text_on_the_page_and_in_a_terminal(compare):
    nasty = "<script>x</script>\x1b[2J"
    for name in "abc":
        decided(
            f"class/{name}.json",
            "1a",
            nasty,
            [nasty, name],
            nasty,
            title=nasty,
            author=nasty + name,
        )
    assert "\x1b" not in compare("class")
    compare("class", "--out", "class.html")
    page = Path("class.html").read_text()
    assert "<script" not in page and page.count('class="stn-tree"') == 3


def test_whose_work_it_is(compare, page):
    for name in ("north", "south"):
        decided(f"{name}/lesson.json", "Rent")
    ask = "%%think --delegate\n{}?\n- Rent\n- Buy"
    book = page("%think new One --author Pair 3", ask.format("Rent or buy"), "%think new Two")
    book.add(ask.format("And a car"))
    book.click("1b", "mine")
    book.run(2)
    current().export("south/export.json")
    shutil.copy(book.save(), "south")
    data = compare("north", "south", "--json")
    authors = [session["author"] for session in data["sessions"]]
    assert authors == ["north/lesson", "Pair 3", "Pair 3", "south/lesson"]
    assert picks_in(data)["Pair 3"] == ("buy", "mine")


def test_questions_and_options_that_differ_are_never_joined(compare):
    decided("a.json", "Plan 1", options=["Plan 1", "Cat"], question="From A to B?")
    decided("b.json", "Plan 2", options=["Plan 2", "Cast", "Cost"], question="from a to b")
    decided("c.json", "Plan 1", options=["Plan 1"], question="From B to A?")
    first, second = compare("*.json", "--json")["questions"]
    assert [option["listed"] for option in first["options"]] == [1] * 5 and second["sessions"] == 1


def test_two_read_as_what_changed(compare, shell):
    decided("monday.json", "Rent", "the job may move")
    later = decided("friday.json", "Buy", "it won't", ["buy", "Rent", "Build"])
    later.think("Ask the bank.")
    later.export("friday.json")
    text = compare("monday.json", "friday.json")
    assert text.splitlines() == [
        "What changed from monday.json to friday.json.",
        *("", "Rent or buy?", "  Was: Rent (the job may move)", "  Now: Buy (it won't)"),
        "  A new option: Build",
        *("", "Conclusion of Rent or buy?", "  Was: Rent it is.", "  Now: Buy it is."),
        *("", "New thoughts", "  Ask the bank."),
    ]
    assert text in shell.run("%think compare monday.json friday.json --out both.html")
    shutil.copy("monday.json", "copy.json")
    assert compare("monday.json", "copy.json").startswith("Nothing changed")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["absent"], "no file or folder"),
        (["notes.txt"], "nothing to compare"),
        ([".", "--out", "x.pdf"], ".csv"),
    ],
)
def test_mistakes(compare, arguments, said):
    decided("a.json", "Rent")
    Path("notes.txt").write_text("Hello")
    assert said in compare(*arguments, status=2)


def test_a_lesson_and_its_exercise_are_tallied_apart(compare, page):
    question = "%%think --delegate\nWhich move?\n" + "\n".join(f"- Move {n}" for n in range(20))
    for name in ("Pair 1", "Pair 2", "Pair 3"):
        cells = [f"%think new Lesson --author {name}", question, "%think pick 1a"]
        cells += ["%%think --done\nThe first.", "%think pick 1b", "%think new Mine", question]
        shutil.copy(page(*cells).save(), f"{name}.ipynb")
    files = [f"Pair {n}.ipynb" for n in "123"]
    text = compare(*files)
    lesson, exercise = text.split("Which move?")[1:]
    assert (
        "[3 sessions, in Lesson]" in lesson
        and "No pick" not in lesson
        and "19 options that" in lesson
    )
    assert "[3 sessions, in Mine]" in exercise and "3  No pick" in exercise
    assert "Conclusions: Lesson" in text and "Conclusions: Mine" in text
    compare(*files, "--out", "picks.csv")
    assert Path("picks.csv").read_text("utf-8").count('"In doubt. The first."') == 3

"""Each lesson by Shift+Enter, as a learner who never takes the suggested option."""

import re
import shutil

import nbformat
import pytest
from playwright.sync_api import expect

from st_notebook import load_all
from st_notebook.engine.doubts import doubts_of

from ..support import ROOT

pytestmark = pytest.mark.tour

# For each lesson: the clicks, each after the first cell that holds its words, and then what the
# conclusion must say.
LESSONS = {
    "01-a-first-tree": ([("name look", "2c", "Replay"), ("name fix", "7b", "Cache")], "that fix"),
    "02-wide-before-deep": (
        [("name approach", "1b", "Workers"), ("name trial", "2c", "Shadow")],
        "Workers.*Shadow",
    ),
    "03-let-the-data-choose": ([("score method", "2c", "Seasonal")], "Seasonal"),
    "04-game-of-24": ([("def hunch", "1ac", "7 - 6 = 1")], "Solved"),
    "05-a-connected-model": (
        [("%%think --auto", "2c", "Reuse"), ("%think challenge", "3b", "Steady")],
        "croutons",
    ),
    "06-steer-an-agent": ([("Agent()", "2b", "Redis")], "Redis"),
}


def go_through(book, clicks, is_docked):
    clicks = list(clicks)
    book.activate(0)
    book.command("notebook:enter-command-mode")
    while "Hand it in" not in (source := book.sources[book.active]):
        book.next()
        if clicks and clicks[0][0] in source:
            _, ref, label = clicks.pop(0)
            if is_docked:
                book.click(ref, f"I trust {label}")
            else:
                book.bench.get_by_label("Reason (optional)").fill(f"I trust {label}")
                book.button(label).click()
                expect(book.bench).to_contain_text("has concluded")
                book.next()
    assert not clicks


@pytest.mark.parametrize("name", LESSONS)
def test_the_learners_picks_reach_the_saved_notebook(notebook, name):
    clicks, ending = LESSONS[name]
    book = notebook(["pass"])
    shutil.copytree(ROOT / "notebooks/course", book.folder / "course")
    lesson = nbformat.read(ROOT / f"notebooks/{name}.ipynb", as_version=4)
    next(cell for cell in lesson.cells if cell.cell_type == "code").source += " --author Pair 3"
    nbformat.write(lesson, book.folder / "lesson.ipynb")
    if name.startswith("01"):
        book.open("lesson.ipynb")  # by its address, as `make lab` opens it
    else:
        book.switch_to("lesson.ipynb")
    is_docked = "agent" not in name  # an agent's tree is under the cell that watches it
    expect(book.page.locator(".stn-dock:visible")).to_have_count(int(is_docked))

    go_through(book, clicks, is_docked)

    assert book.trouble() == {}
    book.save()
    sessions = load_all(book.folder / "lesson.ipynb")
    made = {
        (t.picks[0].label, t.choice.reason): session
        for session in sessions
        for t in session.thoughts
        if t.choice and t.choice.by_person
    }
    assert list(made) == [(label, f"I trust {label}") for *_, label in clicks]
    (session,) = set(made.values())
    conclusion = [thought for thought in session.thoughts if thought.mode == "done"][-1]
    assert re.search(ending, conclusion.text) and not doubts_of(conclusion)
    assert "Pair 3" in book.python("!st-notebook compare --json lesson.ipynb")

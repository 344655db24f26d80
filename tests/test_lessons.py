"""nbval runs the lessons as they stand. This solves their exercises."""

import nbformat
import pytest

from st_notebook.page.saved import MIME

from .support import ROOT

LESSONS = sorted((ROOT / "notebooks").glob("*.ipynb"))
SOLUTIONS = {
    "first_tree": [
        "%%think\nWhy didn't the bread rise?",
        "%%think\nThe starter is dead.",
        "%%think --branch cold --from 1\nThe kitchen was cold.",
        "%%think --revise 2\nIt bubbles, so it lives.",
        "%%think --merge\nIt was the cold.",
        "%%think --done --confidence 0.8\nProve it for longer.",
    ],
    "wide_before_deep": [
        "%%think --delegate\nHow?\n- A\n- B\n- C",
        "%think pick 1a --reason cheap",
        "%%think --delegate\nAnd then?\n- D\n- E\n- F",
        "%think pick 2b --reason quick",
        "%%think --done --confidence 0.8\nE.",
    ],
    "let_the_data_choose": [
        "%%think --delegate\nWhich?\n- A\n- B\n- C",
        "errors = {'A': 3, 'B': 1, 'C': 2}\n%think score 1 errors --lower\n%think pick 1b",
        "%%think --done --confidence 0.8\nB.",
    ],
    "game_of_24": [
        "%think model --callable generator",
        "%%think --auto --rounds 3\n2 5 8 11",
        "%think pick '11 - 5 = 6'",
        "%think pick '8 ÷ 2 = 4'",
        "%think pick '4 * 6 = 24'",
    ],
    "connected_model": [
        "%think model --callable scripted --chooser saving --keep 2",
        "%%think --auto --strategy converge\nHow do we waste less bread?",
    ],
    "steer_an_agent": [
        "call({'thought': 'How?', 'proposals': ['Split', 'Cache', 'Prune']})",
        "call({'thought': 'Four machines.', 'selectProposal': '1a'})",
        "call({'thought': 'What if they share data?', 'continuationMode': 'branch'})",
        "call({'thought': 'One each.', 'continuationMode': 'done', 'confidence': 0.8})",
    ],
}


@pytest.fixture
def learner(shell, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "notebooks")
    shell.run(
        "from course import exercises\n"
        "from course.bakery import saving, scripted\n"
        "from course.game24 import generator\n"
        "from st_notebook import current\n"
        "call = current().call"
    )
    return shell


@pytest.mark.parametrize("name", SOLUTIONS)
def test_an_exercise_advises_until_it_is_solved(learner, name):
    check = f"exercises.{name}({'current()' * (name == 'steer_an_agent')})"
    for cell in SOLUTIONS[name]:
        assert "to go" in learner.run(check)
        learner.run(cell)
    assert "All done." in learner.run(check)


def test_the_solver_names_the_losing_move_and_a_changed_pick_mends_it(learner):
    learner.run_all([*SOLUTIONS["game_of_24"][:3], "%think pick '2 + 6 = 8'"])
    assert "Your move from 2 6 8 is a dead end" in learner.run("exercises.game_of_24()")
    learner.run("%think pick 3.'8 ÷ 2 = 4'\n%think pick '4 * 6 = 24'")
    assert "All done." in learner.run("exercises.game_of_24()")


@pytest.mark.parametrize("path", LESSONS, ids=lambda path: path.name)
def test_a_lesson_is_saved_with_pictures_and_no_widget(path):
    book, text = nbformat.read(path, as_version=4), path.read_text("utf-8")
    assert all(cell.execution_count for cell in book.cells if cell.cell_type == "code")
    assert "data:image/svg+xml" in text
    assert "widgets" not in book.metadata and "model_id" not in text and MIME not in text

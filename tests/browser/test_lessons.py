"""Each lesson by Shift+Enter, then its exercise, and then Restart and Run All."""

import shutil

import pytest

from ..support import ROOT
from ..support.learner import LESSONS, do_the_lesson

pytestmark = pytest.mark.tour


@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_and_its_exercise(notebook, name):
    book = notebook(["pass"])
    shutil.copytree(ROOT / "notebooks/course", book.folder / "course")
    shutil.copy(ROOT / f"notebooks/{name}.ipynb", book.folder / "lesson.ipynb")
    book.switch_to("lesson.ipynb")
    do_the_lesson(book, name)

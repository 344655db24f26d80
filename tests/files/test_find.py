"""`find`: a month later, why did we drop those rows?"""

import json
from pathlib import Path
from random import Random

import pytest

from st_notebook import current, load_all
from st_notebook.cli import main
from st_notebook.files.finding import find

from ..support.generated import random_session

CELLS = (
    "%think new Field notes\nsecret_rows = 'only in code'",
    "%%think --delegate --name rows\nWhich rows count?\n- All: café's\n- Whole: drop the blanks",
    "%think pick rows.all --reason more data\n%think pick rows.whole --reason a sensor was off",
    "n = 6 * 7",
    "%%think --format\nThat leaves {n} rows.",
)


@pytest.fixture
def found(capsys):
    def run(*arguments):
        capsys.readouterr()
        status = main(["find", *arguments, "--json"])
        hits = json.loads(capsys.readouterr().out)
        assert status == (not hits)
        return [(hit["file"], hit["cell"], hit["pick"], hit["reason"]) for hit in hits]

    return run


@pytest.mark.parametrize(
    ("text", "cells"),
    [
        ("DROP rows", [3]),
        ("sensor", [3]),
        ("field notes", [3]),
        ("more data", [3]),
        ("cafe\u0301\u2019s", [3]),
        ("42", [6]),
        ("rows", [3, 6]),
        ("secret", []),
        ("sensor leaves", []),
        ("delegate", []),
    ],
)
def test_each_hit_has_its_file_cell_pick_and_reason(page, found, text, cells):
    page(*CELLS).save()
    hits = [("notebook.ipynb", cell, ["Whole"], "a sensor was off") for cell in cells]
    assert found(text) == found(text, "notebook.ipynb") == hits


def test_a_folder_as_people_have_it(page, found, capsys):
    book = page(*CELLS)
    saved = book.save().read_text()
    for folder in ("old", ".ipynb_checkpoints"):
        Path(folder).mkdir()
        Path(folder, "wide.ipynb").write_text(saved, "utf-16")
    current().export("old/session.json")
    sorted_keys = json.dumps(json.loads(Path("old/session.json").read_bytes()), sort_keys=True)
    Path("old/session.json").write_text(sorted_keys)
    Path("cut.ipynb").write_text(saved[:500])
    Path("data.json").write_text("sensor, not JSON")
    assert [hit[:2] for hit in found("sensor")] == [
        ("notebook.ipynb", 3),
        ("old/session.json", None),
        ("old/wide.ipynb", 3),
    ]
    said = book.add('%think find "the blanks"')
    assert "notebook.ipynb, cell 3: Which rows count?\n    Picked: Whole\n    Reason: a sen" in said
    assert "Skipped cut.ipynb. It is cut off" in said and "data.json" not in said
    assert main(["find", "drop", "rows"]) == 2 and "in quotes" in capsys.readouterr().err


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.parametrize("name", ["a.ipynb", "a.json"])
def test_no_file_is_passed_over_that_holds_the_words(seed, name):
    random_session(seed, 15).export(name)
    for thought in Random(seed).choices(load_all(name)[0].thoughts, k=3):
        text = Random(seed).choice([thought.text, *(option.text for option in thought.proposals)])
        assert thought.number in [hit.thought for hit in find(text, [], print)]

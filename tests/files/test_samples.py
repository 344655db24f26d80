"""Each stored format keeps opening, from version 2 on. Most samples came from these cells."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from st_notebook import current, load

from ..support import SAMPLES, command, contents_of
from ..support.person import SETUP

CELLS = [
    f"{SETUP}\nimport pandas as pd\n"
    "costs = pd.DataFrame({'ms': [12, 410], 'days': [9, 1]}, ['Network', 'Database'])",
    "%%think --delegate --name where\nWhere does the time go?\n- Network\n- Database",
    "%think score where costs --max ms --min days",
    '%%think --evidence costs --holds "costs.ms.max() < 100" --refutes where.a\nIt is quick.',
    "%%think --auto --rounds 1\nHow do we fix it?",
]


def check(session):
    assert [t.choice.reason for t in session.thoughts if t.choice] == ["the slow log", "cheapest"]
    assert (session["1a"].dominated, session["1b"].values) == (True, {"ms": 410, "days": 1})
    assert (session[2].state, session[2].parents) == ("failed", [session["1b"]])
    assert session[2].evidence["costs"].rows[1] == ("Database", "410", "1")
    assert session.thoughts[-1].mode == "done"


@pytest.mark.parametrize("name", [f"session-v{n}.json" for n in (2, 3, 4, 5)])
def test_session_json(name):
    session = load(SAMPLES / name)
    check(session)
    session.export("again.json", history=True)
    assert contents_of("again.json") == contents_of(SAMPLES / name)


@pytest.mark.parametrize("name", ["steps-v2.ipynb", "steps-v3.ipynb"])
def test_steps_in_a_saved_notebook(page, name):
    check(load(SAMPLES / name))
    cells = json.loads(Path(shutil.copy(SAMPLES / name, "notebook.ipynb")).read_text("utf-8"))[
        "cells"
    ]
    book = page(*("".join(cell["source"]) for cell in cells[1:]), host="vscode")
    check(current())
    assert book.python("print(requests)") == "[]\n"


@pytest.mark.parametrize("name", ["tests-v5.ipynb", "tests-v5.json"])
def test_a_models_tests(name):
    session = load(SAMPLES / name)
    assert [t.test.status for t in session.thoughts if t.test] == ["error", "ran", "ran"]
    assert [option.verdict for option in session[2].proposals] == ["refuted", "supported"]
    assert [f.code for f in session.check()] == ["unbacked"]


def test_a_review_and_a_run_come_from_their_saved_notebook_with_no_model(page):
    text = Path(shutil.copy(SAMPLES / "tests-v5.ipynb", "notebook.ipynb")).read_text("utf-8")
    cells = ["".join(cell["source"]) for cell in json.loads(text)["cells"]]
    book = page("", cells[2], cells[3].replace(" --run", ""), cells[4])
    assert "Which builds count?" in book.shown(-1) and current()[3].test.status == "untried"


@pytest.mark.filterwarnings("ignore:.*another pick")
@pytest.mark.parametrize("name", ["reads-v3.ipynb", "reads-v4.json"])
def test_code_that_ran_under_another_pick(name):
    session = load(SAMPLES / name)
    assert [choice.labels for choice in session[1].choices] == [("Drop",), ()]
    assert [f.code for f in session.check() if f.kind != "hint"] == ["other-pick"] * 3 + [
        "old-pick"
    ]


@pytest.mark.parametrize("name", ["sights-v2.json", "sights-v1.ipynb"])
def test_what_a_pick_saw_before_release_0_2(name):
    """Each question was picked from, and then had one thing changed, or nothing."""
    outdated = {t.name: t.choice.outdated for t in load(SAMPLES / name).thoughts if t.choice}
    assert outdated == {
        **dict.fromkeys(["same", "same_grid", "unscored"], False),
        **dict.fromkeys(["score", "direction", "column", "verdict", "scored_since"], True),
    }


@pytest.mark.parametrize(
    "kept_in",
    [*(f"store-v{n}.sql" for n in range(2, 7)), *(f"answers-v{n}.json" for n in range(2, 6))],
)
def test_a_journal(page, store, kept_in):
    first = "%think new Latency"
    if kept_in.startswith("answers"):
        first += f" --answers {shutil.copy(SAMPLES / kept_in, 'answers.json')}"
    else:
        dump = (SAMPLES / kept_in).read_text("utf-8")
        store.parent.mkdir()
        with closing(sqlite3.connect(store)) as database:
            database.executescript(dump.replace("{folder}", str(Path.cwd()).replace("'", "''")))
        assert command("export", "Latency", "out.json").returncode == 0
        check(load("out.json"))
    book = page(first, *CELLS, host="vscode")
    check(current())
    assert book.python("print(requests)") == "[]\n"

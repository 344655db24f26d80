"""Version 2 of each stored format keeps opening. All three samples came from these cells."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from st_notebook import current, load

from ..support import SAMPLES, command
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


def test_session_json():
    session = load(SAMPLES / "session-v2.json")
    check(session)
    session.export("again.json")
    events = [
        json.loads(path.read_bytes())["events"]
        for path in (Path("again.json"), SAMPLES / "session-v2.json")
    ]
    assert events[0] == events[1]


@pytest.mark.parametrize("kept_in", ["store-v2.sql", "store-v3.sql", "file"])
def test_a_journal(page, store, kept_in):
    first = "%think new Latency"
    if kept_in == "file":
        first += f" --answers {shutil.copy(SAMPLES / 'answers-v2.json', 'answers.json')}"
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

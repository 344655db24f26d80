"""A store, answers files and session files that commit eb95a87 wrote still serve."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from st_notebook import current, load

from ..support import command, contents_of
from . import RELEASED, cut_to, recorded, tree

NOTEBOOKS = ["latency", "build"]
SESSIONS = [*NOTEBOOKS, "agent"]


@pytest.fixture
def released_store(store):
    dump = (RELEASED / "stored/store.sql").read_text("utf-8")
    store.parent.mkdir(exist_ok=True)
    with closing(sqlite3.connect(store)) as database:
        database.executescript(dump.replace("{folder}", str(Path.cwd()).replace("'", "''")))


def id_of(name):
    return recorded(f"stored/{name}.session.json")["id"]


def check_tree(name, session):
    old = recorded(f"stored/{name}.tree.json")
    assert cut_to(old, tree(session)) == old


def check_export(name, path):
    """The events hold what the tree doesn't: earlier wordings, notes, and what was undone."""
    check_tree(name, load(path))
    assert contents_of(path) == contents_of(RELEASED / f"stored/{name}.session.json")


def check_run_all(name, shell, ids, flags=""):
    requests = []
    shell.names["scripted"] = lambda messages, schema: requests.append(messages)
    first, *rest = recorded(f"stored/{name}.cells.json")
    for _ in range(2):  # the second run reads whatever the first one wrote
        shell.restart()
        shell.run_all([first + flags, *rest], ids)
        check_tree(name, current())
        assert requests == []


@pytest.mark.parametrize("name", SESSIONS)
def test_a_session_file_loads_whole(name, shell):
    shutil.copy(RELEASED / f"stored/{name}.session.json", "old.json")
    check_tree(name, load("old.json"))
    shell.run_all(["%think load old.json", "%think export --history new.json"])
    check_export(name, "new.json")


def test_the_store_lists_every_session(released_store, shell):
    for listing in (command("list").stdout, shell.run("%think list")):
        assert [name for name in SESSIONS if id_of(name) in listing] == SESSIONS


@pytest.mark.parametrize("name", SESSIONS)
def test_a_stored_session_opens_and_exports_whole(released_store, shell, name):
    result = command("export", id_of(name), "out.json", "--history")
    assert result.returncode == 0, result.stderr
    check_export(name, "out.json")
    shell.run(f"%think open {id_of(name)}")
    check_tree(name, current())


@pytest.mark.parametrize("ids", [True, False], ids=["ids", "no ids"])
@pytest.mark.parametrize("name", NOTEBOOKS)
def test_run_all_takes_its_answers_from_the_store(released_store, shell, name, ids):
    check_run_all(name, shell, ids)


@pytest.mark.parametrize("ids", [True, False], ids=["ids", "no ids"])
@pytest.mark.parametrize("name", NOTEBOOKS)
def test_run_all_takes_its_answers_from_the_file(shell, name, ids):
    shutil.copy(RELEASED / f"stored/{name}.answers.json", "answers.json")
    check_run_all(name, shell, ids, " --answers answers.json")

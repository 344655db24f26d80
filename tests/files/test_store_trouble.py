"""The store is deleted, locked or migrated while it is in use."""

import json
import multiprocessing
import shutil
import sqlite3
import stat
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from st_notebook import ThinkError, current
from st_notebook.engine.steps import Write
from st_notebook.files import session_json
from st_notebook.ledger import Ledger
from st_notebook.storage import migrations
from st_notebook.storage.store import Header, Store

from ..support import ROOT, SAMPLES, eventually, require
from ..support.peers import DELEGATION, ours
from ..support.shell import Shell
from .test_store import stored_texts

RELEASE = "eb95a87"


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr("st_notebook.storage.database.LOCK_SECONDS", 0.05)
    monkeypatch.setattr("st_notebook.storage.database.RETRY_SECONDS", 0.05)


@contextmanager
def held(store):
    with closing(sqlite3.connect(store)) as db:
        db.execute("BEGIN IMMEDIATE")
        yield


@pytest.mark.parametrize(
    "delete",
    [
        Path.unlink,
        lambda store: shutil.rmtree(store.parent),
        lambda store: [file.unlink() for file in store.parent.iterdir()],
    ],
    ids=["the file", "its folder", "all three files"],
)
def test_a_deleted_store_is_made_anew(shell, store, delete):
    shell.run("%%think\nBefore.")
    for text in ("After.", "And again."):
        delete(store)
        assert "deleted or replaced" in shell.run(f"%%think\n{text}")
    id = current().id
    shell.restart()
    assert stored_texts(store, id) == ["Before.", "After.", "And again."]


def test_steps_taken_under_a_lock_are_stored_once_it_ends(shell, store):
    shell.run("%%think\nBefore.")
    with held(store):
        output = shell.run("%%think\nDuring.") + shell.run("%%think\nStill.")
    assert output.count("database is locked") == 1
    eventually(lambda: stored_texts(store, current().id) == ["Before.", "During.", "Still."])


def test_two_histories_of_one_session_are_both_kept(store):
    first, second = (Ledger(Header("s"), store=Store(store, lambda _: None)) for _ in "12")
    first.take(Write(text="Shared."))
    second.sync()
    with first.lock:
        with held(store):
            first.take(Write(text="Mine."))
        second.take(Write(text="Theirs."))
        first.take(Write(text="More."))
    assert stored_texts(store, "s") == ["Shared.", "Theirs."]
    assert stored_texts(store, first.header.id) == ["Shared.", "Mine.", "More."]


def test_a_pick_for_an_agent_is_refused_under_a_lock_and_heard_after_it(shell, store):
    shell.run("%think watch")
    with ours("--wait", "0") as agent:
        again = {"sessionId": agent.call(DELEGATION)["sessionId"]}
        with held(store):
            assert "Nothing has changed" in shell.refused("%think pick 1b")
        assert "Picked for the agent" in shell.run("%think pick 1c")
        assert agent.call(again, "await_decision")["decision"]["picks"] == ["1c"]


# The answers file


def _questions(who):
    cells = (f"%%think --delegate\nQuestion {n} of {who}?\n- Yes\n- No" for n in range(40))
    return [f"%think new {who} --answers answers.json", *cells]


def _click_all(who):
    shell = Shell()
    new, *questions = _questions(who)
    shell.run(new)
    for number, question in enumerate(questions, 1):
        shell.run(question)
        shell.click(f"{number}b")


def test_two_processes_click_into_one_answers_file(shell):
    spawn = multiprocessing.get_context("spawn")
    processes = [spawn.Process(target=_click_all, args=(who,)) for who in ("one", "two")]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    for who in ("one", "two"):
        shell.run_all(_questions(who), ids=False)
        assert current().stats()["picks"] == 40


def test_clicks_made_during_a_git_conflict_join_the_file_after_it(shell, monkeypatch):
    cells, path = _questions("one")[:3], Path("answers.json")
    shell.run_all(cells)
    shell.click("1a")
    good = path.read_text()
    path.write_text(good.replace("\n", "\n<<<<<<< HEAD\n=======\n>>>>>>> theirs\n", 1))
    shell.click("2b")
    shell.restart()
    assert "git conflict markers, from line 2" in shell.refused(cells[0])
    path.write_text(good)
    shell.run(cells[0])
    monkeypatch.setenv("ST_NOTEBOOK_STORE", ":memory:")
    shell.restart()
    shell.run_all(cells)
    assert [current()[ref].state for ref in ("1a", "2b")] == ["picked", "picked"]


# Migrations


@pytest.fixture
def released(tmp_path):
    """The environment in which `python -m st_notebook` is the first release."""
    archive = subprocess.run(["git", "archive", RELEASE], cwd=ROOT, capture_output=True)
    require(archive.returncode == 0, "This needs the repository's history.")
    (tmp_path / "released").mkdir()
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=tmp_path / "released", check=True)
    return {"PYTHONPATH": str(tmp_path / "released")}


def _tables(path):
    with closing(sqlite3.connect(path)) as db:
        return {name for (name,) in db.execute("SELECT name FROM sqlite_master")}


def test_a_released_server_works_on_through_a_migration(shell, store, released, monkeypatch):
    later = [*migrations.MIGRATIONS, ("CREATE TABLE later (x)",)]
    monkeypatch.setattr(migrations, "MIGRATIONS", later)
    with ours("--wait", "0", env=released) as busy, ours(env=released) as idle:
        id = busy.call({"thought": "Before."})["sessionId"]
        assert "migrations" not in _tables(store)
        shell.run("%think watch")
        assert "later" in _tables(store)
        assert busy.call(DELEGATION)["decision"]["status"] == "pending"
        shell.run("%think pick 2b")
        assert busy.call({"sessionId": id}, "await_decision")["decision"]["picks"] == ["2b"]
        other = idle.call({"thought": "Its first call."})["sessionId"]
    assert stored_texts(store, id) == ["Before.", "Which store?"]
    assert stored_texts(store, other) == ["Its first call."]
    copy = store.with_name("store.sqlite3.v1.bak")
    assert ("later" in _tables(copy), stat.S_IMODE(copy.stat().st_mode)) == (False, 0o600)
    assert stored_texts(copy, id) == ["Before."]


def test_a_migration_that_fails_changes_nothing(store, monkeypatch):
    Ledger(Header("s"), store=Store(store)).take(Write(text="Kept."))
    before = _tables(store)
    with monkeypatch.context() as patch:
        broken = ("CREATE TABLE later (x)", "NOT SQL")
        patch.setattr(migrations, "MIGRATIONS", [*migrations.MIGRATIONS, broken])
        with pytest.raises(ThinkError, match="syntax error"):
            Store(store).sessions()
    assert (_tables(store), stored_texts(store, "s")) == (before, ["Kept."])


def test_a_file_passes_through_each_migration_after_its_own_version():
    steps = [lambda data, mark=mark: data | {"title": data["title"] + mark} for mark in "ab"]
    data = json.loads((SAMPLES / "session-v1.json").read_bytes()) | {"title": ""}
    for version, title in ((1, "ab"), (2, "b"), (3, "")):
        made = session_json.upgraded(data | {"version": version}, session_json.FORMAT, steps)
        assert (made["title"], made["version"]) == (title, 3)
